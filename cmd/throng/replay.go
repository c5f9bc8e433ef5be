package main

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/throng-relay/throng/internal/command"
	"github.com/throng-relay/throng/internal/config"
	"github.com/throng-relay/throng/internal/link"
	"github.com/throng-relay/throng/internal/replay"
)

const timeHelp = `A TIME is 14:03 or 14:03:27.5 (the latest such in the recording, in local time), 2027-01-31T14:03:00,
the same with a zone, +90s from the start, or -5m from the end.`

func newReplayCommand() *cobra.Command {
	var url, secretFile, from, until, listen string
	var players []uint
	var speed float64
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "replay DIR",
		Short: "Play a recording as a cell, or ask about the past",
		Long: `Replay plays what a relay with record.dir has recorded, as the cell of the relay at --relay. Each player
who joins that relay takes the place of a recorded one. Without --relay, it serves the console on the past.

` + timeHelp,
		Example: `  throng replay /var/lib/throng/recording
  throng replay /var/lib/throng/recording --relay tcp://127.0.0.1:4002 --from 14:03 --speed 2
  throng replay why /var/lib/throng/recording 17 4021 --at 14:03`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			r, err := replay.Open(args[0])
			if err != nil {
				return err
			}
			defer r.Close()
			if url == "" {
				for _, name := range []string{"until", "speed", "player", "secret-file"} {
					if cmd.Flags().Changed(name) {
						return command.UsageError(fmt.Errorf("--%s needs --relay", name))
					}
				}
				return serveThePast(cmd, r, listen, from)
			}
			o := replay.Options{Speed: speed, Notify: func(text string) { fmt.Fprintln(cmd.ErrOrStderr(), text) }}
			if !(speed >= replay.MinSpeed && speed <= replay.MaxSpeed) {
				return command.UsageError(fmt.Errorf("--speed must be from %v to %v", replay.MinSpeed, replay.MaxSpeed))
			}
			dialer, dialErr := link.NewDialer(url)
			secret, secretErr := config.ReadSecret(os.Environ(), config.EnvCellSecret, "--secret-file", secretFile)
			if err := errors.Join(dialErr, secretErr, r.ParseTime("--from", from, &o.From), r.ParseTime("--until", until, &o.Until)); err != nil {
				return command.UsageError(err)
			}
			if !o.Until.IsZero() && !o.Until.After(o.From) {
				return command.UsageError(errors.New("--until must be later than --from"))
			}
			o.Dial, o.Secret = dialer.Dial, secret.Bytes()
			for _, id := range players {
				o.Players = append(o.Players, uint32(id))
			}
			ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
			defer stop()
			return replay.Play(ctx, r, o)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&url, "relay", "", "attach at this tcp://, udp:// or unix:// `URL`")
	flags.StringVar(&secretFile, "secret-file", "", "read the link's secret from `FILE`, unless "+config.EnvCellSecret+" is set")
	flags.StringVar(&listen, "listen", "127.0.0.1:0", "serve the console at this `ADDRESS`; beyond loopback it needs "+config.EnvAdminToken)
	flags.StringVar(&from, "from", "", "start at `TIME`")
	flags.StringVar(&until, "until", "", "stop at `TIME`")
	flags.Float64Var(&speed, "speed", 1, "play this many times as fast")
	flags.UintSliceVar(&players, "player", nil, "hand out only the places of these recorded `IDS`")
	cmd.MarkFlagsMutuallyExclusive("relay", "listen")
	for _, question := range []*cobra.Command{newReplayListCommand(&asJSON), newReplayWhyCommand(&asJSON), newReplayPlayersCommand(&asJSON)} {
		question.Flags().BoolVar(&asJSON, "json", false, "print JSON")
		cmd.AddCommand(question)
	}
	return cmd
}
