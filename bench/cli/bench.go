package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/throng-relay/throng/bench/internal/loadtest"
	"github.com/throng-relay/throng/bench/internal/loadtest/report"
	"github.com/throng-relay/throng/bench/internal/scenario"
	"github.com/throng-relay/throng/internal/command"
	"github.com/throng-relay/throng/internal/logging"
	"github.com/throng-relay/throng/internal/replay"
)

const maxSweepValues = 100

type benchCommand struct {
	name, version       string
	set                 []string
	target, sweep, html string
	cpuProfile          string
	asJSON, findMax     bool
	quiet               bool
	limit               int
	status              statusLine
	access              access
	loader              scenario.Loader
}

// An outcome is one run's result, or a series of them.
type outcome interface {
	Table() string
	HTML(io.Writer, report.About) error
}

func newBenchCommand(version string) *cobra.Command {
	b := benchCommand{version: version}
	cmd := &cobra.Command{
		Use:   "bench SCENARIO",
		Short: "Load a relay with bots, and measure it",
		Long: `Bench starts a relay and the sample cell on free loopback ports, plays a scenario with bots that check
the guarantees, and prints what it measured. With --target it runs the bots alone, and with --admin too
it measures that relay and can sweep its live settings. A recording's directory, in place of SCENARIO, is
played as the world; with --target, its inputs are sent to your cell.
Ctrl-C prints the results so far. The exit code is 3 if the scenario's thresholds are missed.

` + scenarioHelp(),
		Example: `  throng bench town
  throng bench zone --set players=500 --set npcs=2000 --json
  throng bench zone --sweep aoi.radius=30,50,80 --html report.html
  throng bench crowd --find-max --set players=250
  throng bench /var/lib/throng/recording --set recording.multiply=2 --sweep aoi.radius=30,50,80
  throng bench my-game.toml --target 127.0.0.1:4001 --admin 127.0.0.1:4003 --token-key signing.pem`,
		RunE: func(cmd *cobra.Command, args []string) error {
			b.name, b.status.w = args[0], cmd.ErrOrStderr()
			if b.quiet {
				b.status.w = io.Discard
			}
			ctx, stop := untilInterrupted(cmd)
			defer stop()
			return b.run(ctx, cmd.OutOrStdout())
		},
	}
	takeScenario(cmd, &b.set)
	flags := cmd.Flags()
	flags.StringVar(&b.target, "target", "", "load your own relay at `HOST:PORT`")
	flags.BoolVar(&b.asJSON, "json", false, "print one JSON object")
	flags.StringVar(&b.html, "html", "", "also write a page with plots to `FILE`")
	flags.StringVar(&b.sweep, "sweep", "", "run once for each value of `KEY=A,B,C`")
	flags.BoolVar(&b.findMax, "find-max", false, "search for the most players that meet the thresholds")
	flags.IntVar(&b.limit, "up-to", 10000, "the most `PLAYERS` that --find-max tries")
	flags.BoolVar(&b.quiet, "quiet", false, "show no progress")
	flags.StringVar(&b.cpuProfile, "cpu-profile", "", "write a CPU profile of the relay in the window to `FILE`")
	b.access.addFlags(cmd)
	cmd.MarkFlagsMutuallyExclusive("sweep", "find-max", "cpu-profile")
	cmd.MarkFlagsMutuallyExclusive("target", "cpu-profile")
	return cmd
}

func (b *benchCommand) run(ctx context.Context, stdout io.Writer) error {
	s, err := b.loader.Load(b.name, b.set)
	if err != nil {
		return command.UsageError(err)
	}
	if err := checkWritable(b.html); err != nil {
		return command.UsageError(fmt.Errorf("--html: %w", err))
	}
	if err := checkWritable(b.cpuProfile); err != nil {
		return command.UsageError(fmt.Errorf("--cpu-profile: %w", err))
	}
	if err := b.access.open(b.target, s); err != nil {
		return err
	}
	if past := s.Stretch; past != nil {
		fmt.Fprintf(b.status.w, "recording: %s from %s, with up to %d players and %d inputs\n",
			past.Length.Round(time.Millisecond), replay.Stamp(past.From), len(past.Slots), past.Inputs)
	}
	var out outcome
	var passed bool
	if b.sweep == "" && !b.findMax {
		var result report.Result
		result, err = b.once(ctx, s, "")
		if result.Format == 0 {
			return err
		}
		out, passed = result, result.Passed
	} else {
		var series report.Series
		series, err = b.series(ctx, s)
		if len(series.Runs) == 0 {
			return err
		}
		out, passed = series, ctx.Err() == nil && seriesPassed(series)
	}
	if err := errors.Join(err, b.write(stdout, out, s)); err != nil || passed {
		return err
	}
	if ctx.Err() != nil {
		return errors.New("interrupted")
	}
	return command.WithExitCode(command.ExitThresholds, errors.New("the thresholds were missed"))
}

