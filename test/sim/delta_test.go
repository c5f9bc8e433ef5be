package sim

import (
	"bytes"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/throng-relay/throng/cell"
	"github.com/throng-relay/throng/client"
	"github.com/throng-relay/throng/internal/layout"
	"github.com/throng-relay/throng/internal/layout/layouttest"
	"github.com/throng-relay/throng/internal/netsim"
	"github.com/throng-relay/throng/internal/wire"
)

// A ledger is a game whose objects have layouts. It judges each state that a player gets by what the cell had then.
type ledger struct {
	rig     *rig
	layouts []*layout.Layout // by type
	types   map[cell.ObjectID]uint32
	owners  map[cell.ObjectID]cell.PlayerID
	history map[cell.ObjectID][]tickState
	readers []*reader
}

type tickState struct {
	tick  cell.Tick
	state []byte
}

// A reader is a player that takes any bytes as a state.
type reader struct {
	*player
	view   map[client.ObjectID]tickState
	states int
}

func newLedger(r *rig, layouts ...*layout.Layout) *ledger {
	l := &ledger{rig: r, layouts: layouts}
	l.start()
	r.onFrame = func() {
		for _, p := range l.readers {
			l.poll(p)
		}
	}
	return l
}

// start readies a cell that has just attached.
func (l *ledger) start() {
	l.types, l.owners = map[cell.ObjectID]uint32{}, map[cell.ObjectID]cell.PlayerID{}
	l.history = map[cell.ObjectID][]tickState{}
	for objectType, each := range l.layouts {
		if each != layout.None {
			l.rig.must(l.rig.cell.SetLayout(uint32(objectType), each.String()))
		}
	}
}

func (l *ledger) join(link netsim.Link) *reader {
	p := &reader{player: l.rig.dial(link, client.Options{}), view: map[client.ObjectID]tickState{}}
	p.frozen = true // the ledger polls it
	l.readers = append(l.readers, p)
	l.rig.awaitReady(p.player)
	return p
}

func (l *ledger) spawn(id cell.ObjectID, objectType uint32, state []byte) {
	l.types[id], l.history[id] = objectType, []tickState{{l.rig.cell.Tick(), state}}
	l.rig.must(l.rig.cell.Spawn(cell.Object{ID: id, Type: objectType, Scope: cell.Local, State: state}))
}

func (l *ledger) set(id cell.ObjectID, x float32, state []byte) {
	l.history[id] = append(l.history[id], tickState{l.rig.cell.Tick(), state})
	l.rig.must(l.rig.cell.SetState(id, at(x), state))
}

func (l *ledger) latest(id cell.ObjectID) []byte { return l.history[id][len(l.history[id])-1].state }

func (l *ledger) poll(p *reader) {
	for e := range p.Poll() {
		switch e.Kind {
		case client.EventEnter, client.EventState:
			l.judge(p, e)
		case client.EventLeave, client.EventRemove:
			delete(p.view, e.Object)
		case client.EventReset:
			clear(p.view)
		case client.EventClosed:
			l.rig.t.Fatalf("player %d ended: %v %s", p.ID(), e.Reason, e.Text)
		default:
		}
	}
}

func (l *ledger) judge(p *reader, e *client.Event) {
	var sent []byte
	for _, each := range l.history[e.Object] {
		if !each.tick.After(e.Tick) {
			sent = each.state
		}
	}
	if err := layouttest.Compare(l.layouts[l.types[e.Object]], e.State, sent); err != nil {
		l.rig.t.Fatalf("player %d, object %d, tick %d: %v", p.ID(), e.Object, e.Tick, err)
	}
	if before, seen := p.view[e.Object]; e.Kind == client.EventState && (!seen || before.tick.After(e.Tick)) {
		l.rig.t.Fatalf("player %d got a state of object %d at tick %d, after %+v", p.ID(), e.Object, e.Tick, before)
	}
	p.view[e.Object] = tickState{e.Tick, bytes.Clone(e.State)}
	p.states++
}

// converged says whether each player has the last state of all that it sees, and its own objects' exactly.
func (l *ledger) converged() bool {
	for _, p := range l.readers {
		for id, had := range p.view {
			precision := l.layouts[l.types[id]]
			if l.owners[id] == p.ID() {
				precision = layout.None
			}
			if layouttest.Compare(precision, had.state, l.latest(id)) != nil {
				return false
			}
		}
	}
	return true
}

