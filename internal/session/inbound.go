package session

import (
	"math"
	"time"

	"golang.org/x/time/rate"

	"github.com/throng-relay/throng/internal/celllink"
	"github.com/throng-relay/throng/internal/telemetry"
	"github.com/throng-relay/throng/internal/transport"
	"github.com/throng-relay/throng/internal/wire"
)

const (
	// Unreliable inputs may take this part of players.input_backlog, and leave the rest to reliable ones.
	unreliableShare = 8
	// byteBurst is how many seconds of players.input_bytes may arrive at once.
	byteBurst = 4
)

// inbound carries a player's inputs to the cell, within its limits. It is guarded by the connection's lock, but for id,
// uplink and queue, which only the loop changes and so may read without it.
type inbound struct {
	count  int  // inputs forwarded since the last turn
	failed bool // it takes nothing more
	paused bool // the connection holds reliable inputs back
	open   bool // the cell takes this player's inputs
	fault  wire.Reason

	id     wire.PlayerID
	uplink *celllink.Uplink // nil while no cell knows of the player
	queue  *celllink.Queue

	shared           *Shared
	conn             transport.Conn
	messages, volume rate.Limiter
}

func (in *inbound) init(shared *Shared) {
	players := &shared.Players
	// All that a player does during an outage arrives at once when it ends.
	burst := players.InputRate * int(max(players.Timeout.Seconds(), 1))
	in.shared = shared
	in.messages = *rate.NewLimiter(rate.Limit(players.InputRate), burst)
	in.volume = *rate.NewLimiter(rate.Limit(players.InputBytes), byteBurst*max(players.InputBytes, players.MaxMessage))
}

// allowOutage makes room for the inputs of an absence, which arrive at once when it ends.
func (in *inbound) allowOutage(away time.Duration, now time.Time) {
	players := &in.shared.Players
	seconds := (players.Timeout + away).Seconds()
	grow := func(l *rate.Limiter, perSecond int) {
		l.SetBurstAt(now, max(l.Burst(), int(min(float64(perSecond)*seconds, math.MaxInt32))))
	}
	grow(&in.messages, players.InputRate)
	grow(&in.volume, players.InputBytes)
}

func (in *inbound) attach(conn transport.Conn) {
	in.conn = conn
	conn.Pause(in.paused)
}

// close follows the loss of the cell.
func (in *inbound) close() {
	in.uplink, in.open, in.paused = nil, false, false
	in.conn.Pause(false)
}

// fail stops the player's input, and has its next turn end it.
func (in *inbound) fail(reason wire.Reason) {
	if !in.failed {
		in.failed, in.fault = true, reason
	}
}

func (in *inbound) drop(why telemetry.Drop) { in.shared.Monitor.Dropped(why, 1) }

// allow applies the limits on size and rate. What is reliable cannot be dropped, so it ends the player.
func (in *inbound) allow(size int, reliable bool, now time.Time) bool {
	switch {
	case size > in.shared.Players.MaxMessage:
		in.fail(wire.ReasonTooLarge)
	case in.messages.AllowN(now, 1) && in.volume.AllowN(now, size):
		return true
	case reliable:
		in.fail(wire.ReasonRateLimited)
	default:
		in.drop(telemetry.DropInputRate)
	}
	return false
}

// forward queues an input's event for the cell.
func (in *inbound) forward(event []byte, reliable, urgent bool) {
	bound := in.shared.Players.InputBacklog
	if !reliable {
		if in.uplink.Offer(in.queue, event, bound/unreliableShare, urgent) {
			in.count++
		} else {
			in.drop(telemetry.DropInputBacklog)
		}
		return
	}
	taken, pushBack := in.uplink.Forward(in.queue, event, bound, urgent)
	if !taken {
		in.fail(wire.ReasonInputOverflow)
		return
	}
	in.count++
	if pushBack {
		in.paused = true
		in.conn.Pause(true)
	}
}

// resume takes reliable inputs again once the uplink has room.
func (in *inbound) resume() {
	if in.paused && !in.uplink.PushesBack(in.queue) {
		in.paused = false
		in.conn.Pause(false)
	}
}

// notify sends the cell an event about the player, which cannot be refused.
func (in *inbound) notify(event wire.Event) {
	event.Player = in.id
	in.uplink.Send(in.queue, &event)
}

func (in *inbound) takeCount() (inputs int) {
	inputs, in.count = in.count, 0
	return inputs
}
