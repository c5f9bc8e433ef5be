package cell

import (
	"encoding/binary"
	"testing"
	"testing/synctest"
	"time"

	"github.com/throng-relay/throng/internal/wire"
)

const largeWorld = 70_000_000 / wire.MaxState

func stamped(stamp Tick) []byte {
	return binary.BigEndian.AppendUint32(make([]byte, 0, wire.MaxState), uint32(stamp))[:wire.MaxState]
}

// replica is the world as the relay has been told it.
type replica struct {
	stamps   map[ObjectID]Tick
	tick     Tick
	ticks    int
	accepted bool
}

// catchUp reads ticks up to the game's last, and holds each to the rules for parts.
func (r *relay) catchUp(w *replica, objects int) {
	r.t.Helper()
	for w.ticks == 0 || w.tick != r.link.Tick()-1 {
		if len(r.input) == 0 {
			time.Sleep(lastPartGap)
			r.expectEvents()
		}
		size := 0
		for _, op := range r.readTick() {
			size += len(op.State)
			switch op.Kind {
			case wire.OpSpawn, wire.OpState:
				if _, known := w.stamps[op.Object]; known != (op.Kind == wire.OpState) {
					r.t.Fatalf("%v of object %d", op.Kind, op.Object)
				}
				w.stamps[op.Object] = Tick(binary.BigEndian.Uint32(op.State))
			case wire.OpAccept:
				w.accepted = true
				if len(w.stamps) != objects {
					r.t.Fatalf("a player was accepted into %d objects of %d", len(w.stamps), objects)
				}
			case wire.OpEndTick:
				if w.ticks > 0 && !op.Tick.After(w.tick) || size > maxMergedBytes {
					r.t.Fatalf("tick %d, of %d bytes, came after tick %d", op.Tick, size, w.tick)
				}
				w.tick = op.Tick
				w.ticks++
			}
		}
	}
}

func TestLargeWorldAttachesInPartsWhileItsStatesOutrunTheRelay(t *testing.T) {
	withRelay(t, "", func(r *relay, l *Link) {
		first := stamped(0)
		for id := range ObjectID(largeWorld) {
			r.ok(l.Spawn(Object{ID: id + 1, State: first}))
		}
		l.EndTick()
		r.attach()
		r.send(join(7))
		r.expectEvents("join 7 left")
		r.ok(l.Accept(7, nil))
		const slices = 10
		want := map[ObjectID]Tick{}
		for range 2 * slices {
			state := stamped(l.Tick())
			for id := ObjectID(1 + l.Tick()%slices); id <= largeWorld; id += slices {
				r.ok(l.SetState(id, Position{}, state))
				want[id] = l.Tick()
			}
			l.EndTick()
		}
		w := replica{stamps: map[ObjectID]Tick{}}
		r.catchUp(&w, largeWorld)
		for id, stamp := range want {
			if w.stamps[id] != stamp {
				t.Fatalf("object %d has the state of tick %d, want %d", id, w.stamps[id], stamp)
			}
		}
		if !w.accepted {
			t.Error("the player was not accepted")
		}
	})
}

func TestPartsSlowDownAfterALinkThatDidNotTakeThem(t *testing.T) {
	withRelay(t, "", func(r *relay, l *Link) {
		for id := range ObjectID(3*partItems + 1) {
			r.ok(l.Spawn(Object{ID: id + 1}))
		}
		l.EndTick()
		for _, want := range []time.Duration{firstPartGap, 2 * firstPartGap} {
			r.attach()
			start := time.Now()
			r.readTick()
			if ops := r.readTick(); len(ops) != partItems+1 || time.Since(start) != want {
				t.Errorf("%d ops came after %v, want %v", len(ops), time.Since(start), want)
			}
			r.send(wire.Event{Kind: wire.EventClose, Reason: ReasonTooSlow})
			r.expectEvents("detached 0 too_slow")
		}
	})
}

func TestLatestOwnerStateWinsWhileBackedUp(t *testing.T) {
	withRelay(t, "", func(r *relay, l *Link) {
		r.attach()
		r.ok(l.Spawn(Object{ID: 1}))
		ticks := r.backUp()
		l.EndTick()
		for range largeWorld {
			r.ok(l.SetOwnerState(1, stamped(l.Tick())))
			l.EndTick()
		}
		for range ticks {
			r.readTick()
		}
		synctest.Wait()
		r.expectEvents()
		r.expectTick(l.Tick()-1, wire.Op{Kind: wire.OpOwnerState, Object: 1, State: stamped(l.Tick() - 1)})
	})
}
