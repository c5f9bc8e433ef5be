package frames

import (
	"bytes"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/throng-relay/throng/internal/delta"
	"github.com/throng-relay/throng/internal/layout"
	"github.com/throng-relay/throng/internal/layout/layouttest"
	"github.com/throng-relay/throng/internal/transport"
	"github.com/throng-relay/throng/internal/wire"
	"github.com/throng-relay/throng/internal/world"
)

// A game has enough objects for several workers to refresh them. Type 0 has no layout.
type game struct {
	t       *testing.T
	r       *rand.Rand
	source  Source
	layouts []*layout.Layout // by type
	states  [][]byte         // by slot
}

const gameObjects = 3 * refreshShare

func newGame(t *testing.T, seed uint64) *game {
	r := rand.New(rand.NewPCG(seed, 0))
	g := &game{t: t, r: r, states: make([][]byte, gameObjects), layouts: []*layout.Layout{
		layout.None, layouttest.Must("x:f32/0.01 y:f32/0.01 yaw:deg/256 hp:u16"), layouttest.Must("q:quat/12 id:u32 b:bytes/9"),
	}}
	g.source = Source{World: world.New(world.Settings{Radius: 100, Sendrate: 60}, false), States: NewStates(), Deltas: true}
	for objectType, l := range g.layouts[1:] {
		if err := g.source.States.Layouts.Set(uint32(objectType+1), l.String()); err != nil {
			t.Fatal(err)
		}
	}
	return g
}

func (g *game) typeOf(slot wire.Slot) int { return int(slot) / 50 % len(g.layouts) }

func (g *game) tick(tick wire.Tick) {
	w := g.source.World
	w.StartTick(tick)
	for slot := range wire.Slot(gameObjects) {
		op := wire.Op{Kind: wire.OpState, Object: wire.ObjectID(slot + 1), Type: uint32(g.typeOf(slot))}
		if g.states[slot] == nil {
			op.Kind = wire.OpSpawn
		} else if g.r.IntN(10) == 0 {
			continue
		}
		l := g.layouts[op.Type]
		g.states[slot] = layouttest.Next(g.r, l, g.states[slot], l.Size()+int(slot)%7*int(slot)%70+1)
		if op.State = g.states[slot]; op.Type == 1 && g.r.IntN(100) == 0 {
			op.State = bytes.Clone(op.State)
			le.PutUint32(op.State, math.Float32bits(float32(math.NaN())))
		}
		if err := w.Apply(&op); err != nil {
			g.t.Fatal(err)
		}
		if op.Kind == wire.OpSpawn {
			g.source.States.Spawn(slot, op.Type, uint8(op.Type))
		}
	}
	g.source.States.Refresh(w, 0)
}

// A listener is a player's connection and decoder. It confirms what it has got some ticks later.
type listener struct {
	transport.Conn
	game     *game
	stream   Stream
	decoder  delta.Decoder
	receipts delta.Receipts
	confirms []wire.Request
	room     [1200]byte
	got      map[wire.Slot][]byte
}

func (l *listener) Reserve(*transport.Scratch, int) []byte { return l.room[:] }

func (l *listener) Commit(_ *transport.Scratch, n int) {
	t := l.game.t
	if l.room[0] != wire.PacketDeltas {
		_, _, rest, err := wire.ParseHeader(l.room[:n])
		for len(rest) > 0 && err == nil {
			var slot wire.Slot
			var state []byte
			slot, state, rest, err = wire.ParseSlotState(rest)
			l.got[slot] = bytes.Clone(state)
		}
		return
	}
	var p delta.Packet
	h, entries, err := wire.ParseDeltasHeader(l.room[:n])
	if err != nil || l.decoder.Decode(&p, h, entries) != nil || !p.Complete {
		t.Fatalf("tick %d: a packet cannot be decoded", h.Tick)
	}
	for _, e := range p.Entries {
		l.got[e.Slot] = p.State(e)
	}
	l.receipts.Add(h, l.game.source.Beat.At)
}

