package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/throng-relay/throng/bench/internal/loadtest"
	"github.com/throng-relay/throng/bench/internal/loadtest/report"
	"github.com/throng-relay/throng/bench/internal/scenario"
	"github.com/throng-relay/throng/internal/command"
)

func newDemoCommand(version string) *cobra.Command {
	var set []string
	var duration time.Duration
	var cluster bool
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Watch 200 bots play through a relay",
		Long: `Demo runs a relay, the sample cell's town and 200 bots on loopback, on the usual ports where those are
free. It shows a status line and the address of the console. Ctrl-C stops all of it.

With --cluster it runs a NATS server, two zones and an edge instead, and the bots walk through portals.`,
		Example: `  throng demo
  throng demo --set players=500 --set world.movement=gather
  throng demo --cluster`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			s, err := scenario.Load("town", append([]string{"players=200"}, set...))
			if err != nil {
				return command.UsageError(err)
			}
			if duration <= 0 {
				return command.UsageError(errors.New("--duration must be above 0, such as 10m"))
			}
			ctx, stop := untilInterrupted(cmd)
			defer stop()
			ctx, cancel := context.WithTimeout(ctx, duration)
			defer cancel()
			status := &statusLine{w: cmd.OutOrStdout()}
			defer status.clear()
			if cluster {
				return runClusterDemo(ctx, status, set, s.Players, version)
			}
			return runDemo(ctx, status, s)
		},
	}
	addScenarioSet(cmd, &set)
	cmd.Flags().DurationVar(&duration, "duration", time.Hour, "stop after this long")
	cmd.Flags().BoolVar(&cluster, "cluster", false, "show two zones, an edge and portals")
	return cmd
}

func runDemo(ctx context.Context, status *statusLine, s scenario.Scenario) error {
	executable, err := os.Executable()
	if err != nil {
		return err
	}
	return loadTestError(loadtest.Demo(ctx, loadtest.Options{
		Scenario: s, Executable: executable,
		Started: func(at loadtest.Addresses) {
			fmt.Fprintf(status.w, "Console  http://%s/\nPlayers  %s (UDP)\nCell     %s\n\n%d bots are joining a town. Ctrl-C stops the demo.\n",
				at.Admin, at.Welcome, at.Link, s.Players)
		},
		Progress: func(m report.Moment) { status.show(m.Line()) },
	}))
}
