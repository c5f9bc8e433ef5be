package cell

import (
	"errors"
	"testing"
	"time"

	"github.com/throng-relay/throng/internal/wire"
)

func TestOldRelaySaysThatItHasNoCommandsOrAbsences(t *testing.T) {
	withRelay(t, "", func(r *relay, l *Link) {
		r.ok(l.AllowAwayAll(time.Minute))
		r.attach()
		r.send(wire.Event{Kind: wire.EventJoin, Player: 7})
		r.poll()
		for _, err := range []error{l.Control(7, 0), l.AllowAway(7, time.Minute), l.AllowAwayAll(0)} {
			if !errors.Is(err, errors.ErrUnsupported) {
				t.Errorf("got %v, want ErrUnsupported", err)
			}
		}
		l.EndTick()
		r.expectTick(1)

		r.ok(r.conn.Close())
		r.capabilities = wire.CellAway
		r.handshake("")
		r.poll()
		r.expectTick(1, wire.Op{Kind: wire.OpAllowAway, On: true, AwayMS: 60000})
	})
}

func TestAppliedFollowsTheStatesOfItsTick(t *testing.T) {
	withRelay(t, "", func(r *relay, l *Link) {
		r.capabilities = wire.CellInputs
		r.attach()
		r.send(wire.Event{Kind: wire.EventJoin, Player: 7})
		r.poll()
		r.ok(l.Spawn(Object{ID: 1, Owner: 7}), l.Control(7, 1))
		l.EndTick()
		r.readTick()

		r.send(wire.Event{Kind: wire.EventCommand, Player: 7, Number: 1, Tick: 9, Fraction: 64, Payload: []byte("a")},
			wire.Event{Kind: wire.EventCommand, Player: 7, Number: 2})
		r.poll()
		for range 2 { // the second call of a tick has nothing more
			for c := range l.Commands() {
				if c.Number != 1 || c.Seen != (Time{Tick: 9, Fraction: 0.25}) {
					t.Errorf("got %+v", c)
				}
				r.ok(l.SetState(c.Object, Position{}, c.Payload))
			}
		}
		l.EndTick()
		r.expectTick(2, wire.Op{Kind: wire.OpState, Object: 1, State: []byte("a")}, wire.Op{Kind: wire.OpApplied, Player: 7, Number: 1, Depth: 2})

		r.send(wire.Event{Kind: wire.EventLeave, Player: 7})
		r.poll()
		for c := range l.Commands() {
			t.Errorf("got %+v of a player that has left", c)
		}
		l.EndTick()
		r.expectTick(3)
	})
}
