package engine

import (
	"context"
	"net"

	"github.com/throng-relay/throng/internal/celllink"
	"github.com/throng-relay/throng/internal/portal"
	"github.com/throng-relay/throng/internal/replica"
	"github.com/throng-relay/throng/internal/roster"
	"github.com/throng-relay/throng/internal/wire"
)

// A Cluster is the other relays.
type Cluster interface {
	replica.Cluster
	roster.Cluster
}

// AddEdge returns the ops that build the world as it is. Before any further Publish it calls begin, on the loop, with
// the new edge. It waits for the rounds over which a large world is captured.
func (e *Engine) AddEdge(begin func(*celllink.Edge)) ([]byte, error) {
	var snapshot *replica.Snapshot
	err := celllink.ErrNoCell
	e.mailbox.Query(func() {
		cell := e.loop.cell
		if cell.Link == nil {
			return
		}
		edge := celllink.NewEdge(cell.Link.Uplink, e.loop.roster.WatchEdge())
		snapshot, err = cell.AddEdge(edge)
		if err == nil {
			begin(edge)
		}
	})
	if err != nil {
		return nil, err
	}
	return snapshot.Ops(e.mailbox.Closed())
}

// LendIDs sets aside, at the origin, player ids for an edge, and returns the first.
func (e *Engine) LendIDs(count int) (first wire.PlayerID) {
	e.mailbox.Ask(func() { first = e.loop.roster.Desk.IDs.Lend(count) })
	return first
}

// UseIDs has an edge number its next players from a block that the origin has lent.
func (e *Engine) UseIDs(first wire.PlayerID, count int) {
	e.mailbox.Ask(func() { e.loop.roster.Desk.IDs.Use(first, count) })
}

// IDsLeft returns how many ids an edge has left.
func (e *Engine) IDsLeft() int { return e.loop.roster.Desk.IDs.Left() }

// Follow makes a stream, which needs no handshake, an edge's cell. It returns when that has ended.
func (e *Engine) Follow(stream net.Conn) { e.cells.Follow(stream) }

// Abandon ends every player that the cell has been told of.
func (e *Engine) Abandon(reason wire.Reason) {
	e.mailbox.Ask(func() { e.loop.roster.EndKnown(reason) })
}

// DeliverZoneCall passes another zone's call to the cell.
func (e *Engine) DeliverZoneCall(zone, name string, payload []byte) error {
	return e.cells.DeliverZoneCall(zone, name, payload)
}

// Warn tells the cell that something which it asked for has failed.
func (e *Engine) Warn(err error) { e.mailbox.Ask(func() { e.loop.cell.Warn(err) }) }

// AnswerPortal is the portal.Handler for players that come from other relays.
func (e *Engine) AnswerPortal(ctx context.Context, request portal.Request) portal.Reply {
	return e.portals.Answer(ctx, request)
}

// PortalAddr returns where other relays can reach this one directly, or "".
func (e *Engine) PortalAddr() string { return e.portals.Addr() }

// PublicAddr returns where players from other relays are sent. The host may be empty.
func (e *Engine) PublicAddr() (host string, port uint16) { return e.portals.PublicAddr() }
