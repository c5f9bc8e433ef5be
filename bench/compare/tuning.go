//go:build linux

package main

import (
	"context"
	"errors"
	"time"
)

// Traffic is read from 400 ms to 1 s after a change was asked for.
const (
	settleTime    = 400 * time.Millisecond
	trafficEnd    = time.Second
	minWindow     = 250 * time.Millisecond
	tuningSeconds = 5 // covers every step
)

// tuning changes the radius and the sendrate with `throng ctl set` while bots play.
func (l lab) tuning(w load) runner {
	w.seconds = tuningSeconds
	return func(ctx context.Context) (result, error) {
		return l.withRig(ctx, l.sampleCell(w), func(r *rig) (result, error) { return r.play(ctx, w, r.tune) })
	}
}

func (r *rig) tune(ctx context.Context, figures map[string]float64) error {
	if err := sleep(ctx, time.Second); err != nil {
		return err
	}
	for _, step := range []struct{ figure, change string }{
		{"traffic_before", "sync.sendrate=20"},
		{"traffic_half_radius", pair("aoi.radius", radius/2)},
		{"traffic_restored", pair("aoi.radius", radius)},
		{"traffic_half_sendrate", "sync.sendrate=10"},
	} {
		asked := time.Now()
		if err := errors.Join(r.set(ctx, step.change), sleep(ctx, time.Until(asked.Add(settleTime)))); err != nil {
			return err
		}
		rate, err := r.traffic(ctx, asked.Add(trafficEnd))
		if err != nil {
			return err
		}
		figures[step.figure] = rate
	}
	return r.set(ctx, "sync.sendrate=20")
}

// traffic returns the megabytes a second that the relay sends to players from now until end.
func (r *rig) traffic(ctx context.Context, end time.Time) (float64, error) {
	const counter = "throng_sent_bytes_total"
	before, errBefore := r.metric(ctx, counter)
	start := time.Now()
	if end.Sub(start) < minWindow {
		return 0, errors.New("the change took most of a second to make")
	}
	errSleep := sleep(ctx, end.Sub(start))
	after, errAfter := r.metric(ctx, counter)
	return (after - before) / 1e6 / time.Since(start).Seconds(), errors.Join(errBefore, errSleep, errAfter)
}
