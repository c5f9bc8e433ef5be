package main

import (
	"fmt"
	"net/http"
	"time"

	"github.com/spf13/cobra"

	"github.com/throng-relay/throng/internal/admin"
)

func (c *ctl) statusCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "status",
		Short:   "Show the relay's state and the tuning in force",
		Example: "  throng ctl status\n  throng ctl status --json",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return askRelay(c, cmd, apiRequest{method: http.MethodGet, path: "/status"}, showStatus)
		},
	}
}

func showStatus(out textTable, s admin.Status) {
	state := relayState(s.Ready, s.Draining)
	if s.CellAttached && !s.Ready && !s.Draining {
		state = "refused: its zone has another origin"
	}
	out.row("state", state)
	out.row("version", s.Version)
	out.row("uptime", time.Duration(s.UptimeSeconds)*time.Second)
	out.row("zone", fmt.Sprintf("%s (%s)", s.Zone, s.Role))
	out.row("players", fmt.Sprintf("%d (%s; %d on their own port, %d queued)", s.Players, s.Protocol, s.PlayersOnOwnPort, s.PlayersQueued))
	if s.PlayersAway > 0 {
		out.row("away", s.PlayersAway)
	}
	out.row("objects", s.Objects)
	out.row("tick", fmt.Sprintf("%d at %.1f Hz", s.Tick, s.TickHz))
	if s.CellAttached {
		out.row("cell", fmt.Sprintf("silent for %.1f s", s.CellSilence))
	}
	out.row("radius", fmt.Sprintf("%.7g", s.Radius))
	out.row("sendrate", fmt.Sprintf("%.7g Hz", s.Sendrate))
	out.row("max_visible", numberOrNone(s.MaxVisible, ""))
	out.row("budget", numberOrNone(s.Budget, " bytes/s"))
	out.row("governor", fmt.Sprint("level ", s.GovernorLevel))
}

func relayState(ready, draining bool) string {
	switch {
	case draining:
		return "draining"
	case ready:
		return "ready"
	}
	return "no cell"
}

func numberOrNone(n int, unit string) string {
	if n == 0 {
		return "none"
	}
	return fmt.Sprint(n, unit)
}

func (c *ctl) detachCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "detach",
		Short: "End the link to the cell, so that another can attach",
		Long: `Detach ends the link to a cell that has hung. Players are kept for cell.grace, as when a cell dies.
A cell that still runs attaches again by itself.`,
		Example: "  throng ctl detach",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return askRelay(c, cmd, apiRequest{method: http.MethodPost, path: "/cell/detach"}, func(out textTable, _ admin.Detached) {
				out.row("detached the cell")
			})
		},
	}
}

func (c *ctl) zonesCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "zones",
		Short:   "List the zones and their relays",
		Example: "  throng ctl zones",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return askRelay(c, cmd, apiRequest{method: http.MethodGet, path: "/zones"}, showZones)
		},
	}
}

func showZones(out textTable, list admin.ZoneList) {
	out.row("ZONE", "RELAY", "ROLE", "ADDRESS", "PLAYERS", "STATE")
	for _, zone := range list.Zones {
		if len(zone.Relays) == 0 {
			out.row(zone.Name, "-", "-", "-", "-", "no relay")
		}
		for _, r := range zone.Relays {
			out.row(zone.Name, r.Name, r.Role, r.Address, fmt.Sprintf("%d/%d", r.Players, r.PlayersMax), relayState(r.Ready, r.Draining))
		}
	}
}
