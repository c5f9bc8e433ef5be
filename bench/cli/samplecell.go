package cli

import (
	"errors"
	"math"
	"os"

	"github.com/rs/zerolog"
	"github.com/spf13/cobra"

	"github.com/throng-relay/throng/bench/internal/scenario"
	"github.com/throng-relay/throng/bench/samplecell"
	"github.com/throng-relay/throng/cell"
	"github.com/throng-relay/throng/examples/arena/server"
	"github.com/throng-relay/throng/internal/command"
	"github.com/throng-relay/throng/internal/config"
	"github.com/throng-relay/throng/internal/logging"
)

func newSampleCellCommand() *cobra.Command {
	var set []string
	var url, secretFile string
	cmd := &cobra.Command{
		Use:   "sample-cell SCENARIO",
		Short: "Run the sample game server",
		Long: `Sample-cell plays a scenario's world until it is interrupted. It waits for the relay, and attaches
again if that restarts. Give it the same scenario and --set as the bench --target that loads it.

` + scenarioHelp(),
		Example: `  throng sample-cell town
  throng sample-cell zone --relay udp://127.0.0.1:4002 --set players=500 --set npcs=2000`,
		RunE: func(cmd *cobra.Command, args []string) error {
			s, err := scenario.Load(args[0], set)
			if err != nil {
				return command.UsageError(err)
			}
			if secretFile == "" {
				secretFile = s.Relay.Cell.SecretFile
			}
			secret, err := config.ReadSecret(os.Environ(), config.EnvCellSecret, "--secret-file", secretFile)
			if err != nil {
				return command.UsageError(err)
			}
			link, err := cell.Dial(url, cell.Options{Secret: secret.Bytes()})
			if err != nil {
				return command.UsageError(err)
			}
			ctx, stop := untilInterrupted(cmd)
			defer stop()
			log := logging.New(cmd.ErrOrStderr(), "auto", "info")
			defer log.Flush()
			world := sampleWorld(s, log.Logger)
			if s.World.Brawl { // its map is round, and of the same area
				radius := min(max(world.Size/math.SqrtPi, server.MinRadius), server.MaxRadius)
				return errors.Join(server.Run(ctx, link, server.Config{Radius: radius, Seed: world.Seed, Notify: world.Notify}), link.Close())
			}
			return errors.Join(samplecell.Run(ctx, link, world), link.Close())
		},
	}
	takeScenario(cmd, &set)
	cmd.Flags().StringVar(&url, "relay", "tcp://127.0.0.1:4002", "attach at this tcp://, udp:// or unix:// `URL`")
	cmd.Flags().StringVar(&secretFile, "secret-file", "", "read the link's secret from `FILE`, unless "+config.EnvCellSecret+" is set")
	return cmd
}

func sampleWorld(s scenario.Scenario, log zerolog.Logger) samplecell.Config {
	limited := logging.Limited(log)
	return samplecell.Config{
		TickRate: s.TickRate, Size: float32(s.WorldSize()), Speed: float32(s.World.Speed),
		Movement: samplecell.Movement(s.World.Movement), NPCs: s.NPCs, IdleNPCs: s.IdleNPCs,
		StateSize: s.World.StateSize, MaxStateSize: s.World.MaxStateSize, Town: s.World.Town, Seed: uint64(s.Seed),
		IdleKnown: s.World.IdleKnown, IdleAtOnePoint: s.World.IdleAtOnePoint, Teleport: s.World.Teleport,
		Arena: s.World.Arena, Layouts: s.World.Layouts,
		Notify: func(event cell.Event) {
			switch {
			case event.Kind == cell.EventAttached && event.Plain:
				log.Warn().Msg("attached to a relay of plain players, which the sample cell has nothing to say to")
			case event.Kind == cell.EventAttached:
				log.Info().Str("zone", event.Zone).Msg("attached")
			case event.Kind == cell.EventDetached:
				log.Warn().Stringer("reason", event.Reason).Str("text", event.Text).Msg("not attached; trying again")
			default:
				limited.Warn().Str("text", event.Text).Msg("the relay ignored a message")
			}
		},
	}
}
