package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/throng-relay/throng/internal/command"
	"github.com/throng-relay/throng/internal/recording"
	"github.com/throng-relay/throng/internal/replay"
)

// A pastMoment opens each JSON answer about the past.
type pastMoment struct {
	At       time.Time          `json:"at"`
	Tick     uint32             `json:"tick"`
	Settings recording.Settings `json:"settings"`
}

type pastPlayer struct {
	ID     uint32   `json:"id"`
	Name   string   `json:"name"`
	Phase  string   `json:"phase"`
	Room   uint32   `json:"room"`
	X      float32  `json:"x"`
	Y      float32  `json:"y"`
	Radius float64  `json:"radius"`
	View   []uint32 `json:"view"`
}

// askThePast gives a command whose first argument is a recording its --at.
func askThePast(cmd *cobra.Command, answer func(m *replay.Moment, when pastMoment, args []string) error) *cobra.Command {
	text := cmd.Flags().String("at", "-0s", "ask about `TIME`")
	cmd.Long = cmd.Short + ".\n\n" + timeHelp
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		r, err := replay.Open(args[0])
		if err != nil {
			return err
		}
		defer r.Close()
		var at time.Time
		if err := r.ParseTime("--at", cmp.Or(*text, "-0s"), &at); err != nil {
			return command.UsageError(err)
		}
		if err := r.Seek(at); err != nil {
			return err
		}
		return answer(&r.Moment, pastMoment{r.At, uint32(r.Cell.World.Tick()), r.Settings}, args[1:])
	}
	return cmd
}

func newReplayWhyCommand(asJSON *bool) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "why DIR PLAYER OBJECT",
		Short:   "Say why a player did or did not see an object",
		Example: "  throng replay why /var/lib/throng/recording 17 4021 --at 14:03",
		Args: cobra.MatchAll(cobra.ExactArgs(3), func(cmd *cobra.Command, args []string) error {
			return leadingIDs("PLAYER", "OBJECT")(cmd, args[1:])
		}),
	}
	return askThePast(cmd, func(m *replay.Moment, when pastMoment, args []string) error {
		player, _ := strconv.ParseUint(args[0], 10, 32) // Args has checked both
		object, _ := strconv.ParseUint(args[1], 10, 32)
		why, err := m.Why(uint32(player), uint32(object))
		if err != nil {
			return err
		}
		if *asJSON {
			return json.NewEncoder(cmd.OutOrStdout()).Encode(struct {
				Visible bool   `json:"visible"`
				Rule    string `json:"rule"`
				Text    string `json:"text"`
				Unknown string `json:"unknown"`
				pastMoment
			}{why.Visible, why.Rule, why.Text, replay.Unknown(why), when})
		}
		verb := "did not see"
		if why.Visible {
			verb = "saw"
		}
		_, err = fmt.Fprintf(cmd.OutOrStdout(), "at %s, tick %d, player %d %s object %d (%s): %s\n%s\n",
			replay.Stamp(m.At), when.Tick, player, verb, object, why.Rule, why.Text, replay.Unknown(why))
		return err
	})
}

func newReplayPlayersCommand(asJSON *bool) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "players DIR",
		Short:   "List the players of a past moment",
		Example: "  throng replay players /var/lib/throng/recording --at 14:03",
		Args:    cobra.ExactArgs(1),
	}
	return askThePast(cmd, func(m *replay.Moment, when pastMoment, _ []string) error {
		players := []pastPlayer{}
		for _, p := range m.Players() {
			players = append(players, pastPlayer{p.ID, p.Name, p.Phase, p.Room, p.X, p.Y, p.Radius, append([]uint32{}, m.View(p.ID)...)})
		}
		if *asJSON {
			return json.NewEncoder(cmd.OutOrStdout()).Encode(struct {
				Players []pastPlayer `json:"players"`
				pastMoment
			}{players, when})
		}
		table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
		fmt.Fprintln(table, "ID\tNAME\tPHASE\tROOM\tX\tY\tRADIUS\tVISIBLE")
		for _, p := range players {
			fmt.Fprintf(table, "%d\t%q\t%s\t%d\t%.1f\t%.1f\t%g\t%d\n", p.ID, p.Name, p.Phase, p.Room, p.X, p.Y, p.Radius, len(p.View))
		}
		return table.Flush()
	})
}

func showSurvey(out io.Writer, survey replay.Survey, asJSON bool) error {
	if asJSON {
		return json.NewEncoder(out).Encode(survey)
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "FROM\tTO\tBEGAN WITH\tNOTE")
	for _, s := range survey.Spans {
		fmt.Fprintf(table, "%s\t%s\t%q\t%s\n", replay.Stamp(s.From), replay.Stamp(s.To), s.Cause, s.Damage)
	}
	fmt.Fprintln(table, "\nPLAYER\tNAME\tFROM\tTO\tLEFT")
	for _, s := range survey.Sessions {
		fmt.Fprintf(table, "%d\t%q\t%s\t%s\t%s\n", s.Player, s.Name, replay.Stamp(s.From), replay.Stamp(s.To), cmp.Or(s.Reason, "-"))
	}
	return table.Flush()
}
