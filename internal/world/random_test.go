package world_test

import (
	"bytes"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/throng-relay/throng/internal/wire"
	"github.com/throng-relay/throng/internal/world"
)

var seeds = flag.Int("seeds", 3, "random games of each kind")

// A game is a cell that does anything at random.
type game struct {
	*sim
	*rand.Rand
	gameKind
}

type gameKind struct {
	name         string
	ids          int     // few, so that they are reused and rules meet
	origin, size float32 // of the map
	ruleOps      int     // in a tick, at most
	rooms        int
	maxVisible   int
	off, paced   bool
	budget       int  // of a round, if it is tight
	packed       bool // many players, and nearly everything changes a little in each tick
	traits       bool // sizes, ranges, importance, riders, private objects and several foci
}

func TestViewsAndCallsEqualBruteForce(t *testing.T) {
	for _, kind := range []gameKind{
		{name: "distance", ids: 60, size: 700, ruleOps: 2, rooms: 1},
		{name: "huge coordinates", ids: 40, origin: 9_990_000, size: 400, ruleOps: 2, rooms: 1},
		{name: "rules", ids: 5, size: 200, ruleOps: 16, rooms: 2},
		{name: "interest off", ids: 6, size: 1e6, ruleOps: 12, rooms: 2, off: true},
		{name: "cap", ids: 60, size: 220, ruleOps: 3, rooms: 1, maxVisible: 6},
		{name: "cap far out", ids: 50, origin: 9_990_000, size: 12, ruleOps: 2, rooms: 1, maxVisible: 3},
		{name: "cap and rules", ids: 20, size: 120, ruleOps: 12, rooms: 2, maxVisible: 2},
		{name: "packed", ids: 140, size: 80, ruleOps: 2, rooms: 1, packed: true},
		{name: "packed with interest off", ids: 140, size: 1e6, ruleOps: 2, rooms: 1, packed: true, off: true},
		{name: "behind", ids: 30, size: 300, ruleOps: 8, rooms: 2, budget: 12},
		{name: "behind with rules", ids: 6, size: 150, ruleOps: 16, rooms: 2, budget: 8},
		{name: "behind with interest off", ids: 12, size: 1e6, ruleOps: 10, rooms: 2, off: true, budget: 20},
		{name: "behind, capped and paced", ids: 25, size: 200, ruleOps: 8, rooms: 2, maxVisible: 4, paced: true, budget: 10},
		{name: "paced", ids: 25, size: 250, ruleOps: 4, rooms: 1, maxVisible: 10, paced: true},
	} {
		for seed := range *seeds {
			t.Run(fmt.Sprint(kind.name, "/", seed), func(t *testing.T) { play(t, kind, uint64(seed)) })
			traits := kind
			traits.traits = true
			t.Run(fmt.Sprint(kind.name, " with traits/", seed), func(t *testing.T) { play(t, traits, uint64(seed)) })
		}
	}
}

func play(t *testing.T, kind gameKind, seed uint64) {
	settings := defaults()
	settings.MaxVisible = kind.maxVisible
	if kind.paced {
		settings.Sendrate, settings.Budget, settings.Rings = 12, 1000*int(seed%3), []world.Ring{{Beyond: 0.5, Rate: 0.3}}[:seed%2]
	}
	g := game{newSim(t, settings, !kind.off), rand.New(rand.NewPCG(seed, 1)), kind}
	g.lanes = make([]world.Update, 1+seed%2)
	if kind.budget > 0 {
		g.tight = true
		g.w.SetBudgets(kind.budget, kind.budget/2, 1)
	}
	for len(g.players) < 4 || kind.packed && len(g.players) < 12 {
		g.join()
	}
	g.round(func() {
		for id := range g.ids {
			g.spawnAnyhow(wire.ObjectID(id + 1))
		}
		for _, p := range g.players {
			g.look(p, g.place())
		}
	})
	for range 120 {
		g.betweenRounds()
		g.round([]func(){g.step, g.step, g.step}[:[]int{0, 1, 1, 1, 1, 2, 3}[g.IntN(7)]]...)
	}
	g.settle()
	if g.tight && g.roundsBehind == 0 {
		t.Error("nobody fell behind")
	}
}

func (g *game) oneIn(n int) bool { return g.IntN(n) == 0 }

func (g *game) place() wire.Position {
	return wire.Position{X: g.origin + g.Float32()*g.size, Y: -g.origin - g.Float32()*g.size, Height: float32(g.IntN(3)) * 30}
}

