package loadtest

import (
	"math/rand/v2"
	"time"

	"github.com/throng-relay/throng/bench/internal/loadtest/check"
	"github.com/throng-relay/throng/internal/replay"
)

const rejoinPause = time.Second

type stage uint8

const (
	waiting stage = iota
	joining
	playing
	leaving
	gone
)

// A session is a bot's connection, native or plain. Only the bot's worker touches it.
type session interface {
	// turn sends what is due at this time of the schedule, and reads all that has come.
	turn(due time.Time)
	wait(time.Duration)
	leave()
	close()
}

// A bot is one of the scenario's players, through all its sessions.
type bot struct {
	w     *worker
	index int
	probe bool
	full  bool // runs the full checks
	rand  *rand.Rand

	stage   stage
	start   time.Time // when its session was due to start
	eager   bool      // is served in every turn, while it joins
	churned bool      // should leave and join again
	quits   bool
	session session
	ownPort bool

	withheld   int           // how many spells keep it out of the game, and 1 while its recorded player is out
	visit      *replay.Visit // of the recorded player whose place it has
	everJoined bool
	gap        gapMeter

	checker *check.Checker // nil unless a sample cell has welcomed it
	outbox  []controlInput
	audited bool
}

// A controlInput is a reliable input that the run wants sent.
type controlInput struct {
	name string
	body []byte
}

func (b *bot) turn(due time.Time) {
	if b.stage == waiting && b.withheld == 0 && !due.Before(b.start) {
		b.dial()
	}
	if b.session == nil {
		return
	}
	if (b.churned || b.withheld > 0) && b.stage == playing {
		b.leave()
	}
	updates := b.w.totals.updates
	b.session.turn(due)
	if b.gap.on {
		b.gap.observe(time.Now(), b.stage == playing, b.w.totals.updates > updates)
	}
	if b.eager {
		placed := b.stage == playing && (b.ownPort || b.w.swarm.Scenario.OnWeb() || !b.w.swarm.Scenario.Relay.Redirect.Enabled)
		b.eager = !placed && due.Sub(b.start) < eagerTime
	}
	if b.stage == waiting || b.stage == gone {
		b.session.close()
		b.session = nil
	}
}

func (b *bot) dial() {
	var err error
	b.stage = joining
	if b.w.swarm.plain() {
		b.session, err = dialPlain(b)
	} else {
		b.session, err = dialNative(b)
	}
	if err != nil {
		b.session = nil
		b.ended(err.Error())
	}
}

func (b *bot) joined() {
	if b.stage == joining {
		b.stage, b.everJoined = playing, true
		b.w.totals.joins++
		b.w.samples.joins.add(time.Since(b.start), 1)
	}
}

// inGame reports whether the bot is in the game, as far as the cell is concerned too.
func (b *bot) inGame() bool {
	return b.stage == playing && !b.churned && (b.checker == nil || b.checker.Begun())
}

func (b *bot) stopChecking() {
	if b.checker != nil {
		b.checker.Finish()
		b.checker = nil
	}
}

func (b *bot) leave() {
	b.stage = leaving
	b.stopChecking()
	b.session.leave()
}

func (b *bot) quit() {
	b.quits = true
	if b.session == nil {
		b.stage = gone
	} else if b.stage != leaving {
		b.leave()
	}
}

func (b *bot) ended(reason string) {
	asked := b.stage == leaving
	b.stopChecking()
	b.stage, b.ownPort, b.churned, b.eager = gone, false, false, false
	if !asked {
		b.w.disconnects[reason]++
	}
	switch {
	case b.quits:
	case asked:
		b.stage, b.start, b.eager = waiting, time.Now(), true
	case b.w.swarm.endless:
		b.stage, b.start = waiting, time.Now().Add(rejoinPause)
	}
}
