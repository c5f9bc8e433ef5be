//go:build linux

package main

import (
	"context"
	"errors"
	"syscall"
	"time"

	"github.com/throng-relay/throng/internal/process"
)

const (
	starvedSmall = 200 // enough for fan-out to be most of the relay's work
	allowedShare = 0.5 // of the CPU that the crowd needs
	quotaEvery   = 2 * time.Millisecond
	quotaBurst   = 10 * time.Millisecond // the longest idleness that is credited

	// Before the bots' window, the relay runs free to show its need, and then the governor has time to act.
	needWindow   = time.Second
	governorTime = 3 * time.Second
)

// starved plays a crowd on a relay that is allowed half of the CPU that it needs.
func (l lab) starved(governor bool) runner {
	w := l.load("crowd", 1000, 0).short().with(pair("warmup", settleTime+needWindow+governorTime))
	w.players = max(w.players, starvedSmall)
	w = w.with(pair("governor.enabled", governor)) // so that the bots allow for its cap
	return func(ctx context.Context) (result, error) {
		return l.withRig(ctx, l.sampleCell(w), func(r *rig) (result, error) {
			played, err := r.play(ctx, w, func(ctx context.Context, figures map[string]float64) error {
				return r.starve(ctx, governor, seconds(w.seconds), figures)
			})
			if err != nil || played.Figures["governor_level"] == 0 {
				return played, err
			}
			left := time.Now()
			err = errors.Join(r.awaitMetric(ctx, "throng_governor_level", atMost(0)),
				r.awaitMetric(ctx, "throng_aoi_max_visible", atMost(0)), r.awaitMetric(ctx, "throng_aoi_radius", atLeast(radius)))
			if err == nil {
				played.Figures["release_s"] = time.Since(left).Seconds()
			}
			return played, err
		})
	}
}

// starve holds the relay to its quota until the bots have left.
func (r *rig) starve(ctx context.Context, governor bool, window time.Duration, figures map[string]float64) error {
	if err := sleep(ctx, settleTime); err != nil {
		return err
	}
	needed, err := r.cores(ctx, needWindow)
	if err = errors.Join(err, r.set(ctx, pair("governor.enabled", governor))); err != nil {
		return err
	}
	figures["needed_cores"], figures["allowed_cores"] = needed, needed*allowedShare
	held := make(chan error, 1)
	go func() { held <- holdToQuota(ctx, r.relay.PID(), needed*allowedShare) }()

	errSleep := sleep(ctx, governorTime)
	used, errUsed := r.cores(ctx, window/2)
	level, errLevel := r.metric(ctx, "throng_governor_level")
	figures["used_cores"], figures["governor_level"] = used, level
	return errors.Join(errSleep, errUsed, errLevel, <-held)
}

func (r *rig) cores(ctx context.Context, window time.Duration) (float64, error) {
	start := time.Now()
	before, errBefore := process.Measure(r.relay.PID())
	errSleep := sleep(ctx, window)
	after, errAfter := process.Measure(r.relay.PID())
	return float64(after.CPU-before.CPU) / float64(time.Since(start)), errors.Join(errBefore, errSleep, errAfter)
}

// holdToQuota stops the process whenever it is ahead of its allowance, as a cgroup would, but needs no privilege.
func holdToQuota(ctx context.Context, pid int, cores float64) (err error) {
	defer func() { err = errors.Join(err, syscall.Kill(pid, syscall.SIGCONT)) }()
	last, err := process.Measure(pid)
	if err != nil {
		return err
	}
	credit, signal := 0.0, syscall.SIGCONT
	for then := time.Now(); sleep(ctx, quotaEvery) == nil; {
		usage, err := process.Measure(pid)
		if err != nil {
			return err
		}
		now := time.Now()
		credit = min(credit+cores*float64(now.Sub(then))-float64(usage.CPU-last.CPU), cores*float64(quotaBurst))
		then, last = now, usage
		wanted := syscall.SIGCONT
		if credit < 0 {
			wanted = syscall.SIGSTOP
		}
		if wanted != signal {
			signal = wanted
			if err := syscall.Kill(pid, signal); err != nil {
				return err
			}
		}
	}
	return nil
}
