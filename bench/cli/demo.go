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
	var cluster, town bool
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Play a sample game in the browser, among bots",
		Long: `Demo runs a relay, the sample arena and 60 bots on loopback, on the usual ports where those are free.
It shows a link to the game, the address of the console and a status line. Ctrl-C stops all of it.
With --set web.listen=:4004, anyone who can reach this machine can play, as from a phone.

With --town it runs the sample cell's town and 200 bots, to be watched in the console. So it does if --set
names a key of the scenario other than players, seed, link and those of network.

With --cluster it runs a NATS server, two zones and an edge instead, and the bots walk through portals.`,
		Example: `  throng demo
  throng demo --set players=100 --set aoi.radius=40
  throng demo --town --set players=500 --set world.movement=gather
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
			if town || !suitsArena(set, s) {
				return runDemo(ctx, status, s, func(loadtest.Addresses) string { return fmt.Sprintf("%d bots are joining a town.", s.Players) })
			}
			return runArenaDemo(ctx, status, set)
		},
	}
	addScenarioSet(cmd, &set)
	cmd.Flags().DurationVar(&duration, "duration", time.Hour, "stop after this long")
	cmd.Flags().BoolVar(&cluster, "cluster", false, "show two zones, an edge and portals")
	cmd.Flags().BoolVar(&town, "town", false, "show a town of bots and NPCs in the console, with no game to play")
	cmd.MarkFlagsMutuallyExclusive("cluster", "town")
	return cmd
}

// runDemo calls started once the relay is up, and prints what that returns below the addresses.
func runDemo(ctx context.Context, status *statusLine, s scenario.Scenario, started func(loadtest.Addresses) string) error {
	executable, err := os.Executable()
	if err != nil {
		return err
	}
	return loadTestError(loadtest.Demo(ctx, loadtest.Options{
		Scenario: s, Executable: executable,
		Started: func(at loadtest.Addresses) {
			fmt.Fprintf(status.w, "Console  http://%s/\nPlayers  %s (UDP)\nCell     %s\n\n%s Ctrl-C stops the demo.\n",
				at.Admin, at.Welcome, at.Link, started(at))
		},
		Progress: func(m report.Moment) { status.show(m.Line()) },
	}))
}
