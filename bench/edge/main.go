// Command edge measures what an edge relay costs. It plays the zone scenario on a lone relay, and
// on an edge whose origin has no players, in alternating runs.
//
//	go run ./bench/edge
//
// It exits with code 1 if a run has a fault or, at full size, if the edge misses its target.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"syscall"
	"text/tabwriter"

	"github.com/throng-relay/throng/bench/internal/scenario"
)

// target is the most CPU per update that an edge may take, as a multiple of a lone relay's.
const target = 1.2

func main() {
	rounds := flag.Int("rounds", 3, "pairs of runs, 1 to 100")
	seconds := flag.Int("seconds", 10, "length of each measured window, 1 to 600")
	small := flag.Bool("small", false, "a twentieth of the size, to try the benchmark out")
	if flag.Parse(); *rounds < 1 || *rounds > 100 || *seconds < 1 || *seconds > 600 || flag.NArg() > 0 {
		flag.Usage()
		os.Exit(2)
	}
	if err := run(*rounds, *seconds, *small); err != nil {
		fmt.Fprintln(os.Stderr, "edge:", err)
		os.Exit(1)
	}
}

func run(rounds, seconds int, small bool) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	set := []string{fmt.Sprintf("duration=%ds", seconds)}
	if small {
		set = append(set, "players=100", "npcs=400", "warmup=1s")
	}
	zone, err := scenario.Load("zone", set)
	if err != nil {
		return err
	}
	lab, err := newLab(ctx, zone)
	if err != nil {
		return err
	}
	defer lab.close()

	var pairs [][2]figures
	for round := range rounds {
		var pair [2]figures
		for _, side := range []int{round % 2, 1 - round%2} {
			if pair[side], err = lab.measure(ctx, side == onEdge); err != nil {
				return err
			}
			fmt.Fprintf(os.Stderr, "round %d, %s: %.0f ns per update\n", round+1, [...]string{"lone", "edge"}[side], pair[side].nsPerUpdate)
		}
		pairs = append(pairs, pair)
	}
	fmt.Printf("zone: %d players, %d NPCs, %d cores; medians of %d rounds of %d s\n\n", zone.Players, zone.NPCs, runtime.NumCPU(), rounds, seconds)
	if ratio := summarize(pairs); ratio > target && !small {
		return errors.New("the edge missed its target")
	}
	return nil
}

const alone, onEdge = 0, 1

// summarize compares within each round, since the machine may drift between them.
func summarize(pairs [][2]figures) (ratio float64) {
	median := func(of func([2]figures) float64) float64 {
		var values []float64
		for _, pair := range pairs {
			values = append(values, of(pair))
		}
		slices.Sort(values)
		return (values[len(values)/2] + values[(len(values)-1)/2]) / 2
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\tlone relay\tedge\tadded")
	row := func(name string, of func(figures) float64) {
		fmt.Fprintf(table, "%s\t%.2f\t%.2f\t%+.2f\n", name,
			median(func(p [2]figures) float64 { return of(p[alone]) }),
			median(func(p [2]figures) float64 { return of(p[onEdge]) }),
			median(func(p [2]figures) float64 { return of(p[onEdge]) - of(p[alone]) }))
	}
	row("CPU per update, ns", func(f figures) float64 { return f.nsPerUpdate })
	row("million updates a second", func(f figures) float64 { return float64(f.UpdatesPerS) / 1e6 })
	row("delivered, %", func(f figures) float64 { return 100 * float64(f.DeliveredRatio) })
	row("state age p50, ms", func(f figures) float64 { return float64(f.StateAgeMsP50) })
	row("state age p99, ms", func(f figures) float64 { return float64(f.StateAgeMsP99) })
	row("input round trip p50, ms", func(f figures) float64 { return float64(f.RoundTripMsP50) })
	row("players' relay, cores", func(f figures) float64 { return f.cores[0] })
	row("origin without players, cores", func(f figures) float64 { return f.cores[1] })
	row("NATS, cores", func(f figures) float64 { return f.cores[2] })
	_ = table.Flush() // it writes to standard output
	ratio = median(func(p [2]figures) float64 { return p[onEdge].nsPerUpdate / p[alone].nsPerUpdate })
	fmt.Printf("\nAn edge takes %.2f times a lone relay's CPU per update. The target, at full size, is at most %.1f.\n", ratio, target)
	return ratio
}
