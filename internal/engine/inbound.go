package engine

import (
	"bytes"
	"slices"
	"strconv"
	"time"

	"golang.org/x/time/rate"

	"github.com/throng-relay/throng/internal/enet"
	"github.com/throng-relay/throng/internal/memory"
	"github.com/throng-relay/throng/internal/wire"
)

const (
	// Unreliable inputs may take this part of players.input_backlog, and leave the rest to reliable ones.
	unreliableShare = 8
	// byteBurst is how many seconds of players.input_bytes may arrive at once.
	byteBurst   = 4
	resyncEvery = time.Second
	// earlyOverhead is what it costs to keep one early packet, beyond its payload.
	earlyOverhead = 384
)

// An inbound is the half of a session that carries a player's packets to the cell. It is guarded by
// the lock of the connection that the session is on.
type inbound struct {
	player *player
	id     wire.PlayerID
	uplink *uplink // nil while the cell takes nothing from this player
	queue  *queue

	messages, volume rate.Limiter

	received  uint32 // Stream packets
	names     []inputName
	namesTold int // to this cell
	stale     bool
	epoch     uint8 // that ends being stale
	ready     bool
	resyncAt  time.Time

	early     []wire.Event // a plain player's packets from before its Join
	earlySize int
	scratch   []byte // for a plain player's packets
}

type inputName struct {
	text   string
	urgent bool
}

func newInbound(e *Engine) *inbound {
	players := e.fixed.Players
	// All that a player does during an outage arrives at once when it ends.
	burst := players.InputRate * int(max(players.Timeout.Seconds(), 1))
	return &inbound{
		messages: *rate.NewLimiter(rate.Limit(players.InputRate), burst),
		volume:   *rate.NewLimiter(rate.Limit(players.InputBytes), byteBurst*max(players.InputBytes, players.MaxMessage)),
	}
}

func (in *inbound) nativePacket(c *conn, packet []byte) {
	if len(packet) == 0 || packet[0] != wire.PacketStream && packet[0] != wire.PacketLoose {
		c.fail(wire.ReasonProtocolError)
		return
	}
	reliable := packet[0] == wire.PacketStream
	if reliable {
		in.received++
	}
	memory.Prefetch(in.queue)
	memory.PrefetchSlice(in.names)
	var request wire.Request
	for rest := packet[1:]; len(rest) > 0 && !c.doomed; {
		var err error
		switch rest, err = wire.ParseRequest(rest, &request); {
		case err != nil:
			c.fail(wire.ReasonFromError(err))
		case !reliable && request.Kind != wire.RequestInput:
			c.fail(wire.ReasonProtocolError)
		case in.allow(c, len(request.Payload), reliable):
			in.request(c, &request, reliable)
		}
	}
}

// allow applies the limits on size and rate. What is reliable cannot be dropped, so it ends the player.
func (in *inbound) allow(c *conn, size int, reliable bool) bool {
	switch {
	case size > c.e.fixed.Players.MaxMessage:
		c.fail(wire.ReasonTooLarge)
	case in.messages.AllowN(c.heardAt, 1) && in.volume.AllowN(c.heardAt, size):
		return true
	case reliable:
		c.fail(wire.ReasonRateLimited)
	default:
		c.e.count.drops[dropInputRate].Inc()
	}
	return false
}

func (in *inbound) request(c *conn, r *wire.Request, reliable bool) {
	switch open := in.uplink != nil && !in.stale; r.Kind {
	case wire.RequestName:
		if int(r.Name) != len(in.names) {
			c.fail(wire.ReasonProtocolError)
			return
		}
		in.names = append(in.names, inputName{string(r.Text), slices.Contains(c.e.fixed.Players.Urgent, string(r.Text))})
	case wire.RequestEpoch:
		in.stale = in.stale && r.Epoch != in.epoch
	case wire.RequestInput:
		if int(r.Name) >= len(in.names) {
			c.fail(wire.ReasonProtocolError)
		} else if open {
			in.input(c, r, reliable)
		} else {
			c.e.count.drops[dropInputNoCell].Inc()
		}
	case wire.RequestReady:
		if open && !in.ready {
			in.ready = true
			in.askForWorld(c.e) // first, so that the loop knows before the cell can answer
			in.uplink.tell(in.queue, &wire.Event{Kind: wire.EventReady, Player: in.id})
		}
	case wire.RequestResync:
		if open && in.ready && !c.heardAt.Before(in.resyncAt) {
			in.resyncAt = c.heardAt.Add(resyncEvery)
			in.askForWorld(c.e)
		}
	}
}

func (in *inbound) askForWorld(e *Engine) {
	p, asked := in.player, in.uplink
	e.mailbox.post(func() {
		if e.cell != nil && e.cell.uplink == asked {
			e.startWorld(p)
		}
	})
}

func (in *inbound) input(c *conn, r *wire.Request, reliable bool) {
	for ; in.namesTold <= int(r.Name); in.namesTold++ {
		in.uplink.tell(in.queue, &wire.Event{Kind: wire.EventName, Player: in.id, Name: uint32(in.namesTold), Text: []byte(in.names[in.namesTold].text)})
	}
	var small [256]byte
	in.forward(c, wire.AppendInput(small[:0], in.id, r.Name, reliable, r.Tick, r.Payload), reliable, in.names[r.Name].urgent)
}

func (in *inbound) forward(c *conn, event []byte, reliable, urgent bool) {
	bound := c.e.fixed.Players.InputBacklog
	if !reliable {
		bound /= unreliableShare
	}
	switch {
	case in.uplink.offer(in.queue, event, bound, urgent):
		c.received.inputs++
	case reliable:
		c.fail(wire.ReasonInputOverflow)
	default:
		c.e.count.drops[dropInputBacklog].Inc()
	}
}

func (in *inbound) plainPacket(c *conn, channel uint8, mode enet.Mode, payload []byte) {
	event := wire.Event{Kind: wire.EventPacket, Channel: channel, Payload: payload}
	switch mode {
	case enet.Unreliable:
		event.Flags = wire.FlagUnreliable
	case enet.Unsequenced:
		event.Flags = wire.FlagUnsequenced
	}
	switch reliable := mode == enet.Reliable; {
	case !in.allow(c, len(payload), reliable):
	case in.uplink != nil:
		in.forwardPlain(c, &event)
	case in.earlySize < c.e.fixed.Players.InputBacklog/unreliableShare || reliable && in.earlySize < c.e.fixed.Players.InputBacklog:
		early := event
		early.Payload = bytes.Clone(payload)
		in.early, in.earlySize = append(in.early, early), in.earlySize+earlyOverhead+len(payload)
	case reliable:
		c.fail(wire.ReasonInputOverflow)
	default:
		c.e.count.drops[dropInputBacklog].Inc()
	}
}

func (in *inbound) forwardPlain(c *conn, event *wire.Event) {
	urgent := c.e.fixed.Players.Urgent
	event.Player = in.id
	in.scratch = wire.AppendEvent(in.scratch[:0], event)
	in.forward(c, in.scratch, event.Flags == 0, len(urgent) > 0 && slices.Contains(urgent, strconv.Itoa(int(event.Channel))))
	if cap(in.scratch) > 1024 {
		in.scratch = nil
	}
}

// open lets the player's packets through to a cell that has been told of it.
func (in *inbound) open(c *conn, to *uplink) {
	in.uplink, in.namesTold, in.ready = to, 0, false
	for i := range in.early {
		in.forwardPlain(c, &in.early[i])
	}
	in.early, in.earlySize = nil, 0
}
