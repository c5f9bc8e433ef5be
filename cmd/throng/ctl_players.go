package main

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/throng-relay/throng/internal/admin"
	"github.com/throng-relay/throng/internal/settings"
)

func (c *ctl) playersCommand() *cobra.Command {
	var find, order string
	var limit uint32
	cmd := &cobra.Command{
		Use:     "players",
		Short:   "List the players",
		Example: "  throng ctl players --sort rtt --limit 10\n  throng ctl players --find ann",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			query := url.Values{"find": {find}, "sort": {order}, "limit": {fmt.Sprint(limit)}}
			return askRelay(c, cmd, apiRequest{method: http.MethodGet, path: "/players?" + query.Encode()}, showPlayers)
		},
	}
	cmd.Flags().StringVar(&find, "find", "", "only players with this id or IP address, or this `TEXT` in their name")
	cmd.Flags().StringVar(&order, "sort", "id", "order by this `COLUMN`: id, or with the greatest first rtt, loss, visible or backlog")
	cmd.Flags().Uint32Var(&limit, "limit", 0, "list at most `N` players (default all)")
	return cmd
}

func showPlayers(out textTable, list admin.PlayerList) {
	out.row("ID", "ADDRESS", "PORT", "PHASE", "ROOM", "RTT", "LOSS", "VISIBLE", "BACKLOG", "TRANSPORT", "NAME")
	for _, p := range list.Players {
		out.row(p.ID, p.Address, p.Port, p.Phase, p.Room,
			fmt.Sprintf("%.0f ms", p.RTTMillis), fmt.Sprintf("%.1f%%", 100*p.Loss), p.Visible, p.Backlog, cmp.Or(p.Transport, "udp"), p.Name)
	}
	if more := list.Total - len(list.Players); more > 0 {
		out.row(fmt.Sprintf("and %d more", more))
	}
}

func (c *ctl) kickCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "kick PLAYER [TEXT]",
		Short:   "End a player's session, and tell it why",
		Example: `  throng ctl kick 17 "Idle for too long"`,
		Args:    cobra.MatchAll(cobra.MinimumNArgs(1), leadingIDs("PLAYER")),
		RunE: func(cmd *cobra.Command, args []string) error {
			request := apiRequest{http.MethodPost, "/players/" + args[0] + "/kick", admin.Kick{Text: strings.Join(args[1:], " ")}}
			return askRelay(c, cmd, request, func(out textTable, kicked admin.Kicked) {
				out.row(fmt.Sprint("kicked player ", kicked.Player))
			})
		},
	}
}

func (c *ctl) whyCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "why PLAYER OBJECT",
		Short:   "Say why a player does or does not see an object",
		Example: "  throng ctl why 17 4021",
		Args:    cobra.MatchAll(cobra.ExactArgs(2), leadingIDs("PLAYER", "OBJECT")),
		RunE: func(cmd *cobra.Command, args []string) error {
			request := apiRequest{method: http.MethodGet, path: "/players/" + args[0] + "/why/" + args[1]}
			return askRelay(c, cmd, request, func(out textTable, why admin.Explanation) {
				verb := "does not see"
				if why.Visible {
					verb = "sees"
				}
				out.row(fmt.Sprintf("player %s %s object %s (%s): %s", args[0], verb, args[1], why.Rule, why.Text))
			})
		},
	}
}

// leadingIDs checks that the first arguments are ids. Their count is checked before.
func leadingIDs(names ...string) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		for i, name := range names {
			if _, err := strconv.ParseUint(args[i], 10, 32); err != nil {
				return fmt.Errorf("%s must be an id, not %s", name, settings.Quote(args[i]))
			}
		}
		return nil
	}
}
