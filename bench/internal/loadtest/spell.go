package loadtest

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/throng-relay/throng/bench/internal/samplewire"
	"github.com/throng-relay/throng/bench/internal/scenario"
	"github.com/throng-relay/throng/internal/process"
)

const (
	// throttlePeriod is well under a tick, so that a throttle slows each round rather than pausing some.
	throttlePeriod = 10 * time.Millisecond
	// returnEvery spaces the players who come back from a leave as the default arrivals are spaced.
	returnEvery = time.Millisecond
)

// startSpells starts the scenario's schedule. Stop cuts short the spells under way, and undoes what they hold.
func (r *run) startSpells(ctx context.Context) (stop func() error) {
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	faults, from := make([]error, len(r.Scenario.Spells)), time.Now()
	for i, spell := range r.Scenario.Spells {
		running.Go(func() {
			for at := from.Add(spell.At); sleep(ctx, time.Until(at)); at = at.Add(spell.Every) {
				if err := r.playSpell(ctx, spell); err != nil {
					faults[i] = fmt.Errorf("the spell %s: %w", spell.Kind, err)
				}
				if faults[i] != nil || spell.Every == 0 {
					return
				}
			}
		})
	}
	return func() error {
		cancel()
		running.Wait()
		return errors.Join(faults...)
	}
}

func (r *run) playSpell(ctx context.Context, spell scenario.Spell) error {
	switch spell.Kind {
	case scenario.SpellPause:
		return holdFor(ctx, spell.For, r.stack.relay.Pause)
	case scenario.SpellThrottle:
		return throttle(ctx, r.stack.relay, spell)
	case scenario.SpellBlockLog:
		return holdFor(ctx, spell.For, r.stack.relay.BlockOutput)
	case scenario.SpellJoin:
		admit(r.swarm.share(spell.Share), spell.For)
	case scenario.SpellLeave:
		bots := r.swarm.share(spell.Share)
		withhold(bots)
		sleep(ctx, spell.For)
		admit(bots, time.Duration(len(bots))*returnEvery)
	case scenario.SpellDestroyIdle:
		r.sendControl(samplewire.InputDestroyIdle, nil)
	}
	return nil
}

func holdFor(ctx context.Context, d time.Duration, hold func() (release func(), err error)) error {
	release, err := hold()
	if err != nil {
		return err
	}
	defer release()
	sleep(ctx, d)
	return nil
}

// throttle pauses the relay for a share of the time, as a slower machine or a CPU quota would.
func throttle(ctx context.Context, relay *process.Process, spell scenario.Spell) error {
	ctx, cancel := context.WithTimeout(ctx, spell.For)
	defer cancel()
	paused := time.Duration(spell.Share * float64(throttlePeriod))
	for ctx.Err() == nil {
		if err := holdFor(ctx, paused, relay.Pause); err != nil {
			return err
		}
		sleep(ctx, throttlePeriod-paused)
	}
	return nil
}

// share returns the last so many of the bots that are not probes.
func (s *swarm) share(share float64) []*bot {
	others := slices.DeleteFunc(slices.Clone(s.bots), func(b *bot) bool { return b.probe })
	return others[len(others)-int(math.Round(share*float64(len(others)))):]
}

// withhold makes bots leave, or not join, until admit.
func withhold(bots []*bot) {
	for _, b := range bots {
		b.locked(func() { b.withheld++ })
	}
}

// admit undoes withhold, and spreads the bots' joins over a time.
func admit(bots []*bot, over time.Duration) {
	now := time.Now()
	for i, b := range bots {
		b.locked(func() {
			b.withheld--
			if b.stage == waiting {
				b.start, b.eager = now.Add(over/time.Duration(len(bots))*time.Duration(i)), true
			}
		})
	}
}

// sleep reports whether ctx is still live afterwards.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}
