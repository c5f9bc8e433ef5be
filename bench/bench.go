// Package bench loads a relay with bots that play a game's own part.
//
// It runs the same scenarios as `throng bench --target`, with the same arrivals, churn, simulated network and
// thresholds. Only what each bot sends, and what it makes of the answers, is the game's.
package bench

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"runtime"
	"time"

	"github.com/throng-relay/throng/bench/internal/loadtest"
	"github.com/throng-relay/throng/bench/internal/loadtest/report"
	"github.com/throng-relay/throng/bench/internal/scenario"
	"github.com/throng-relay/throng/client"
)

// Options describe a load test.
type Options struct {
	// Scenario is a TOML file, or the name of a built-in scenario. Set overrides its keys, as KEY=VALUE.
	Scenario string
	Set      []string
	// Target is the HOST:PORT of the relay's welcome port.
	Target string
	// Native or Plain makes the bot of each session. Players count from 0, and one that churns is made again.
	// They are called from several goroutines. With neither, bots send the scenario's inputs.
	Native func(player int, meter Meter) (NativeBot, client.Options)
	Plain  func(player int, meter Meter) PlainBot
	// Progress, if set, is given a line about once a second.
	Progress io.Writer
}

// A NativeBot is one player on package client. Its methods are never called at the same time, and must not block.
type NativeBot interface {
	// Handle is given every event. States are counted for it.
	Handle(event *client.Event)
	// Step is called tick_rate times a second once the player has joined, to send its inputs.
	Step(player *client.Client)
}

// A PlainBot is one player on bare ENet. Its methods are never called at the same time, and must not block.
type PlainBot interface {
	// Handle is given every packet, which it must not keep. It counts the states in it with Meter.Updates.
	Handle(channel uint8, packet []byte)
	// Step is called tick_rate times a second once the player has connected.
	Step(send func(channel uint8, reliable bool, packet []byte) error)
}

// A Meter adds what only the game can know to the results. A bot may use it only within its own methods.
type Meter interface {
	// Updates counts states that a plain bot has decoded.
	Updates(n int)
	// StateAge records how old a state was when it was decoded.
	StateAge(age time.Duration)
	// RoundTrip records the time from an input to its answer.
	RoundTrip(d time.Duration)
	// Violation records something that must not happen.
	Violation(text string)
}

// A Result is the outcome of a load test.
type Result struct {
	result   report.Result
	settings string
}

// Passed reports whether the run was whole and met the scenario's thresholds.
func (r Result) Passed() bool { return r.result.Passed }

// String returns the table that `throng bench` prints.
func (r Result) String() string { return r.result.Table() }

// MarshalJSON returns the object that `throng bench --json` prints.
func (r Result) MarshalJSON() ([]byte, error) { return json.Marshal(r.result) }

// WriteHTML writes the page that `throng bench --html` writes.
func (r Result) WriteHTML(w io.Writer) error {
	machine := fmt.Sprintf("Bots on %s/%s with %d cores", runtime.GOOS, runtime.GOARCH, runtime.NumCPU())
	return r.result.HTML(w, report.About{Machine: machine, Settings: r.settings})
}

// Run plays the scenario against the target. If ctx ends first, it returns the results so far.
func Run(ctx context.Context, options Options) (Result, error) {
	switch {
	case options.Target == "":
		return Result{}, errors.New("bench: Target must be the relay's HOST:PORT")
	case options.Native != nil && options.Plain != nil:
		return Result{}, errors.New("bench: set Native or Plain, not both")
	}
	s, err := scenario.Load(options.Scenario, options.Set)
	if err != nil {
		return Result{}, err
	}
	run := loadtest.Options{Scenario: s, Target: options.Target}
	if options.Native != nil {
		run.Native = func(player int, meter loadtest.Meter) (loadtest.NativeBot, client.Options) {
			return options.Native(player, meter)
		}
	}
	if options.Plain != nil {
		run.Plain = func(player int, meter loadtest.Meter) loadtest.PlainBot { return options.Plain(player, meter) }
	}
	if options.Progress != nil {
		run.Progress = func(m report.Moment) { fmt.Fprintln(options.Progress, m.Phase, m.Line()) }
	}
	result, err := loadtest.Run(ctx, run)
	return Result{result, s.TOML()}, err
}