func (r *rig) wholeStates(reason string) int { return value(r.count.WholeStates(reason)) }

// playAtRandom changes everything about some objects, and replaces a few.
func (l *ledger) playAtRandom(random *rand.Rand, first cell.ObjectID, ticks int) {
	r, next := l.rig, first
	spawn := func() cell.ObjectID {
		next++
		objectType := random.IntN(len(l.layouts))
		each := l.layouts[objectType]
		l.spawn(next, uint32(objectType), layouttest.Next(random, each, nil, each.Size()+random.IntN(3)*7))
		return next
	}
	living := make([]cell.ObjectID, 30)
	for i := range living {
		living[i] = spawn()
	}
	r.ticks(ticks, func(int) {
		for i, id := range living {
			each, before := l.layouts[l.types[id]], l.latest(id)
			size, x := max(len(before), each.Size()), float32(i*2)
			switch luck := random.IntN(200); {
			case luck == 0:
				r.must(r.cell.Destroy(id))
				living[i] = spawn()
			case luck < 3:
				l.owners[id] = l.readers[random.IntN(len(l.readers))].ID()
				r.must(r.cell.SetOwner(id, l.owners[id]))
			case luck < 6:
				l.set(id, x, layouttest.Spoil(random, each, before))
			case luck < 8:
				l.set(id, x, layouttest.Next(random, each, before, each.Size()+random.IntN(1+luck%2*1100)))
			case luck < 12:
				l.set(id, 1000, before)
			case luck < 170:
				l.set(id, x, layouttest.Next(random, each, before, min(size, each.Size()+40)))
			}
		}
	})
}

func TestDeltasOfRandomLayoutsArriveRight(t *testing.T) {
	t.Parallel()
	lossy := netsim.Link{Loss: 0.15, Duplicate: 0.1, Delay: 30 * time.Millisecond, Jitter: 80 * time.Millisecond}
	for seed, setting := range []string{
		"sync.deltas=true", "sync.rings=[{beyond=0.2,rate=0.3}]", "aoi.max_visible=12", "sync.budget=6000", "sync.sendrate=7",
	} {
		t.Run(setting, func(t *testing.T) {
			t.Parallel()
			simulateAlone(t, uint64(seed), func(t *testing.T, r *rig) {
				random := rand.New(rand.NewPCG(uint64(seed), 13))
				l := newLedger(r, layout.None, layouttest.Random(random), layouttest.Random(random), layouttest.Random(random))
				near, far := l.join(clean()), l.join(lossy)
				upsets := map[int]func(){
					40:  func() { far.socket.Rebind(r.newAddress()) },
					110: func() { r.must(near.Resync()) },
					140: func() { r.apply("sync.deltas=false") },
					150: func() { r.apply("sync.deltas=true") },
					170: func() { r.must(r.cell.Resync(far.ID())) },
				}
				ticks := 0
				r.onTick = func() {
					ticks++
					if upset := upsets[ticks]; upset != nil {
						upset()
					}
				}
				l.playAtRandom(random, 0, 200)
				r.until("the last states", l.converged)
				equal(t, "resumes", value(r.count.Resumes) > 0, true)

				r.loseCell()
				r.until("the players forget the world", func() bool { return len(near.view)+len(far.view) == 0 })
				r.attach(nil)
				l.layouts[0], l.layouts[1] = l.layouts[1], l.layouts[0]
				l.start()
				r.awaitReady(near.player, far.player)
				l.playAtRandom(random, 0, 60)
				r.until("the next cell's last states", l.converged)

				whole := 0
				for _, reason := range []string{"no_baseline", "owned", "reliable", "unfit", "disabled"} {
					equal(t, "some states go whole as "+reason, r.wholeStates(reason) > 0, true)
					whole += r.wholeStates(reason)
				}
				between(t, "percent of states that were deltas", 100-100*whole/value(r.count.States), 15, 95)
				between(t, "states on the lossy path", far.states, 300, 8000)
			}, set(setting, "aoi.radius=100"), patient())
		})
	}
}

