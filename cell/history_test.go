package cell

import (
	"errors"
	"net/netip"
	"testing"
	"time"

	"github.com/throng-relay/throng/internal/wire"
)

func TestTeleportNeedsARelayThatKnowsIt(t *testing.T) {
	withRelay(t, "", func(r *relay, l *Link) {
		spawn := wire.Op{Kind: wire.OpSpawn, Object: 1}
		r.attach()
		r.ok(l.Spawn(Object{ID: 1}))
		if old, unknown := l.Teleport(1), l.Teleport(2); !errors.Is(old, errors.ErrUnsupported) || !errors.Is(unknown, ErrUnknownObject) {
			t.Errorf("got %v and %v", old, unknown)
		}
		l.EndTick()
		r.expectTick(1, spawn)

		r.ok(r.conn.Close())
		r.capabilities = wire.CellTime
		r.handshake("")
		r.poll()
		r.expectTick(1, spawn)
		r.ok(l.Teleport(1))
		l.EndTick()
		r.expectTick(2, wire.Op{Kind: wire.OpName, Text: []byte(wire.TeleportName)}, wire.Op{Kind: wire.OpCall, Object: 1, Payload: []byte{2}})
	})
}

func TestHistoryMakesNoGarbage(t *testing.T) {
	withRelay(t, "", func(r *relay, l *Link) {
		state := make([]byte, 4)
		r.attach()
		r.send(wire.Event{Kind: wire.EventJoin, Player: 1, From: netip.MustParseAddrPort("127.0.0.1:9")})
		r.poll()
		r.ok(l.SetHistory(8, time.Second), l.SetLayout(0, "x:f32"), l.Spawn(Object{ID: 1, State: state}))
		l.out.stop()
		step := func() {
			moved := l.SetState(1, Position{X: float32(l.Tick())}, state)
			l.EndTick()
			if past, err := l.Rewind(1, Time{Tick: l.Tick() - 2, Fraction: 0.5}, 1); moved != nil || err != nil || l.Tick() > 3 && past.Position.X != float32(l.Tick())-1.5 {
				t.Fatalf("tick %d: %+v, %v, %v", l.Tick(), past, moved, err)
			}
		}
		for range 20 {
			step()
		}
		if garbage := testing.AllocsPerRun(100, step); garbage > 0 {
			t.Errorf("%v allocations a tick", garbage)
		}
	})
}