func (g *game) anyPlayer() *player      { return g.players[g.IntN(len(g.players))] }
func (g *game) anyRoom() wire.RoomID    { return wire.RoomID(g.IntN(g.rooms)) }
func (g *game) anyGroup() wire.GroupID  { return wire.GroupID(1 + g.IntN(2)) }
func (g *game) anyRadius() float32      { return []float32{0.5, 25, 60, 100, 180, 5000}[g.IntN(6)] }
func (g *game) anyOwner() wire.PlayerID { return g.anyPlayer().id * wire.PlayerID(g.IntN(4)/3) }

func (g *game) betweenRounds() {
	switch p := g.anyPlayer(); g.IntN(40) {
	case 0, 1, 2, 3:
		g.start(p)
	case 4:
		g.forget(p)
		g.accept(g.add())
	case 5:
		g.forget(p)
		g.add()
	case 6:
		g.configure(g.settings.With(world.Radius, g.anyRadius()))
	case 7, 8, 9, 10, 11, 12:
		g.w.Reclaim(g.w.Round())
	}
	if p := g.anyPlayer(); p.id%2 == 0 {
		p.link.ConfirmedRound = max(p.link.ConfirmedRound, g.w.Round()-uint64(g.IntN(2)))
	}
	if p := g.anyPlayer(); g.tight {
		p.link.Congested = g.oneIn(3)
	}
	if p := g.anyPlayer(); g.paced {
		p.link.Congested, p.link.Blocked, p.link.Pace = g.oneIn(3), g.oneIn(4), 1/float32(1+g.IntN(2))
	}
}

func (g *game) step() {
	for id := range wire.ObjectID(g.ids) {
		if o := g.objects[id+1]; o != nil && g.packed && !g.oneIn(20) {
			g.shuffle(o)
		} else if o != nil && !g.oneIn(3) {
			g.wander(o)
		}
	}
	for range g.IntN(g.ruleOps + 1) {
		id := wire.ObjectID(1 + g.IntN(g.ids))
		switch o := g.objects[id]; {
		case o == nil:
			g.spawnAnyhow(id)
		case g.oneIn(3):
			g.callAnyhow(o)
		case g.oneIn(3):
			g.changePlayer(g.anyPlayer(), o)
		default:
			g.changeObject(o)
		}
		if o := g.objects[id]; g.traits && o != nil {
			g.changeTrait(o)
		}
	}
}

func (g *game) shuffle(o *object) {
	at := wire.Position(o.at)
	at.X += 2*g.Float32() - 1
	g.move(o.id, at)
}

func (g *game) wander(o *object) {
	op := wire.Op{Kind: wire.OpState, Object: o.id, At: wire.Position(o.at), State: g.state()}
	speed := []float32{0, 2, 8, 45}[o.id%4]
	op.At.X += speed * (2*g.Float32() - 1)
	op.At.Y += speed * (2*g.Float32() - 1)
	switch g.IntN(30) {
	case 0, 1:
		op.At = g.place()
	case 2, 3:
		op.State = []byte(o.state)
	case 4, 5:
		op.State = append(op.State, bytes.Repeat([]byte{'.'}, []int{37, 38, 39, 300, 600, 1100}[g.IntN(6)])...)
	case 6:
		op.State = nil
	}
	g.do(op)
}

func (g *game) spawnAnyhow(id wire.ObjectID) {
	scope := []wire.Scope{wire.Known, wire.Known, wire.Local, wire.Local, wire.Local, wire.Global}[g.IntN(6)]
	g.do(wire.Op{Kind: wire.OpSpawn, Object: id, Scope: scope, Owner: g.anyOwner(), Room: g.anyRoom(), At: g.place(), Data: g.unique("o"), State: g.state()})
	if g.oneIn(3) {
		g.do(wire.Op{Kind: wire.OpHide, Object: id, FromGroup: g.oneIn(2), Group: g.anyGroup(), Player: g.anyPlayer().id, On: true})
	}
}

func (g *game) changeObject(o *object) {
	op := wire.Op{Object: o.id, On: g.oneIn(2)}
	switch g.IntN(7) {
	case 0:
		op.Kind = wire.OpDestroy
	case 1:
		op.Kind, op.Owner = wire.OpOwner, g.anyOwner()
	case 2:
		op.Kind, op.State = wire.OpOwnerState, g.unique("secret")
	case 3:
		op.Kind, op.Room = wire.OpObjectRoom, g.anyRoom()
	case 4:
		op.Kind, op.Group = wire.OpShare, g.anyGroup()
	case 5:
		op.Kind, op.FromGroup, op.Group = wire.OpHide, true, g.anyGroup()
	case 6:
		op.Kind, op.Player = wire.OpHide, g.anyPlayer().id
	}
	g.do(op)
	if o.dead && g.oneIn(2) {
		g.spawnAnyhow(o.id)
	}
}