// walkers are 100 objects of 16 bytes that each move by a few steps in every tick.
func walkers(r *rig) (l *ledger, walk func(ticks int)) {
	l = newLedger(r, layouttest.Must("x:f32/0.01 y:f32/0.01 yaw:deg/256 hp:u32"))
	step := 0
	state := func(id cell.ObjectID) []byte {
		b := make([]byte, 16)
		layouttest.PutFloat(b, 0, float64(id)+0.0137*float64(step))
		layouttest.PutFloat(b, 4, 50_000-0.0211*float64(step))
		return b
	}
	for id := range cell.ObjectID(100) {
		l.spawn(id+1, 0, state(id+1))
	}
	return l, func(ticks int) {
		r.ticks(ticks, func(int) {
			step++
			for id := range cell.ObjectID(100) {
				l.set(id+1, 0, state(id+1))
			}
		})
	}
}

// centibytes returns what each state costs while play runs.
func (r *rig) centibytes(play func()) int {
	states, size := value(r.count.States), value(r.count.StateBytes)
	play()
	return 100 * (value(r.count.StateBytes) - size) / (value(r.count.States) - states)
}

func TestDeltasGoOnOverLongAndLossyPaths(t *testing.T) {
	t.Parallel()
	for name, link := range map[string]netsim.Link{
		"near": clean(), "500 ms": {Delay: 250 * time.Millisecond}, "30% loss": {Delay: 50 * time.Millisecond, Loss: 0.3},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, func(t *testing.T, r *rig) {
				l, walk := walkers(r)
				p := l.join(link)
				r.awaitOwnPort(p.player)
				walk(60)
				between(t, "hundredths of a byte a state", r.centibytes(func() { walk(60) }), 200, 550)
				r.run(3 * time.Second)
				r.until("the last states", l.converged)
				states := value(r.count.States)
				r.run(3 * time.Second)
				equal(t, "states while all is at rest", value(r.count.States)-states, 0)
			}, patient())
		})
	}
}

func TestDeltasOffSendsEveryStateWholeAndExact(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		l, walk := walkers(r)
		l.layouts[0] = layout.None // so that it is judged exactly
		l.join(clean())
		equal(t, "hundredths of a byte a state", r.centibytes(func() { walk(10) }), 1800)
		equal(t, "states that went whole as disabled", r.wholeStates("disabled"), value(r.count.States))
	}, set("sync.deltas=false"))
}

func TestOwnObjectsArriveExact(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		l, walk := walkers(r)
		owner, other := l.join(clean()), l.join(clean())
		r.must(r.cell.SetOwner(7, owner.ID()))
		for range 20 {
			walk(1)
			r.step()
			r.step()
			equal(t, "the owner's state", string(owner.view[7].state), string(l.latest(7)))
			equal(t, "another's state is rounded", bytes.Equal(other.view[7].state, l.latest(7)), false)
		}
	})
}

func TestBudgetCountsTheBytesThatDeltasSave(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		l, walk := walkers(r)
		p := l.join(clean())
		walk(60)
		states, sent := p.states, value(r.count.SentBytes)
		walk(100)
		between(t, "bytes in five seconds", value(r.count.SentBytes)-sent, 25_000, 31_000)
		between(t, "states, of which 1,700 would fit whole", p.states-states, 4000, 10_000)
	}, set("sync.budget=6000"))
}

// A peer stands for a player of the first release, or for one that lies.
func TestOldAndLyingPlayersHarmNobodyElse(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		l, walk := walkers(r)
		honest := l.join(clean())
		old, liar := r.greet(welcome(), wire.Hello{Secret: secret(1)}), r.greet(welcome(), wire.Hello{Secret: secret(2), Capabilities: wire.PlayerDeltas})
		for _, p := range []*peer{old, liar} {
			p.awaitRecord(wire.RecordWelcome)
			p.send(wire.AppendRequest([]byte{wire.PacketStream}, &wire.Request{Kind: wire.RequestReady}))
		}
		random := rand.New(rand.NewPCG(1, 1))
		for i := range uint32(60) {
			liar.send(wire.AppendRequest([]byte{wire.PacketStream}, &wire.Request{Kind: wire.RequestReceived, Sequence: random.Uint32N(2*i + 1), Missing: random.Uint32()}))
			walk(1)
		}
		r.until("the last states", l.converged)
		between(t, "the honest player's states", honest.states, 6000, 6200)
		between(t, "states for the old player", r.wholeStates("old_player"), 5700, 6200)

		old.send(wire.AppendRequest([]byte{wire.PacketStream}, &wire.Request{Kind: wire.RequestReceived}))
		old.awaitCode(wire.ReasonProtocolError.Code())
	})
}
