//go:build linux

// Command compare runs the relay in alternation with the programs in bench/baseline, and holds the ratios to their
// targets. Run it from the repository, on an idle machine with a C compiler and libenet:
//
//	go run ./bench/compare [--rounds 3] [--seconds 5] [--only zone,crowd] [--small] [--json FILE]
//
// The group release compares the relay with that of --commit, and overload gives it more work than time. They need
// no C. A part of a group can be run alone, as in --only overload/pause. Only the runs that the rows need are made.
//
// To see what a change has done, --against REVISION plays zone, arena and crowd on the working tree's relay and on that
// revision's in turn.
//
// It exits with 3 if a target is missed or a run was faulty or fell behind, and with 1 if it could not run.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"
)

var errMissed = errors.New("not every target was met")

type options struct {
	rounds  int
	seconds float64
	only    string
	small   bool
	json    string

	profiles string

	commit, against string
	overloadRelease bool
}

func main() {
	var o options
	flag.IntVar(&o.rounds, "rounds", 3, "times to repeat each run")
	flag.Float64Var(&o.seconds, "seconds", 5, "length of a measured window, 1 to 50")
	flag.StringVar(&o.only, "only", "", "groups to run, with commas between: "+strings.Join(groups(allRows()), ", "))
	flag.BoolVar(&o.small, "small", false, "about a twentieth of the players, to try the benchmark itself")
	flag.StringVar(&o.json, "json", "", "also write every run and row to this `file`")
	flag.StringVar(&o.commit, "commit", lastRelease, "the git commit of the released relay")
	flag.StringVar(&o.against, "against", "", "only compare zone, arena and crowd with the relay of this git `revision`")
	flag.StringVar(&o.profiles, "profiles", "", "keep the CPU profiles of deltas/serial in this `directory`")
	flag.BoolVar(&o.overloadRelease, "overload-release", false, "run the overload rows on the released relay")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := compare(ctx, o)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "compare:", err)
		if errors.Is(err, errMissed) {
			os.Exit(3)
		}
		os.Exit(1)
	}
}

func compare(ctx context.Context, o options) error {
	if flag.NArg() > 0 || o.rounds < 1 || !(o.seconds >= 1 && o.seconds <= 50) {
		return errors.New("give flags only: --rounds is at least 1, and --seconds 1 to 50")
	}
	rows := allRows()
	if o.against != "" {
		rows, o.commit = revisionRows(o.against), o.against
	}
	rows, err := pick(rows, o.only)
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "throng-compare")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	l := lab{options: o, dir: dir}
	if err := l.build(ctx, rows); err != nil {
		return err
	}
	fmt.Printf("%d cores, %s/%s, %s\n", runtime.NumCPU(), runtime.GOOS, runtime.GOARCH, runtime.Version())
	rounds := l.play(ctx, rows)
	var verdicts []verdict
	for _, r := range rows {
		verdicts = append(verdicts, r.judge(rounds))
	}
	printTable(os.Stdout, verdicts)
	if o.json != "" {
		if err := writeJSON(o, rounds, verdicts); err != nil {
			return err
		}
	}
	if o.small {
		fmt.Println("\nThe targets are for full size; with --small only faulty runs count.")
	}
	if slices.ContainsFunc(verdicts, func(v verdict) bool { return v.fails(o.small) }) {
		return errors.Join(errMissed, ctx.Err())
	}
	return ctx.Err()
}

// play makes each run that the rows need once a round. An interrupt keeps the rounds that are whole, if there are any.
func (l lab) play(ctx context.Context, rows []row) (rounds []round) {
	trials := slices.DeleteFunc(l.trials(), func(t trial) bool { return !slices.Contains(runsOf(rows), t.name) })
	for number := 1; number <= l.rounds; number++ {
		current := round{}
		for _, t := range trials {
			start := time.Now()
			result, err := t.run(ctx)
			if ctx.Err() != nil {
				if len(rounds) == 0 {
					return []round{current}
				}
				return rounds
			}
			if err != nil {
				result.Faults = append(result.Faults, err.Error())
			}
			current[t.name] = result
			fmt.Printf("round %d  %-17s %3.0fs  %s\n", number, t.name, time.Since(start).Seconds(), result)
		}
		rounds = append(rounds, current)
		slices.Reverse(trials) // so that drift favours neither run of a pair
	}
	return rounds
}

func writeJSON(o options, rounds []round, verdicts []verdict) error {
	text, err := json.MarshalIndent(map[string]any{
		"cores": runtime.NumCPU(), "seconds": o.seconds, "small": o.small, "rounds": rounds, "rows": verdicts,
	}, "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(o.json, append(text, '\n'), 0o644)
}