// turn sends the slots, and returns how many of their codings the precoder had made.
func (l *listener) turn(w *Writer, slots []wire.Slot, roundTrip int) (precoded int) {
	g := l.game
	if len(l.confirms) >= roundTrip {
		l.stream.Confirm(l.confirms[0].Sequence, l.confirms[0].Missing)
		l.confirms = l.confirms[1:]
	}
	l.got = map[wire.Slot][]byte{}
	w.Begin(&g.source, nil, len(l.room))
	w.deltaStates(&l.stream, slots, l, nil)
	l.confirms = append(l.confirms, l.receipts.Take())
	if len(l.got) != len(slots) {
		g.t.Fatalf("%d of %d states came", len(l.got), len(slots))
	}
	table, key := g.source.States.precoder.tables[roundTrip], g.source.States.precoder.key
	for _, slot := range slots {
		if sent := g.source.World.State(slot); !bytes.Equal(l.got[slot], sent) {
			if err := layouttest.Compare(g.layouts[g.typeOf(slot)], l.got[slot], sent); err != nil {
				g.t.Fatalf("tick %d, slot %d: %v", g.source.World.Tick(), slot, err)
			}
		}
		if table != nil && table[slot].key == key {
			precoded++
		}
	}
	return precoded
}

// Players with crowds' views and with sparse ones get codings that were shared, made ahead, and made on demand.
func TestEveryWayOfCodingGivesTheStatesThatWereSet(t *testing.T) {
	g := newGame(t, 1)
	var lanes [2]Writer
	listeners := make([]listener, 12)
	for i := range listeners {
		l := &listeners[i]
		l.game, l.stream.TakesDeltas = g, true
		l.stream.deltas.own = []wire.Slot{wire.Slot(50 + i)}
		for id, own := range g.layouts[1:] {
			if err := l.decoder.Define(uint32(id+1), own.String()); err != nil {
				t.Fatal(err)
			}
		}
	}
	const unseen = gameObjects - 1
	sent, precoded := 0, 0
	for tick := range wire.Tick(80) { // past a lease, and a generation of the cache
		g.tick(tick + 1)
		for i := range listeners {
			var slots, late []wire.Slot
			for slot := range wire.Slot(unseen) {
				switch sparse := i >= 6; {
				case sparse && (int(slot)%i != 0 || g.r.IntN(8) == 0):
				case sparse && g.r.IntN(30) == 0:
					late = append(late, slot)
				case sparse || slot < 1000:
					slots = append(slots, slot)
				}
			}
			sent += len(slots) + len(late)
			precoded += listeners[i].turn(&lanes[i%2], append(slots, late...), []int{2, 2, 2, 2, 3, 3, 2, 2, 3, 3, 7, 20}[i])
		}
		g.source.World.Finish()
	}
	counted, whole := 0, 0
	for i := range lanes {
		for _, count := range lanes[i].Counts.ByType() {
			counted += count.States
		}
		whole += lanes[i].Counts.Whole[NoBaseline]
	}
	if counted != sent || whole > sent/5 || precoded < sent/2 {
		t.Errorf("of %d states, %d were counted, %d had no baseline, and %d were coded ahead", sent, counted, whole, precoded)
	}
	if s := g.source.States; s.history.tracks[unseen].rows != nil || s.precoder.tables[20] != nil {
		t.Error("there is a history of an object that nobody sees, or a table for one player's age")
	}
}

type sink struct {
	transport.Conn
	room [1200]byte
}

func (s *sink) Reserve(*transport.Scratch, int) []byte { return s.room[:] }
func (s *sink) Commit(*transport.Scratch, int)         {}

func TestTurnWithAnOwnObjectAllocatesNothing(t *testing.T) {
	g := newGame(t, 1)
	g.tick(1)
	var w Writer
	s, conn, slots := &Stream{TakesDeltas: true}, &sink{}, []wire.Slot{49, 50, 51}
	s.deltas.own = []wire.Slot{50}
	if allocations := testing.AllocsPerRun(100, func() {
		w.Begin(&g.source, nil, len(conn.room))
		w.deltaStates(s, slots, conn, nil)
	}); allocations > 0 || w.Counts.Whole[Owned] == 0 {
		t.Errorf("%v allocations a turn, and %d own states", allocations, w.Counts.Whole[Owned])
	}
}
