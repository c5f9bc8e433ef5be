package engine

import (
	"bytes"
	"testing"
	"time"

	"github.com/throng-relay/throng/internal/enet"
	"github.com/throng-relay/throng/internal/wire"
)

// FuzzSession sends packets, split at each separator, from a player and from a connection that has
// not said Hello. Whatever becomes of those two, a bystander and the cell carry on.
func FuzzSession(f *testing.F) {
	const separator = "\xff\xfe"
	input := wire.Request{Kind: wire.RequestInput, Payload: []byte("x")}
	for _, packets := range [][][]byte{
		{requests(wire.PacketStream, input), requests(wire.PacketLoose, input, input)},
		{requests(wire.PacketStream, wire.Request{Kind: wire.RequestResync}, wire.Request{Kind: wire.RequestEpoch, Epoch: 1})},
		{wire.AppendHello(nil, &wire.Hello{Attempt: 1, Data: []byte("ann")}), requests(wire.PacketStream, wire.Request{Kind: wire.RequestReady})},
		{wire.AppendHello(nil, &wire.Hello{Purpose: wire.PurposeRedirect, Ticket: make([]byte, 16)}), {}},
	} {
		f.Add(bytes.Join(packets, []byte(separator)), false)
	}
	f.Add([]byte("a game's own packet"), true)
	f.Fuzz(func(t *testing.T, data []byte, plain bool) {
		onStage(t, plain, func(s *stage) {
			s.attach()
			s.seat(2)
			s.endTick(ops(wire.Op{Kind: wire.OpSpawn, Object: 1}))
			stranger := s.connect()
			for _, packet := range bytes.SplitN(data, []byte(separator), 16) {
				s.send(0, enet.Reliable, packet)
				s.send(stranger, enet.Reliable, packet)
				s.endTick(nil)
			}
			s.endTick(nil)
			s.endTick(nil)
			status := s.e.Status()
			if status.Tick != uint32(s.tick) || status.Players == 0 || status.Objects != 1 {
				t.Errorf("after tick %d the relay has %+v", s.tick, status)
			}
		})
	})
}

// FuzzCellLink writes a stream in place of a cell's handshake, and then in place of its ticks.
// Afterwards the relay still takes a new cell.
func FuzzCellLink(f *testing.F) {
	text, end := []byte("+x"), func(tick wire.Tick) wire.Op { return wire.Op{Kind: wire.OpEndTick, Tick: 100 + tick} }
	spawn := wire.Op{Kind: wire.OpSpawn, Object: 1, Owner: 1, Data: text, Leave: text, State: text}
	f.Add(cellHandshake(), false)
	for _, op := range []wire.Op{
		{Kind: wire.OpState, Object: 1, At: wire.Position{X: 1000}}, {Kind: wire.OpDestroy, Object: 1},
		{Kind: wire.OpKick, Player: 1}, {Kind: wire.OpRefuse, Player: 2}, {Kind: wire.OpAccept, Player: 1}, {Kind: wire.OpResync, Player: 1},
		{Kind: wire.OpOwner, Object: 1, Owner: 2}, {Kind: wire.OpOwnerState, Object: 1, State: text},
		{Kind: wire.OpCall, Object: 1, Payload: text}, {Kind: wire.OpUnbuffer, Object: 1}, {Kind: wire.OpSend, Object: 1, Payload: text},
		{Kind: wire.OpFocus, Player: 1, Focus: wire.FocusObject, Object: 1}, {Kind: wire.OpTune, Player: 1, Value: 5}, {Kind: wire.OpTune, Value: 5},
		{Kind: wire.OpPlayerRoom, Player: 1, Room: 1}, {Kind: wire.OpObjectRoom, Object: 1, Room: 1},
		{Kind: wire.OpMember, Player: 2, Group: 1, On: true}, {Kind: wire.OpShare, Object: 1, Group: 1, On: true},
		{Kind: wire.OpHide, Object: 1, Player: 2, On: true}, {Kind: wire.OpImportance, Object: 1, Value: 2},
		{Kind: wire.OpSubscribe, Views: true, DensityMS: 100}, {Kind: wire.OpFormat, Concatenate: true, Data: text},
		{Kind: wire.OpTransfer, Player: 1, Text: text}, {Kind: wire.OpZoneCall, Zone: text, Text: text},
	} {
		stream := ops(wire.Op{Kind: wire.OpName, Text: text}, spawn, end(0), op, end(1), wire.Op{Kind: wire.OpState, Object: 1, State: text}, end(2))
		f.Add(stream, op.Kind == wire.OpSend || op.Kind == wire.OpFormat)
	}
	f.Fuzz(func(t *testing.T, stream []byte, plain bool) {
		onStage(t, plain, func(s *stage) {
			s.dial()
			s.write(stream)
			s.hangUp()
			s.attach()
			s.seat(2)
			for len(stream) > 0 { // a message at a time, so that ticks do not merge
				body, rest, err := wire.NextMessage(stream)
				if body == nil || err != nil {
					rest = nil
				}
				s.write(stream[:len(stream)-len(rest)])
				if stream = rest; len(body) > 0 && wire.OpKind(body[0]) == wire.OpEndTick {
					s.exchange()
					time.Sleep(testTick)
				}
			}
			time.Sleep(300 * time.Millisecond)
			s.hangUp()
			s.attach()
			s.endTick(ops(spawn))
			if status := s.e.Status(); status.Tick != uint32(s.tick) || status.Objects != 1 {
				t.Errorf("after the next cell's tick %d the relay has %+v", s.tick, status)
			}
		})
	})
}

func (s *stage) hangUp() {
	_ = s.cell.Close() // the relay may have been first
	time.Sleep(testTick)
}