func seriesPassed(s report.Series) bool {
	if s.MaxPlayers != nil {
		return *s.MaxPlayers > 0
	}
	return !slices.ContainsFunc(s.Runs, func(run report.Run) bool { return !run.Result.Passed })
}

// checkWritable finds a bad path before the run, and leaves an earlier report as it is.
func checkWritable(path string) error {
	if path == "" {
		return nil
	}
	_, missing := os.Lstat(path)
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	if err := file.Close(); err != nil || missing == nil {
		return err
	}
	return os.Remove(path)
}

func (b *benchCommand) once(ctx context.Context, s scenario.Scenario, label string) (report.Result, error) {
	executable, err := os.Executable()
	if err != nil {
		return report.Result{}, err
	}
	defer b.status.clear()
	result, err := loadtest.Run(ctx, loadtest.Options{
		Scenario: s, Target: b.target, Executable: executable, CPUProfile: b.cpuProfile,
		Remote: b.access.remote, Token: b.access.minter(s),
		Started: func(at loadtest.Addresses) {
			fmt.Fprintf(b.status.w, "%srelay: players %s, cell %s, admin http://%s/\n", label, at.Welcome, at.Link, at.Admin)
		},
		Progress: func(m report.Moment) { b.status.show(label + m.Phase + " " + m.Line()) },
	})
	if result.Format == 0 && ctx.Err() != nil {
		err = errors.New("interrupted")
	}
	return result, loadTestError(err)
}

func (b *benchCommand) series(ctx context.Context, s scenario.Scenario) (report.Series, error) {
	key, list, _ := strings.Cut(b.sweep, "=")
	key = strings.TrimSpace(key)
	if b.findMax {
		key = "players"
	}
	var sight float64 // of every run, if the sweep would otherwise move it with the radius
	load := func(value string) (scenario.Scenario, error) {
		with, err := b.loader.Load(b.name, append(slices.Clone(b.set), key+"="+value))
		with.Bots.LineOfSight = cmp.Or(sight, with.Bots.LineOfSight)
		return with, command.UsageError(err)
	}
	try := func(value string) (report.Result, error) {
		with, err := load(value)
		if err != nil {
			return report.Result{}, err
		}
		return b.once(ctx, with, logging.Escape(key+"="+value)+": ")
	}
	if b.findMax {
		if _, err := load(fmt.Sprint(b.limit)); err != nil {
			return report.Series{}, fmt.Errorf("--up-to: %w", err)
		}
		return loadtest.FindMax(s.Players, b.limit, try)
	}
	values := strings.Split(list, ",")
	if strings.TrimSpace(list) == "" || len(values) > maxSweepValues {
		return report.Series{}, command.UsageError(fmt.Errorf("--sweep takes a key and 1 to %d values, such as aoi.radius=30,50,80", maxSweepValues))
	}
	setting, live := relaySetting(key)
	live = live && b.access.remote != nil
	for i := range values {
		values[i] = strings.TrimSpace(values[i])
		with, err := load(values[i])
		if err != nil {
			return report.Series{}, fmt.Errorf("--sweep: %w", err)
		}
		if b.target != "" && !live && !with.SameServers(s) {
			return report.Series{}, command.UsageError(fmt.Errorf("--sweep cannot change %s on a --target: only the bots run here, and live settings need --admin", key))
		}
		if radius := s.Relay.AOI.Radius; with.Relay.AOI.Radius != radius {
			sight = s.LineOfSight(radius)
		}
	}
	var series report.Series
	var err error
	if live {
		series, err = b.sweepLive(ctx, key, setting, values, try)
	} else {
		series, err = loadtest.Sweep(key, values, try)
	}
	series.LineOfSight = sight
	return series, err
}

func (b *benchCommand) write(stdout io.Writer, out outcome, s scenario.Scenario) (err error) {
	if b.asJSON {
		err = json.NewEncoder(stdout).Encode(out)
	} else {
		_, err = io.WriteString(stdout, out.Table())
	}
	if b.html == "" {
		return err
	}
	var page strings.Builder
	about := report.About{Settings: s.TOML(), Machine: fmt.Sprintf("Throng %s on %s/%s with %d cores, %s",
		b.version, runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), time.Now().Format("2 January 2006, 15:04 MST"))}
	return errors.Join(err, out.HTML(&page, about), os.WriteFile(b.html, []byte(page.String()), 0o666))
}
