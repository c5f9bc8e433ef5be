package engine

import (
	"github.com/throng-relay/throng/internal/enet"
	"github.com/throng-relay/throng/internal/frames"
	"github.com/throng-relay/throng/internal/wire"
	"github.com/throng-relay/throng/internal/world"
)

// The last step for a native player: items become records, and states fill the rest of the datagrams.
// All but say run in the player's turn, under its connection's lock.

// headerSize is the most that a packet's kind and tick take.
const headerSize = 1 + wire.MaxVar

// stateHeadroom is the most that a packet adds to one state.
const stateHeadroom = headerSize + frames.MaxOverhead

type toldSettings struct {
	radius, sendrate float32
	tickUS           uint32
}

func (p *player) composeNative(l *lane) {
	limits := p.viewer.Limits()
	if now := (toldSettings{limits.Radius, limits.Sendrate, p.e.cellState.toldTickUS}); now != p.told {
		p.told = now
		p.tell(l, wire.Record{Kind: wire.RecordSettings, Radius: now.radius, Sendrate: now.sendrate, TickUS: now.tickUS})
	}
	for _, item := range l.update.Items {
		if item.Kind == world.Deliver {
			p.tellCall(l, item)
		} else {
			p.tellOfObject(l, item)
		}
	}
	p.endPacket(l)
	p.conn.peer.Flush(&l.batch, l.now)
	p.packStates(l)
}

func (p *player) tellOfObject(l *lane, item world.Item) {
	w, o, r := p.e.world, item.Object, &l.record
	r.Slot, r.Owner = o.Slot, o.Owner
	switch item.Kind {
	case world.Spawn:
		r.Kind, r.Object, r.Type, r.Scope, r.Data = wire.RecordSpawn, o.ID, o.Type, o.Scope, o.Data
	case world.Enter:
		r.Kind, r.State = wire.RecordEnter, w.State(o.Slot)
		l.tally.enters++
	case world.Leave:
		r.Kind = wire.RecordLeave
	case world.Remove, world.Destroy:
		r.Kind, r.Destroyed = wire.RecordRemove, item.Kind == world.Destroy
	case world.FinalState:
		r.Kind, r.Age, r.State = wire.RecordState, uint32(w.Tick()-o.Changed), w.State(o.Slot)
		l.tally.states++
		l.tally.stateBytes += len(r.State)
	case world.NewOwner:
		r.Kind = wire.RecordOwner
	case world.OwnerState:
		r.Kind, r.State = wire.RecordOwnerState, o.OwnerState
	}
	p.appendRecord(l, wire.PacketStream)
}

func (p *player) tellCall(l *lane, item world.Item) {
	call, kind := item.Call, uint8(wire.PacketStream)
	if call.Unreliable && !item.InView {
		if kind = wire.PacketLoose; p.link.Congested {
			p.e.count.drops[dropCongested].Inc()
			return
		}
	}
	if missing := int(call.Name) + 1 - len(p.names); missing > 0 {
		p.names = append(p.names, make([]bool, missing)...)
	}
	if !p.names[call.Name] {
		p.names[call.Name] = true
		p.tell(l, wire.Record{Kind: wire.RecordName, Name: call.Name, Text: []byte(p.e.world.Name(call.Name))})
	}
	r := &l.record
	r.Kind, r.Name, r.Object, r.Payload = wire.RecordCall, call.Name, call.Object, call.Payload
	p.appendRecord(l, kind)
	l.tally.calls++
}

func (p *player) tell(l *lane, record wire.Record) {
	l.record = record
	p.appendRecord(l, wire.PacketStream)
}

// appendRecord adds the lane's record to its open packet. Packets end before they would need
// fragments, so that one lost datagram costs one unreliable packet.
func (p *player) appendRecord(l *lane, kind uint8) {
	if len(l.packet) > 0 && l.packet[0] != kind {
		p.endPacket(l)
	}
	before := len(l.packet)
	if before == 0 {
		l.packet = wire.AppendHeader(l.packet, kind, p.e.world.Tick())
	}
	l.packet = wire.AppendRecord(l.packet, &l.record)
	if before > 0 && len(l.packet) > p.link.MaxRecord+stateHeadroom {
		record := l.packet[before:]
		l.packet = l.packet[:before]
		p.endPacket(l)
		l.packet = append(wire.AppendHeader(l.packet, kind, p.e.world.Tick()), record...)
	}
}

func (p *player) endPacket(l *lane) {
	if len(l.packet) == 0 {
		return
	}
	mode := enet.Unreliable
	if l.packet[0] == wire.PacketStream {
		mode = enet.Reliable
		p.sent++
	}
	_ = p.conn.peer.Send(0, mode, l.packet) // it fails only on a closed connection, which ends the session
	l.packet = l.packet[:0]
}

// packStates writes the states straight into the datagrams, each of which can be read alone.
func (p *player) packStates(l *lane) {
	w, peer, slots := p.e.world, p.conn.peer, l.update.States
	l.tally.states += len(slots)
	l.packer.Begin(p.e.frames, slots)
	for next := 0; next < len(slots); {
		room := peer.BeginUnsequenced(&l.batch, 0, headerSize+p.e.frames.Size(slots[next]))
		header := len(wire.AppendHeader(room[:0], wire.PacketStates+p.epoch, w.Tick()))
		used, packed := l.packer.Pack(room[header:], next)
		peer.EndUnsequenced(&l.batch, header+used)
		l.tally.stateBytes += used
		next += packed
	}
}

// say queues a record for a native player, between rounds, and has it sent soon.
func (e *Engine) say(p *player, record *wire.Record) {
	if e.plain {
		return
	}
	l := &e.roster.lobbyLane
	p.conn.locked(func() {
		p.tell(l, *record)
		p.endPacket(l)
	})
	e.mail(p)
}

func (e *Engine) mail(p *player) {
	if !p.hasMail {
		p.hasMail = true
		e.roster.mailed = append(e.roster.mailed, p)
	}
}

// reset has a player forget its world.
func (e *Engine) reset(p *player, cause wire.ResetCause) {
	p.epoch, p.names, p.told = (p.epoch+1)%wire.Epochs, nil, toldSettings{}
	e.say(p, &wire.Record{Kind: wire.RecordReset, Epoch: p.epoch, Cause: cause})
}
