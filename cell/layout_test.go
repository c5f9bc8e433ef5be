package cell

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/throng-relay/throng/internal/wire"
)

func TestLayoutsGoToEachRelayThatKnowsThem(t *testing.T) {
	withRelay(t, "", func(r *relay, l *Link) {
		first := wire.Op{Kind: wire.OpLayout, Type: 2, Text: []byte("x:f32/0.01 hp:u16")}
		second := wire.Op{Kind: wire.OpLayout, Type: 3, Text: []byte("a:u8")}
		spawn := wire.Op{Kind: wire.OpSpawn, Object: 1, Type: 2}
		r.attach()
		r.ok(l.SetLayout(2, " x:f32/0.01\n hp:u16"), l.Spawn(Object{ID: 1, Type: 2}))
		l.EndTick()
		r.expectTick(1, spawn)

		r.ok(r.conn.Close())
		r.capabilities = wire.CellLayouts
		r.handshake("")
		r.poll()
		r.expectTick(1, first, spawn)
		r.ok(l.SetLayout(2, string(first.Text)), l.SetLayout(3, "a:u8"))
		l.EndTick()
		r.expectTick(2, second)
	})
}

func TestBadLayoutsAreRefusedAtTheCall(t *testing.T) {
	withRelay(t, "", func(r *relay, l *Link) {
		refused := func(err, kind error, words string) {
			t.Helper()
			if !errors.Is(err, kind) || !strings.Contains(fmt.Sprint(err), words) {
				t.Errorf("got %v, want %v with %q", err, kind, words)
			}
		}
		refused(l.SetLayout(1, "x:f32 yaw:deg"), ErrInvalid, "field 2 (yaw:deg): give the parts of a turn")
		r.ok(l.Spawn(Object{ID: 1, Type: 1}))
		refused(l.SetLayout(1, "x:f32"), ErrInvalid, "before the first Spawn")
		r.ok(l.Destroy(1), l.SetLayout(1, "x:f32"))
		refused(l.SetLayout(1, "y:f32"), ErrInvalid, "has another layout")
		for objectType := range uint32(wire.MaxLayouts) {
			r.ok(l.SetLayout(objectType, "x:f32"))
		}
		refused(l.SetLayout(wire.MaxLayouts, "x:f32"), ErrTooLarge, "at most 1024 layouts")
		r.ok(l.Close())
		refused(l.SetLayout(1, "x:f32"), ErrClosed, "")
	})
}
