//go:build linux

package main

import (
	"context"
	"time"

	"github.com/throng-relay/throng/bench/internal/scenario"
)

// minInputs is the share of the players' inputs that must reach the cell, or its cost would be understated.
const minInputs = 0.95

// cellCost runs the game thread in C against a real relay and bots.
func (l lab) cellCost(w load) runner {
	return func(ctx context.Context) (result, error) {
		s, err := scenario.Load(w.scenario, w.pairs())
		if err != nil {
			return result{}, err
		}
		command := func(url string) []string {
			return []string{l.program("cellcost"), "--relay", url, pair("--players", w.players), pair("--npcs", w.npcs),
				pair("--size", s.WorldSize()), pair("--seconds", w.seconds), "--warmup=1"}
		}
		return l.withRig(ctx, command, func(r *rig) (result, error) {
			// The bots warm up for longer than the cell, so that they outlast its window.
			bots, err := l.bench(ctx, w.with(pair("warmup", 3*time.Second)), "--target", r.addresses.Welcome[0])
			if err != nil {
				return bots, err
			}
			cost, err := parseResult([]byte(r.cell.Output()))
			if err != nil {
				return bots, err
			}
			cost.Faults = bots.Faults
			cost.require("disconnects", atMost(0))
			cost.require("tick_hz", atLeast(minTickHz))
			cost.require("inputs_per_tick", atLeast(minInputs*float64(w.players)))
			return cost, nil
		})
	}
}
