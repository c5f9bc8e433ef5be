package session

import (
	"bytes"
	"slices"
	"strconv"
	"time"

	"github.com/throng-relay/throng/internal/telemetry"
	"github.com/throng-relay/throng/internal/transport"
	"github.com/throng-relay/throng/internal/wire"
	"github.com/throng-relay/throng/internal/world"
)

const (
	// earlyOverhead is what it costs to keep one early packet, beyond its payload.
	earlyOverhead = 384
	keptScratch   = 1024
)

// plain is the dialect of a game's own packets. It has no records, and its session has one connection.
type plain struct {
	session  *Session
	channels int

	early     []wire.Event // packets from before its Join
	earlySize int
	scratch   []byte
}

func (p *plain) negotiate(uint32)                 {}
func (p *plain) attach()                          { p.channels = p.session.conn.Peer().Channels }
func (p *plain) reset(wire.ResetCause)            {}
func (p *plain) sendRecord(*wire.Record)          {}
func (p *plain) stream() (sent, confirmed uint32) { return 0, 0 }

func (p *plain) introduce() {
	p.session.in.open = true
	for i := range p.early {
		p.forward(&p.early[i])
	}
	p.early, p.earlySize = nil, 0
}

// accept makes it ready at once, so that the very next packet to all includes it.
func (p *plain) accept([]byte) (ready bool) {
	p.session.in.notify(wire.Event{Kind: wire.EventReady})
	return true
}

func (p *plain) code(why *Ending) uint32 {
	if why.HasCode {
		return why.Code
	}
	return why.Reason.Code()
}

func (p *plain) receive(channel uint8, mode transport.Mode, payload []byte, now time.Time) {
	in, reliable := &p.session.in, mode == transport.Reliable
	event := wire.Event{Kind: wire.EventPacket, Channel: channel, Payload: payload}
	switch mode {
	case transport.Unreliable:
		event.Flags = wire.FlagUnreliable
	case transport.Unsequenced:
		event.Flags = wire.FlagUnsequenced
	}
	bound := in.shared.Players.InputBacklog
	switch {
	case !in.allow(len(payload), reliable, now):
	case in.open:
		p.forward(&event)
	case p.earlySize < bound/unreliableShare || reliable && p.earlySize < bound:
		early := event
		early.Payload = bytes.Clone(payload)
		p.early, p.earlySize = append(p.early, early), p.earlySize+earlyOverhead+len(payload)
	case reliable:
		in.fail(wire.ReasonInputOverflow)
	default:
		in.drop(telemetry.DropInputBacklog)
	}
}

func (p *plain) forward(event *wire.Event) {
	in := &p.session.in
	urgent := in.shared.Players.Urgent
	event.Player = in.id
	p.scratch = wire.AppendEvent(p.scratch[:0], event)
	in.forward(p.scratch, event.Flags == 0, len(urgent) > 0 && slices.Contains(urgent, strconv.Itoa(int(event.Channel))))
	if cap(p.scratch) > keptScratch {
		p.scratch = nil
	}
}

func (p *plain) write(t *Turn, update *world.Update, _ bool) {
	s := p.session
	t.writer.Begin(s.shared.Source, s.conn, s.maxPacket)
	if update != nil {
		t.writer.Plain(update, p.channels)
	}
	s.conn.Flush(&t.scratch, t.Now)
}

// settle holds states back behind anything unsent, since they share its channel.
func (p *plain) settle(status transport.Status) {
	s := p.session
	s.link.MaxRecord, s.link.Blocked = s.shared.Source.Format.MaxPlainState(status.MaxPacket), status.Unsent > 0
}
