package engine

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/rs/zerolog"

	"github.com/throng-relay/throng/internal/logging"
	"github.com/throng-relay/throng/internal/metrics"
	"github.com/throng-relay/throng/internal/wire"
)

// logs has an allowance for each kind of line that a peer can cause.
type logs struct {
	zerolog.Logger
	hints, refusals, leaves, panics, cells, warnings, ports, portals zerolog.Logger
}

func newLogs(log zerolog.Logger) logs {
	limited := func() zerolog.Logger { return logging.Limited(log) }
	return logs{log, limited(), limited(), limited(), limited(), limited(), limited(), limited(), limited()}
}

// A drop is a reason for which something was thrown away.
type drop uint8

const (
	dropGarbage      drop = iota // a datagram that is not ENet, or not in our dialect
	dropUnknownPeer              // a datagram of no connection
	dropMalformed                // a datagram that its connection refused
	dropLobbyFull                // a proven connection, when too many have not yet joined
	dropInputRate                // an unreliable input past the rate limit
	dropInputBacklog             // an unreliable input while the cell is behind
	dropInputNoCell              // an input meant for a cell that is gone, or has not accepted the player
	dropCongested                // an unreliable call behind a player's reliable backlog
	dropSendFailed               // a datagram that the kernel would not take
	dropReport                   // a report or warning while the cell is behind
	dropCellMessage              // a message of the cell's that made no sense
	dropCount
)

func (d drop) String() string {
	return [dropCount]string{
		"garbage", "unknown_peer", "malformed", "lobby_full", "input_rate", "input_backlog",
		"input_no_cell", "call_congested", "send_failed", "report_backlog", "cell_message",
	}[d]
}

type counters struct {
	*metrics.Set
	drops [dropCount]prometheus.Counter
}

func newCounters(set *metrics.Set) *counters {
	c := &counters{Set: set}
	for d := range dropCount {
		c.drops[d] = set.Drop(d.String())
	}
	// A series that starts at zero shows its first event in a rate.
	for _, reason := range []wire.Reason{wire.ReasonLeft, wire.ReasonTimeout, wire.ReasonTooSlow} {
		set.Leave(reason.String())
	}
	set.Refusal(wire.ReasonFull.String())
	set.CellRefusal(wire.ReasonWrongSecret.String())
	return c
}

// A tally gathers one lane's counts, so that lanes do not contend for the shared counters.
type tally struct {
	states, stateBytes, calls, enters int
	sentBytes, sentDatagrams, resends int
	received                          traffic
}

// traffic is what came from one connection since its player's last turn.
type traffic struct{ bytes, datagrams, inputs int }

func (t *traffic) take(from *traffic) {
	t.bytes, t.datagrams, t.inputs = t.bytes+from.bytes, t.datagrams+from.datagrams, t.inputs+from.inputs
	*from = traffic{}
}

func (c *counters) publish(t *tally) {
	c.States.Add(float64(t.states))
	c.StateBytes.Add(float64(t.stateBytes))
	c.Calls.Add(float64(t.calls))
	c.Enters.Add(float64(t.enters))
	c.SentBytes.Add(float64(t.sentBytes))
	c.SentDatagrams.Add(float64(t.sentDatagrams))
	c.Resends.Add(float64(t.resends))
	c.ReceivedBytes.Add(float64(t.received.bytes))
	c.ReceivedDatagrams.Add(float64(t.received.datagrams))
	c.Inputs.Add(float64(t.received.inputs))
	*t = tally{}
}

func (e *Engine) publishGauges() {
	status := e.status()
	c := e.count
	c.Players.Set(float64(status.Players))
	c.PlayersOnOwnPort.Set(float64(status.OnOwnPort))
	c.Queued.Set(float64(status.Queued))
	c.Objects.Set(float64(status.Objects))
	c.Radius.Set(status.Radius)
	c.Sendrate.Set(status.Sendrate)
	c.MaxVisible.Set(float64(status.MaxVisible))
	c.Budget.Set(float64(status.Budget))
	c.GovernorLevel.Set(float64(status.GovernorLevel))
	if status.CellAttached {
		c.CellAttached.Set(1)
	} else {
		c.CellAttached.Set(0)
	}
}