func (g *game) changeTrait(o *object) {
	op := wire.Op{Object: o.id}
	switch g.IntN(10) {
	case 0:
		op.Kind, op.Value = wire.OpSize, []float32{0, 7.3, 61.7, 300.1}[g.IntN(4)]
	case 1:
		op.Kind, op.Value = wire.OpRange, []float32{0, 10.3, 90.7, 450.1}[g.IntN(4)]
	case 2:
		op.Kind, op.Value = wire.OpImportance, []float32{0.01, 1, 3, 100}[g.IntN(4)]
	case 3:
		op.Kind, op.Group, op.On = wire.OpPrivate, wire.GroupID(g.IntN(3)), g.oneIn(2)
	case 4, 5:
		op = wire.Op{Kind: wire.OpNthFocus, Player: g.anyPlayer().id, Nth: uint8(g.IntN(3)), Focus: wire.FocusKind(g.IntN(3)), At: g.place()}
		if op.Focus == wire.FocusObject {
			op.Object = o.id
		}
	case 6:
		op.Kind = wire.OpAttach
	default:
		parent := g.objects[wire.ObjectID(1+g.IntN(g.ids))]
		if parent == nil {
			return
		}
		op.Kind, op.Parent = wire.OpAttach, parent.id
		if !mayRide(o, parent) {
			if g.w.Apply(&op) == nil {
				g.t.Fatalf("object %d was attached to %d", o.id, parent.id)
			}
			return
		}
	}
	g.do(op)
}

func mayRide(o, parent *object) bool {
	family, deepest := o.family(), 0
	for _, rider := range family {
		deepest = max(deepest, parents(rider)-parents(o))
	}
	return o.room == parent.room && !slices.Contains(family, parent) && parents(parent)+1+deepest <= wire.MaxDepth
}

func parents(o *object) int {
	if o.parent == nil {
		return 0
	}
	return 1 + parents(o.parent)
}

func (g *game) changePlayer(p *player, o *object) {
	op := wire.Op{Player: p.id}
	switch g.IntN(11) {
	case 0, 1:
		op.Kind, op.Focus, op.Object = wire.OpFocus, wire.FocusObject, o.id
	case 2:
		op.Kind, op.Focus, op.At = wire.OpFocus, []wire.FocusKind{wire.FocusNone, wire.FocusPoint, wire.FocusPoint}[g.IntN(3)], g.place()
	case 3:
		op.Kind, op.Setting, op.Value = wire.OpTune, wire.SettingRadius, []float32{-1, g.anyRadius()}[g.IntN(2)]
	case 4:
		op.Kind, op.Setting, op.Value = wire.OpTune, wire.SettingMaxVisible, float32(g.maxVisible*(g.IntN(4)-1))
	case 5, 6, 7:
		op.Kind, op.Room = wire.OpPlayerRoom, g.anyRoom()
	default:
		op.Kind, op.Group, op.On = wire.OpMember, g.anyGroup(), g.oneIn(2)
	}
	g.do(op)
}

func (g *game) callAnyhow(o *object) {
	op := wire.Op{Kind: wire.OpCall, Name: uint32(g.IntN(2)), Object: o.id, To: g.anyAudience(), Payload: g.unique("c")}
	if g.oneIn(4) && op.To.Kind != wire.ToOwner {
		op.Object = 0
	}
	switch kind := g.IntN(10); {
	case kind < 4 && op.Object != 0:
		op.Name = nearName
	case kind == 4:
		op.Flags = wire.FlagUnreliable
	case kind == 5 || kind == 6:
		op.Flags = wire.FlagBuffered
	case kind == 7:
		op = wire.Op{Kind: wire.OpUnbuffer, Name: op.Name, Object: op.Object, Room: g.anyRoom()}
	}
	g.do(op)
}

func (g *game) anyAudience() wire.Audience {
	all := wire.Audience{Kind: wire.ToAll, Room: g.anyRoom()}
	return []wire.Audience{
		all, all,
		{Kind: wire.ToAllBut, Room: all.Room, Player: g.anyPlayer().id},
		{Kind: wire.ToOwner},
		{Kind: wire.ToPlayer, Player: g.anyPlayer().id},
		{Kind: wire.ToList, List: []wire.PlayerID{g.anyPlayer().id, 9999, g.anyPlayer().id}},
		{Kind: wire.ToGroup, Group: g.anyGroup()},
		{Kind: wire.ToEveryRoom},
	}[g.IntN(8)]
}
