package cell

import (
	"errors"
	"math"
	"testing"

	"github.com/throng-relay/throng/internal/wire"
)

func spawnAll(r *relay, count ObjectID) {
	for id := range count {
		r.ok(r.link.Spawn(Object{ID: id + 1}))
	}
}

func (r *relay) refused(err, kind error) {
	r.t.Helper()
	if !errors.Is(err, kind) {
		r.t.Errorf("got %v, want %v", err, kind)
	}
}

func TestInterestGoesToEachNewRelay(t *testing.T) {
	withRelay(t, "", func(r *relay, l *Link) {
		spawnAll(r, 6)
		r.ok(l.SetSize(2, 60), l.SetRange(2, 1000), l.SetPrivate(3, 7, true), l.SetPrivate(1, 0, true), l.SetPrivate(1, 0, false))
		r.ok(l.Attach(1, 2), l.Attach(3, 1), l.Attach(4, 5), l.Attach(5, 2), l.Attach(6, 2))
		r.ok(l.Destroy(5), l.SetObjectRoom(2, 9), l.SetObjectRoom(6, 8))
		l.EndTick()
		r.capabilities = wire.CellInterest
		r.attach()
		spawn := func(id ObjectID, room RoomID) wire.Op { return wire.Op{Kind: wire.OpSpawn, Object: id, Room: room} }
		r.expectTick(1,
			spawn(1, 9), spawn(2, 9), wire.Op{Kind: wire.OpSize, Object: 2, Value: 60}, wire.Op{Kind: wire.OpRange, Object: 2, Value: 1000},
			spawn(3, 9), wire.Op{Kind: wire.OpPrivate, Object: 3, Group: 7, On: true}, spawn(4, 0), spawn(6, 8),
			wire.Op{Kind: wire.OpAttach, Object: 1, Parent: 2}, wire.Op{Kind: wire.OpAttach, Object: 3, Parent: 1})

		r.send(wire.Event{Kind: wire.EventJoin, Player: 1})
		r.poll()
		r.ok(l.SetFocus(1, 0, 2), l.SetFocus(1, 7, 3), l.SetFocusAt(1, 1, Position{X: 5}), l.SetFocus(1, 7, 0), l.Attach(1, 0))
		r.refused(l.SetFocus(1, 8, 2), ErrInvalid)
		r.refused(l.SetFocus(1, 1, 5), ErrUnknownObject)
		r.refused(l.SetFocusAt(2, 1, Position{}), ErrUnknownPlayer)
		l.EndTick()
		r.expectTick(2,
			wire.Op{Kind: wire.OpFocus, Player: 1, Focus: wire.FocusObject, Object: 2},
			wire.Op{Kind: wire.OpNthFocus, Player: 1, Nth: 7, Focus: wire.FocusObject, Object: 3},
			wire.Op{Kind: wire.OpNthFocus, Player: 1, Nth: 1, Focus: wire.FocusPoint, At: Position{X: 5}},
			wire.Op{Kind: wire.OpNthFocus, Player: 1, Nth: 7}, wire.Op{Kind: wire.OpAttach, Object: 1})
	})
}

func TestAnOldRelayIsNotSentPrivateObjects(t *testing.T) {
	withRelay(t, "", func(r *relay, l *Link) {
		spawnAll(r, 3)
		r.ok(l.SetPrivate(1, 0, true), l.CallTo(ToAll(0), "secret", 1, nil, Buffered), l.SetSize(2, 5), l.Attach(3, 2))
		l.EndTick()
		r.handshake("")
		r.expectEvents("attached 0 left", "warning 0 left")
		r.expectTick(1, wire.Op{Kind: wire.OpName, Text: []byte("secret")}, wire.Op{Kind: wire.OpSpawn, Object: 2}, wire.Op{Kind: wire.OpSpawn, Object: 3})
		for _, err := range []error{l.SetSize(2, 1), l.SetRange(2, 1), l.SetPrivate(2, 0, true), l.Attach(3, 0), l.SetFocus(1, 1, 2)} {
			r.refused(err, errors.ErrUnsupported)
		}
		r.ok(l.SetObjectRoom(2, 4))
		l.EndTick()
		r.expectTick(2, wire.Op{Kind: wire.OpObjectRoom, Object: 2, Room: 4}, wire.Op{Kind: wire.OpObjectRoom, Object: 3, Room: 4})
	})
}

func TestBadInterestIsRefusedAtTheCall(t *testing.T) {
	withRelay(t, "", func(r *relay, l *Link) {
		spawnAll(r, wire.MaxRiders+2)
		r.refused(l.SetSize(1, -1), ErrInvalid)
		r.refused(l.SetRange(1, float32(math.NaN())), ErrInvalid)
		r.refused(l.SetRange(1, 2e6), ErrInvalid)
		r.refused(l.Attach(1, 5000), ErrUnknownObject)
		r.refused(l.Attach(1, 1), ErrInvalid)
		for id := range ObjectID(wire.MaxDepth) {
			r.ok(l.Attach(id+2, id+1))
		}
		r.refused(l.Attach(1, 5), ErrInvalid)
		r.refused(l.Attach(10, 9), ErrTooLarge)
		r.refused(l.Attach(1, 10), ErrTooLarge)
		for id := ObjectID(10); id <= wire.MaxRiders+1; id++ {
			r.ok(l.Attach(id, 2))
		}
		r.refused(l.Attach(wire.MaxRiders+2, 3), ErrTooLarge)
		r.ok(l.Attach(10, 3), l.Destroy(11), l.Attach(wire.MaxRiders+2, 3), l.SetObjectRoom(10, 1))
		r.refused(l.Attach(10, 1), ErrInvalid)
	})
}
