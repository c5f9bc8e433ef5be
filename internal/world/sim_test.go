package world_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/throng-relay/throng/internal/wire"
	"github.com/throng-relay/throng/internal/world"
)

const (
	tick        = 50 * time.Millisecond
	rankPromise = 250 * time.Millisecond
	nearName    = 3 // the names below it are ordinary
)

// A sim drives a world as the engine does, beside the model, and checks every client in every round.
type sim struct {
	model
	t             testing.TB
	w             *world.World
	now, interval time.Duration
	unpaced       bool // every state must arrive in its own round
	tight         bool // the budgets are so small that players fall behind
	roundsBehind  int
	lanes         []world.Update
	serial        int
	lastPlayer    wire.PlayerID
	starting      []*player
	roundOrder    int
	wasBuffered   set[*call]
	unranked      map[*player]time.Duration
	log           []wire.Op // of the current round
}

func defaults() world.Settings { return world.Settings{Radius: 100, Sendrate: 1000} }

func newSim(t testing.TB, settings world.Settings, spatial bool) *sim {
	s := &sim{
		t: t, w: world.New(settings, spatial), interval: tick, lanes: make([]world.Update, 1), unranked: map[*player]time.Duration{},
		unpaced: settings.Sendrate == 1000 && settings.Budget == 0 && settings.Rings == nil,
		model: model{
			spatial: spatial, settings: settings,
			objects: map[wire.ObjectID]*object{}, serials: map[string]*object{}, calls: map[string]*call{},
		},
	}
	for id, name := range []string{"a", "b", "c", "+near"} {
		if err := s.w.Apply(&wire.Op{Kind: wire.OpName, Name: uint32(id), Text: []byte(name)}); err != nil {
			t.Fatal(err)
		}
	}
	return s
}

func (s *sim) unique(prefix string) []byte {
	s.serial++
	return fmt.Appendf(nil, "%s%d", prefix, s.serial)
}

// add makes a player that is not yet accepted.
func (s *sim) add() *player {
	s.lastPlayer++
	p := &player{
		id: s.lastPlayer, viewer: s.w.Add(s.lastPlayer), link: world.Link{MaxRecord: 200, Pace: 1},
		foci:   map[uint8]*focus{},
		groups: set[wire.GroupID]{}, tuned: map[wire.Setting]float32{}, client: newClient(), everNearDue: set[*call]{},
	}
	if p.id%4 != 1 {
		p.link.MaxRecord = 1000 // only with room for any usual state does the scan send at once
	}
	if p.id%2 == 0 {
		p.link.ConfirmedRound = s.w.Round()
	}
	s.players = append(s.players, p)
	return p
}

func (s *sim) accept(p *player) {
	p.accepted = true
	p.viewer.Accept()
}

// start has the next round admit or resync the player.
func (s *sim) start(p *player) {
	s.accept(p)
	if !slices.Contains(s.starting, p) {
		s.starting = append(s.starting, p)
	}
}

func (s *sim) join() *player {
	p := s.add()
	s.start(p)
	return p
}

func (s *sim) forget(p *player) {
	s.w.Forget(p.id)
	is := func(q *player) bool { return q == p }
	s.players, s.starting = slices.DeleteFunc(s.players, is), slices.DeleteFunc(s.starting, is)
}

func (s *sim) configure(settings world.Settings) {
	s.settings = settings
	s.w.Configure(settings)
}

func (s *sim) do(op wire.Op) {
	s.log = append(s.log, op)
	if err := s.w.Apply(&op); err != nil {
		s.t.Fatalf("%+v: %v", op, err)
	}
	s.apply(op)
}

func (s *sim) spawn(id wire.ObjectID, scope wire.Scope, owner wire.PlayerID, at wire.Position) {
	s.do(wire.Op{Kind: wire.OpSpawn, Object: id, Scope: scope, Owner: owner, At: at, Data: s.unique("o"), State: s.state()})
}

func (s *sim) state() []byte {
	s.serial++
	return fmt.Appendf(nil, "%018d", s.serial)
}

func (s *sim) move(id wire.ObjectID, to wire.Position) {
	s.do(wire.Op{Kind: wire.OpState, Object: id, At: to, State: s.state()})
}

