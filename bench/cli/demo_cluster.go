package cli

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/throng-relay/throng/bench/internal/clusterdemo"
	"github.com/throng-relay/throng/internal/command"
)

func checkClusterDemo(set []string, players int) error {
	for _, setting := range set {
		if key, _, _ := strings.Cut(setting, "="); !strings.EqualFold(strings.TrimSpace(key), "players") {
			return fmt.Errorf("with --cluster, --set takes only players, not %q", key)
		}
	}
	if players > clusterdemo.MaxPlayers {
		return fmt.Errorf("with --cluster, players may be at most %d", clusterdemo.MaxPlayers)
	}
	return nil
}

func runClusterDemo(ctx context.Context, status *statusLine, set []string, players int, version string) error {
	if err := checkClusterDemo(set, players); err != nil {
		return command.UsageError(err)
	}
	return clusterdemo.Run(ctx, clusterdemo.Options{
		Players: players, Crossing: 20 * time.Second, Version: version,
		Started: func(nats string, relays []clusterdemo.Relay) {
			fmt.Fprintf(status.w, "%-12s %-24s %s\n", "Relay", "Console", "Players (UDP)")
			for _, r := range relays {
				fmt.Fprintf(status.w, "%-12s %-24s %s\n", r.Name, "http://"+r.Addrs().Admin+"/", r.Addrs().Welcome[0])
			}
			fmt.Fprintf(status.w, "\nNATS is at %s.\n%d bots are walking between two zones. Ctrl-C stops the demo.\n", nats, players)
		},
		Progress: func(m clusterdemo.Moment) { status.show(m.Line()) },
	})
}
