package sim

import (
	"bytes"
	"context"
	"net"
	"slices"
	"sync/atomic"
	"time"

	"github.com/throng-relay/throng/cell"
)

// A game is a cell that notes all that it is told, and lets everyone in with a focus on the origin.
type game struct {
	*cell.Link
	rig     *rig
	events  []cell.Event
	present map[cell.PlayerID]bool
	ready   map[cell.PlayerID]bool
	numbers map[inputKey][]int
	states  map[cell.ObjectID]int // the number in each living object's state

	attached      bool
	stalled       bool // it neither polls nor ticks
	allowWarnings bool
	onJoin        func(cell.Event) // in place of accepting
}

func (r *rig) dialCell(secret []byte) *game {
	return r.dialCellWith(cell.Options{Secret: secret, Dial: r.listener.Dial})
}

func (r *rig) dialCellWith(options cell.Options) *game {
	link, err := cell.Dial("", options)
	r.must(err)
	g := &game{
		Link: link, rig: r, present: map[cell.PlayerID]bool{}, ready: map[cell.PlayerID]bool{},
		numbers: map[inputKey][]int{}, states: map[cell.ObjectID]int{},
	}
	r.games = append(r.games, g)
	return g
}

func (r *rig) attach(secret []byte) {
	r.t.Helper()
	r.cell = r.dialCell(secret)
	r.until("the cell attaches", func() bool { return r.cell.attached })
}

// attachThrough replaces the cell with one whose connection is wrapped.
func (r *rig) attachThrough(wrap func(net.Conn) net.Conn) {
	r.t.Helper()
	r.loseCell()
	r.run(time.Second)
	r.cell = r.dialCellWith(cell.Options{Dial: func(ctx context.Context) (net.Conn, error) {
		conn, err := r.listener.Dial(ctx)
		return wrap(conn), err
	}})
	r.until("the cell attaches", func() bool { return r.cell.attached })
}

// A valve is a cell's connection that reads nothing while it is shut.
type valve struct {
	net.Conn
	isShut atomic.Bool
}

func (r *rig) attachThroughValve() *valve {
	v := &valve{}
	r.attachThrough(func(conn net.Conn) net.Conn {
		v.Conn = conn
		return v
	})
	return v
}

func (v *valve) shut() { v.isShut.Store(true) }
func (v *valve) open() { v.isShut.Store(false) }

func (v *valve) Read(b []byte) (int, error) {
	for v.isShut.Load() {
		time.Sleep(frame)
	}
	return v.Conn.Read(b)
}

func (v *valve) Close() error {
	v.open()
	return v.Conn.Close()
}

func (r *rig) loseCell() {
	_ = r.cell.Close() // its last ticks may be lost
	r.cell.stalled, r.cell = true, nil
}

func (g *game) poll() {
	if g.stalled {
		return
	}
	for e := range g.Poll() {
		e.Payload, e.Data, e.Claims, e.Spots = bytes.Clone(e.Payload), bytes.Clone(e.Data), bytes.Clone(e.Claims), slices.Clone(e.Spots)
		g.events = append(g.events, e)
		if e.Player != 0 && g.present[e.Player] == (e.Kind == cell.EventJoin) {
			g.rig.t.Errorf("the cell got %v for player %d out of turn", e.Kind, e.Player)
		}
		g.handle(e)
	}
}

func (g *game) handle(e cell.Event) {
	switch e.Kind {
	case cell.EventAttached, cell.EventDetached:
		g.attached = e.Kind == cell.EventAttached
	case cell.EventJoin:
		if g.present[e.Player] = true; g.onJoin != nil {
			g.onJoin(e)
			return
		}
		g.rig.must(g.Accept(e.Player, e.Data))
		g.rig.must(g.FocusAt(e.Player, at(0)))
	case cell.EventReady:
		g.ready[e.Player] = true
	case cell.EventLeave:
		delete(g.present, e.Player)
		delete(g.ready, e.Player)
	case cell.EventInput:
		key := inputKey{e.Player, e.Name}
		g.numbers[key] = append(g.numbers[key], number(e.Payload))
	case cell.EventWarning:
		if !g.allowWarnings {
			g.rig.t.Errorf("the cell was warned: %s", e.Text)
		}
	default:
	}
}

// told returns the events of a kind about a player, or with 0 about anyone.
func (g *game) told(kind cell.EventKind, player cell.PlayerID) (events []cell.Event) {
	for i := range g.events {
		if e := &g.events[i]; e.Kind == kind && (player == 0 || e.Player == player) {
			events = append(events, *e)
		}
	}
	return events
}

type inputKey struct {
	player cell.PlayerID
	name   string
}

func (g *game) inputs(player cell.PlayerID, name string) []int {
	return g.numbers[inputKey{player, name}]
}

const stateSize = 20

func (g *game) spawn(id cell.ObjectID, scope cell.Scope, x float32) {
	g.states[id] = 0
	g.rig.must(g.Spawn(cell.Object{ID: id, Scope: scope, Position: at(x), State: numbered(0, stateSize)}))
}

// spawnMany makes the local objects 1 to n, in everyone's view.
func (g *game) spawnMany(n int) {
	for i := range n {
		g.spawn(cell.ObjectID(i+1), cell.Local, float32(i%50))
	}
}

// move gives an object a place, and a state with the next number.
func (g *game) move(id cell.ObjectID, x float32) {
	g.states[id]++
	g.rig.must(g.SetState(id, at(x), numbered(g.states[id], stateSize)))
}

func (g *game) moveMany(n int) {
	for i := range n {
		g.move(cell.ObjectID(i+1), float32(i%50))
	}
}

func (g *game) destroy(id cell.ObjectID) {
	delete(g.states, id)
	g.rig.must(g.Destroy(id))
}