func (s *sim) look(p *player, at wire.Position) {
	s.do(wire.Op{Kind: wire.OpFocus, Player: p.id, Focus: wire.FocusPoint, At: at})
}

// round lets one interval pass, and runs a round of the given ticks; of none for an idle one.
func (s *sim) round(ticks ...func()) { s.roundAfter(s.interval, ticks...) }

func (s *sim) roundAfter(wait time.Duration, ticks ...func()) {
	s.t.Helper()
	s.begin(wait)
	for _, ops := range ticks {
		s.tick++
		s.w.StartTick(s.tick)
		s.log = append(s.log, wire.Op{Kind: wire.OpEndTick})
		ops()
	}
	var woken []*player
	for _, p := range s.players {
		for _, f := range p.foci {
			if f.follows != nil {
				f.at = f.follows.at
			}
		}
		p.heard, p.told = nil, 0
		if s.w.Prepare(p.viewer) {
			woken = append(woken, p)
		}
	}
	s.w.Seal()
	s.serve(woken)
	s.w.Finish()
	for _, p := range s.players {
		if p.ready {
			s.failOn(p, s.check(p))
		} else {
			s.failOn(p, require(!p.viewer.Pending(), "it asks for rounds before it is ready"))
		}
	}
}

func (s *sim) begin(wait time.Duration) {
	s.now += wait
	s.rounds++
	s.w.Begin(s.now, s.interval)
	s.log, s.roundOrder, s.wasBuffered = s.log[:0], s.order, set[*call]{}
	for _, o := range s.objects {
		for _, c := range o.buffered {
			s.wasBuffered[c] = true
		}
	}
	for _, p := range s.players {
		s.beginRound(p)
	}
	for _, p := range s.starting {
		s.w.Admit(p.viewer)
		s.admit(p)
	}
	s.starting = nil
}

// serve runs the lanes in parallel, so that the race detector sees what updates share.
func (s *sim) serve(players []*player) {
	s.t.Helper()
	errs := make([]error, len(players))
	var lanes sync.WaitGroup
	for lane := range s.lanes {
		lanes.Go(func() {
			for i := lane; i < len(players); i += len(s.lanes) {
				p, u, size := players[i], &s.lanes[lane], 0
				u.Update(s.w, p.viewer, p.link)
				size, errs[i] = s.consume(p, u)
				p.viewer.Spend(size)
				p.bytes += size
			}
		})
	}
	lanes.Wait()
	for i, err := range errs {
		s.failOn(players[i], err)
	}
}

func (s *sim) failOn(p *player, err error) {
	s.t.Helper()
	if err == nil {
		return
	}
	var ops strings.Builder
	for _, op := range s.log {
		if op.Kind != wire.OpState {
			fmt.Fprintf(&ops, "\nop %d object %d scope %d player %d owner %d room %d group %d on %t name %d flags %d to %v %s parent %d",
				op.Kind, op.Object, op.Scope, op.Player, op.Owner, op.Room, op.Group, op.On, op.Name, op.Flags, op.To, op.Payload, op.Parent)
		}
	}
	s.t.Fatalf("tick %d, player %d in room %d and groups %v: %v%s", s.tick, p.id, p.room, p.groups, err, &ops)
}

// settle runs idle rounds until nothing is pending. Then every state must have come reliably.
func (s *sim) settle() {
	s.t.Helper()
	for _, p := range s.players {
		p.link.Congested, p.link.Blocked = false, false
	}
	s.round()
	for rounds := 0; slices.ContainsFunc(s.players, func(p *player) bool { return p.viewer.Pending() }); rounds++ {
		if rounds > 2000 {
			s.t.Fatal("viewers stay pending in a still world")
		}
		s.round()
	}
	for _, p := range s.players {
		if !p.ready {
			continue
		}
		_, err := s.checkView(p)
		s.failOn(p, errors.Join(err, p.checkCurrent()))
		for o := range p.view {
			s.failOn(p, require(p.ids[o.id].final, "a last state went unreliably"))
		}
		_, unranked := s.unranked[p]
		s.failOn(p, require(!unranked, "the view stays badly ranked"))
	}
	s.roundAfter(time.Second, func() {})
	for _, p := range s.players {
		s.failOn(p, require(p.told == 0, "it was told something in a still world"))
	}
}
