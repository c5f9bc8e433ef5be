//go:build linux

package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/throng-relay/throng/internal/process"
	"github.com/throng-relay/throng/internal/scrape"
)

const (
	pollEvery   = 20 * time.Millisecond
	waitTimeout = 30 * time.Second
	radius      = 50 // of every built-in scenario
)

// A rig is a relay and a cell on loopback, for runs that must reach into the relay while bots play.
type rig struct {
	lab         lab
	relay, cell *process.Process
	addresses   struct {
		Welcome, Cell []string
		Admin         string
	}
}

// withRig starts a relay and then the cell that cellCommand names, and stops both after use.
func (l lab) withRig(ctx context.Context, cellCommand func(url string) []string, use func(*rig) (result, error)) (_ result, err error) {
	r := &rig{lab: l}
	r.relay, err = process.Start("relay", append([]string{l.program("throng"), "run"}, setFlags(mtu, pair("aoi.radius", radius),
		"welcome.listen=127.0.0.1:0", "cell.listen=tcp://127.0.0.1:0", "admin.listen=127.0.0.1:0", "log.format=json")...), environment())
	if err != nil {
		return result{}, err
	}
	defer r.relay.Stop()
	if err := r.await(ctx, "the relay's start", r.readAddresses); err != nil {
		return result{}, err
	}
	if r.cell, err = process.Start("cell", cellCommand(r.addresses.Cell[0]), environment()); err != nil {
		return result{}, err
	}
	defer r.cell.Stop()
	if err := r.awaitMetric(ctx, "throng_cell_attached", atLeast(1)); err != nil {
		return result{}, errors.Join(err, r.cell.Err())
	}
	return use(r)
}

func (l lab) sampleCell(w load) func(string) []string {
	return func(url string) []string {
		return append([]string{l.program("throng"), "sample-cell", w.scenario, "--relay", url}, setFlags(w.pairs()...)...)
	}
}

func (r *rig) readAddresses() (bool, error) {
	for line := range strings.Lines(r.relay.Output()) {
		if strings.Contains(line, `"relay started"`) {
			return true, json.Unmarshal([]byte(line), &r.addresses)
		}
	}
	return false, nil
}

// play runs the bots, and calls meanwhile once they have all joined. It returns the figures of both.
func (r *rig) play(ctx context.Context, w load, meanwhile func(context.Context, map[string]float64) error) (result, error) {
	playing, over := context.WithCancel(ctx)
	figures, done := map[string]float64{}, make(chan error, 1)
	go func() {
		err := r.awaitMetric(playing, "throng_players", atLeast(float64(w.players)))
		if err == nil {
			err = meanwhile(playing, figures)
		}
		done <- err
	}()
	bots, err := r.lab.bench(ctx, w, "--target", r.addresses.Welcome[0])
	over()
	if failure := <-done; err != nil {
		return bots, err
	} else if failure != nil {
		return bots, fmt.Errorf("while the bots played: %w", failure)
	}
	maps.Copy(bots.Figures, figures)
	return bots, nil
}

func (r *rig) set(ctx context.Context, pairs ...string) error {
	_, err := output(ctx, slices.Concat([]string{r.lab.program("throng"), "ctl", "--admin", r.addresses.Admin, "set"}, pairs)...)
	return err
}

func (r *rig) metric(ctx context.Context, name string) (float64, error) {
	return scrape.Value(ctx, http.DefaultClient, r.addresses.Admin, name)
}

func (r *rig) awaitMetric(ctx context.Context, name string, t target) error {
	return r.await(ctx, fmt.Sprint(name, " ", t), func() (bool, error) {
		value, err := r.metric(ctx, name)
		return t.holds(value), err
	})
}

func (r *rig) await(ctx context.Context, what string, happened func() (bool, error)) error {
	for deadline := time.Now().Add(waitTimeout); time.Now().Before(deadline); {
		if ok, err := happened(); ok || err != nil {
			return err
		}
		if err := errors.Join(r.relay.Err(), sleep(ctx, pollEvery)); err != nil {
			return err
		}
	}
	return fmt.Errorf("waited %s for %s", waitTimeout, what)
}
