package session

import (
	"time"

	"github.com/throng-relay/throng/internal/celllink"
	"github.com/throng-relay/throng/internal/frames"
	"github.com/throng-relay/throng/internal/transport"
	"github.com/throng-relay/throng/internal/wire"
	"github.com/throng-relay/throng/internal/world"
)

// native is the dialect of Throng's own packets. This is its way out; requests.go has the way in.
type native struct {
	session *Session
	shares  uint32 // the capabilities that both ends have
	told    frames.Stream
	log     resumeLog
	clock   timekeeper

	commands      *commands // nil before the cell's Control
	commandStream uint8     // counts the cells that have taken commands

	requests   requests
	toldCount  uint32 // Stream packets from the player that it has been told we have
	wantsWorld func(*celllink.Uplink)
}

// Send implements frames.Sink.
func (n *native) Send(channel uint8, mode transport.Mode, packet []byte) {
	if mode == transport.Reliable {
		n.log.add(packet)
	}
	n.session.conn.Send(channel, mode, packet)
}

func (n *native) negotiate(capabilities uint32) {
	n.shares = capabilities & wire.PlayerCapabilities
	n.told.TakesDeltas = n.shares&wire.PlayerDeltas != 0
	n.told.TakesTime = n.shares&wire.PlayerTime != 0
}

func (n *native) attach() {
	s := n.session
	n.clock.owed = true
	s.conn.Send(0, transport.Reliable, wire.AppendAttached(nil, wire.Attached{Capabilities: wire.PlayerCapabilities, From: n.log.first(), Received: n.requests.received}))
	for packet := range n.log.all() {
		s.conn.Send(0, transport.Reliable, packet)
	}
}

func (n *native) introduce() { n.commands = nil }

func (n *native) accept(data []byte) (ready bool) {
	s := n.session
	s.in.open, n.requests.namesTold, n.requests.ready = true, 0, false
	n.clock.owed = true
	players := &s.shared.Players
	n.sendRecord(&wire.Record{Kind: wire.RecordWelcome, Player: s.in.id, TimeoutMS: uint32(players.Timeout.Milliseconds()), MaxInput: uint32(players.MaxMessage), Data: data})
	return false
}

func (n *native) reset(cause wire.ResetCause) {
	n.told.Reset()
	if cause == wire.ResetCellLost {
		n.requests.stale, n.requests.epoch = true, n.told.Epoch
	}
	n.sendRecord(&wire.Record{Kind: wire.RecordReset, Epoch: n.told.Epoch, Cause: cause})
}

func (n *native) sendRecord(record *wire.Record) {
	n.Send(0, transport.Reliable, frames.RecordPacket(n.session.shared.Source.World.Tick(), record))
}

func (n *native) code(why *Ending) uint32 { return why.Reason.Code() }

func (n *native) write(t *Turn, update *world.Update, review bool) {
	s, w := n.session, &t.writer
	w.Begin(s.shared.Source, n, s.maxPacket)
	if review {
		n.log.trim()
		n.confirm(w)
	}
	s.answerBy = time.Time{}
	beacon := n.beaconDue(t.Now)
	if update != nil {
		w.NativeItems(&n.told, s.viewer, update.Items, s.link.Congested)
	} else if beacon { // the interval may be news
		w.NativeItems(&n.told, s.viewer, nil, false)
	}
	w.EndPacket()
	if n.commands != nil && n.commands.due {
		n.writeApplied(t)
	}
	s.conn.Flush(&t.scratch, t.Now)
	if update != nil {
		w.NativeStates(&n.told, s.viewer, update.States, s.conn, &t.scratch)
		s.link.Saving = n.told.Saving()
	}
	if beacon && (update == nil || len(update.States) == 0) {
		n.sendBeacon(t)
	}
	if n.clock.pinged {
		n.sendPong(t)
	}
}

func (n *native) confirm(w *frames.Writer) {
	if n.toldCount != n.requests.received {
		n.toldCount = n.requests.received
		w.Record(wire.Record{Kind: wire.RecordConfirm, Received: n.toldCount})
	}
}

// settle may keep a few packets too many, since the connection also counts reliable ones that are not of the stream.
func (n *native) settle(status transport.Status) {
	n.session.link.MaxRecord = n.told.MaxState(status.MaxPacket)
	if status.End == transport.Open { // or else it has not taken all that was sent
		n.log.keep(status.Unconfirmed)
	}
}

func (n *native) stream() (sent, confirmed uint32) { return n.log.sent, n.log.first() }
