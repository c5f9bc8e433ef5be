// Package telemetry is what the parts of a relay log and count with.
package telemetry

import (
	"net/netip"
	"runtime/debug"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/rs/zerolog"

	"github.com/throng-relay/throng/internal/logging"
	"github.com/throng-relay/throng/internal/metrics"
	"github.com/throng-relay/throng/internal/transport"
	"github.com/throng-relay/throng/internal/wire"
)

// A Monitor is safe for concurrent use.
type Monitor struct {
	*metrics.Set
	Log        Logs
	Departures Departures

	drops [dropCount]prometheus.Counter
}

// Logs has an allowance for each kind of line that a peer can cause.
type Logs struct {
	zerolog.Logger
	Hints, Refusals, Leaves, Panics, Cells, Warnings, Ports, Portals zerolog.Logger
}

// A Drop is a reason for which something was thrown away.
type Drop uint8

// The drops.
const (
	DropGarbage          Drop = iota // a datagram that is not ENet, or not in our dialect
	DropUnknownPeer                  // a datagram of no connection
	DropMalformed                    // a datagram that its connection refused
	DropLobbyFull                    // a proved connection or its datagram, when too many have not yet joined
	DropInputRate                    // an unreliable input past the rate limit
	DropInputBacklog                 // an unreliable input while the cell is behind
	DropInputNoCell                  // an input meant for a cell that is gone, or has not accepted the player
	DropCongested                    // an unreliable call behind a player's reliable backlog
	DropSendFailed                   // a datagram that the kernel would not take
	DropReport                       // a report or warning while the cell is behind
	DropCellMessage                  // a message of the cell's that made no sense
	DropStaleHello                   // a Hello that has waited for longer than its player does
	DropBadSeal                      // a sealed datagram that was changed or cut
	DropReplayed                     // a sealed datagram that has come before
	DropWrongKey                     // a handshake for a key that the relay does not have
	DropHandshakeBacklog             // a handshake that found no room in the queue, or waited too long there
	DropInputOrder                   // unreliable inputs that came after later ones, or before their name
	dropCount
)

func (d Drop) String() string {
	return [dropCount]string{
		"garbage", "unknown_peer", "malformed", "lobby_full", "input_rate", "input_backlog",
		"input_no_cell", "call_congested", "send_failed", "report_backlog", "cell_message", "stale_hello",
		"bad_seal", "replayed", "wrong_key", "handshake_backlog", "input_order",
	}[d]
}

// New returns a Monitor. A nil set stands for one that nobody reads.
func New(log zerolog.Logger, set *metrics.Set) *Monitor {
	if set == nil {
		set = metrics.New()
	}
	limited := func() zerolog.Logger { return logging.Limited(log) }
	m := &Monitor{Set: set, Log: Logs{log, limited(), limited(), limited(), limited(), limited(), limited(), limited(), limited()}}
	for d := range dropCount {
		m.drops[d] = set.Drop(d.String())
	}
	// A series that starts at zero shows its first event in a rate.
	for _, reason := range []wire.Reason{wire.ReasonLeft, wire.ReasonTimeout, wire.ReasonTooSlow} {
		set.Leave(reason.String())
	}
	set.WholeStates("no_baseline")
	set.Refusal(wire.ReasonFull.String())
	set.CellRefusal(wire.ReasonWrongSecret.String())
	return m
}

// Dropped counts n things that were thrown away.
func (m *Monitor) Dropped(d Drop, n int) {
	if n > 0 {
		m.drops[d].Add(float64(n))
	}
}

// Carried counts a lane's traffic, and empties it.
func (m *Monitor) Carried(t *transport.Traffic) {
	m.SentBytes.Add(float64(t.SentBytes))
	m.SentDatagrams.Add(float64(t.SentDatagrams))
	m.ReceivedBytes.Add(float64(t.ReceivedBytes))
	m.ReceivedDatagrams.Add(float64(t.ReceivedDatagrams))
	*t = transport.Traffic{}
}

// Recovered reports a panic. It must be called from the deferred function, for the stack's sake.
func (m *Monitor) Recovered(cause any, remote netip.AddrPort) {
	m.Panics.Inc()
	m.Log.Panics.Error().Interface("panic", cause).Stringer("address", remote).Bytes("stack", debug.Stack()).
		Msg("panic while serving a player; only that player is ended")
}
