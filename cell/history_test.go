package cell

import (
	"errors"
	"testing"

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
