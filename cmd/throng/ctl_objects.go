package main

import (
	"fmt"
	"net/http"

	"github.com/spf13/cobra"

	"github.com/throng-relay/throng/internal/admin"
)

func (c *ctl) objectCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "object OBJECT",
		Short:   "Show an object's state, as the fields of its layout",
		Example: "  throng ctl object 4021",
		Args:    cobra.MatchAll(cobra.ExactArgs(1), leadingIDs("OBJECT")),
		RunE: func(cmd *cobra.Command, args []string) error {
			return askRelay(c, cmd, apiRequest{method: http.MethodGet, path: "/objects/" + args[0]}, showObject)
		},
	}
}

func showObject(out textTable, o admin.Object) {
	note := ""
	if o.Layout == "" {
		note = ", with no layout"
	} else if len(o.Fields) == 0 {
		note = ", too few for its layout"
	}
	out.row(fmt.Sprintf("object %d, type %d, owner %s: %d bytes%s", o.ID, o.Type, numberOrNone(int(o.Owner), ""), o.StateBytes, note))
	for _, f := range o.Fields {
		out.row(f.Name, f.Value)
	}
	if o.Rest != "" {
		out.row("(bytes)", o.Rest)
	}
}

func (c *ctl) trafficCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "traffic",
		Short: "Show the bytes of state by object type, and why states went whole",
		Long: `Traffic counts the states that the relay has sent to players since it started. Their bytes include their own
framing, but not the datagrams' headers. docs/metrics.md says what each reason means.`,
		Example: "  throng ctl traffic",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return askRelay(c, cmd, apiRequest{method: http.MethodGet, path: "/traffic"}, showTraffic)
		},
	}
}

func showTraffic(out textTable, t admin.Traffic) {
	if t.States == 0 {
		out.row("no state has been sent")
		return
	}
	count := func(n float64) string { return fmt.Sprintf("%.0f", n) }
	share := func(part, all float64) string { return fmt.Sprintf("%.1f%%", 100*part/all) }
	out.row("TYPE", "STATES", "BYTES", "SHARE", "EACH")
	for _, of := range append(t.Types, admin.TypeTraffic{Type: "all", States: t.States, Bytes: t.Bytes}) {
		out.row(of.Type, count(of.States), count(of.Bytes), share(of.Bytes, max(t.Bytes, 1)), fmt.Sprintf("%.1f B", of.Bytes/of.States))
	}
	out.row()
	out.row("WENT WHOLE", "STATES", "SHARE")
	whole := 0.0
	for _, w := range t.Whole {
		whole += w.States
		out.row(w.Reason, count(w.States), share(w.States, t.States))
	}
	out.row("all", count(whole), share(whole, t.States))
}
