package main

import (
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/rs/zerolog"
	"github.com/spf13/cobra"

	"github.com/throng-relay/throng/internal/admin"
	"github.com/throng-relay/throng/internal/command"
	"github.com/throng-relay/throng/internal/config"
	"github.com/throng-relay/throng/internal/past"
	"github.com/throng-relay/throng/internal/replay"
)

// serveThePast runs the console on a recording until it is interrupted. Its port is guarded as a relay's admin port is.
func serveThePast(cmd *cobra.Command, r *replay.Reader, listen, from string) error {
	var at time.Time
	if err := r.ParseTime("--from", from, &at); err != nil {
		return command.UsageError(err)
	}
	cfg, err := config.Source{Set: []string{"admin.listen=" + listen, "cluster.name=recording"}}.Load()
	if err != nil || cfg.Admin.Listen == "" {
		return command.UsageError(fmt.Errorf("--listen: %q is not an address such as 127.0.0.1:4013", listen))
	}
	secrets, err := cfg.Secrets(os.Environ())
	if err != nil {
		return command.UsageError(err)
	}
	relay, err := past.New(r, at, cfg)
	if err != nil {
		return err
	}
	server, err := admin.Start(admin.Options{Engine: relay, Settings: relay, Metrics: relay.Metrics, Token: secrets.Admin, Log: zerolog.Nop(), Version: buildVersion()})
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	fmt.Fprintf(cmd.OutOrStdout(), "The console is at http://%s/\n", server.Addr())
	<-ctx.Done()
	return server.Close()
}

func newReplayListCommand(asJSON *bool) *cobra.Command {
	return &cobra.Command{
		Use:     "list DIR",
		Short:   "List a recording's spans, gaps, damage and players",
		Example: "  throng replay list /var/lib/throng/recording",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			r, err := replay.Open(args[0])
			if err != nil {
				return err
			}
			return showSurvey(cmd.OutOrStdout(), r.Survey(), *asJSON)
		},
	}
}
