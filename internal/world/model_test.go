package world_test

import (
	"maps"
	"math"
	"slices"

	"github.com/throng-relay/throng/aoi"
	"github.com/throng-relay/throng/internal/wire"
	"github.com/throng-relay/throng/internal/world"
)

// The model follows the cell's ops by brute force, and shares no logic with the world.

type set[T comparable] map[T]bool

func (s set[T]) meets(other set[T]) bool {
	for member, on := range s {
		if on && other[member] {
			return true
		}
	}
	return false
}

type object struct {
	id                wire.ObjectID
	serial            string // its spawn data, which no other object has
	scope             wire.Scope
	owner             wire.PlayerID
	room              wire.RoomID
	at                aoi.Point
	state, ownerState string
	born, changed     wire.Tick
	dead, called      bool
	everHidden        bool
	sawDeath          set[wire.PlayerID] // those whom the rules let know of it when it died
	shares, hideGroup set[wire.GroupID]
	hidePlayer        set[wire.PlayerID]
	buffered          []*call
}

type call struct {
	op             wire.Op
	object         *object
	near, buffered bool
	order          int
}

type player struct {
	id              wire.PlayerID
	viewer          *world.Viewer
	link            world.Link
	accepted, ready bool
	room            wire.RoomID
	groups          set[wire.GroupID]
	follows         *object
	focus           aoi.Point
	hasFocus        bool
	tuned           map[wire.Setting]float32
	held            []*call
	client

	// For checkBehind.
	owed          []*call
	everNearDue   set[*call]
	latestCall    int
	admittedOrder int

	// Of the current round.
	due       []*call         // all that it must get but + calls and replays on objects, in order
	nearDue   []nearCall      // the + calls whose audience it was in
	permitted set[*object]    // the rules let it hear of these at some moment
	barredAt  map[*object]int // the op that last lifted a bar, or stillBarred
	before    set[*object]    // its view when the round began
}

const stillBarred = math.MaxInt

type nearCall struct {
	*call
	barredBefore bool
}

type model struct {
	spatial  bool
	settings world.Settings
	tick     wire.Tick
	order    int
	objects  map[wire.ObjectID]*object
	serials  map[string]*object
	calls    map[string]*call // by payload
	players  []*player
	buffered []*call
}

func (m *model) player(id wire.PlayerID) *player {
	for _, p := range m.players {
		if p.id == id {
			return p
		}
	}
	return nil
}

// rule names the first rule that applies, as Why does.
func (p *player) rule(o *object) string {
	switch {
	case o.room != p.room:
		return "room"
	case o.owner == p.id:
		return "owner"
	case p.isHidden(o):
		return "hidden"
	case o.scope == wire.Global:
		return "global"
	case o.shares.meets(p.groups):
		return "group"
	}
	return "distance"
}

func (p *player) isHidden(o *object) bool {
	return o.owner != p.id && (o.hidePlayer[p.id] || o.hideGroup.meets(p.groups))
}

func (p *player) mayKnow(o *object) bool {
	rule := p.rule(o)
	return rule != "room" && rule != "hidden"
}

func (m *model) setting(p *player, setting wire.Setting) float32 {
	if value, ok := p.tuned[setting]; ok && value >= 0 {
		return value
	}
	return m.settings.Get(world.Setting(setting))
}

// sees says whether the object belongs in the view, were there no cap.
func (m *model) sees(p *player, o *object) bool {
	if p.rule(o) != "distance" || !m.spatial {
		return p.mayKnow(o)
	}
	radius := m.setting(p, wire.SettingRadius)
	if p.before[o] {
		radius *= 1.05
	}
	return p.hasFocus && o.at.DistanceSquared(p.focus) <= radius*radius
}

func (c *call) isDirect() bool { return c.op.To.Kind >= wire.ToOwner && c.op.To.Kind <= wire.ToGroup }

func (c *call) isFor(p *player) bool {
	to := c.op.To
	inRoom := c.object != nil || p.room == to.Room
	return (c.object == nil || p.mayKnow(c.object)) && [...]bool{
		wire.ToAll:       inRoom,
		wire.ToAllBut:    inRoom && p.id != to.Player,
		wire.ToOwner:     c.object != nil && c.object.owner == p.id,
		wire.ToPlayer:    p.id == to.Player,
		wire.ToList:      slices.Contains(to.List, p.id),
		wire.ToGroup:     p.groups[to.Group],
		wire.ToEveryRoom: true,
	}[to.Kind]
}

func (m *model) apply(op wire.Op) {
	m.order++
	o, p := m.objects[op.Object], m.player(op.Player)
	switch op.Kind {
	case wire.OpSpawn:
		o = &object{
			id: op.Object, serial: string(op.Data), scope: op.Scope, owner: op.Owner, room: op.Room, at: aoi.Point(op.At),
			state: string(op.State), born: m.tick, changed: m.tick,
			shares: set[wire.GroupID]{}, hideGroup: set[wire.GroupID]{}, hidePlayer: set[wire.PlayerID]{},
		}
		m.objects[o.id], m.serials[o.serial] = o, o
	case wire.OpCall:
		m.call(op, o)
		return
	case wire.OpUnbuffer:
		m.unbuffer(op.Name, o, op.Room)
		return
	case wire.OpFocus, wire.OpTune, wire.OpPlayerRoom, wire.OpMember:
		if p != nil {
			m.applyToPlayer(p, o, op)
			m.notePlayer(p)
		}
		return
	default:
		m.applyToObject(o, op)
	}
	if op.Kind != wire.OpState && !o.dead {
		for _, p := range m.players {
			m.note(p, o)
		}
	}
}

func (m *model) applyToObject(o *object, op wire.Op) {
	switch op.Kind {
	case wire.OpState:
		if o.state != string(op.State) {
			o.changed = m.tick
		}
		o.at, o.state = aoi.Point(op.At), string(op.State)
	case wire.OpDestroy:
		o.dead, o.sawDeath = true, set[wire.PlayerID]{}
		for _, p := range m.players {
			o.sawDeath[p.id] = p.mayKnow(o)
		}
		delete(m.objects, o.id)
	case wire.OpOwner:
		o.owner = op.Owner
	case wire.OpOwnerState:
		o.ownerState = string(op.State)
	case wire.OpObjectRoom:
		o.room = op.Room
	case wire.OpShare:
		o.shares[op.Group] = op.On
	case wire.OpHide:
		o.everHidden = true
		if op.FromGroup {
			o.hideGroup[op.Group] = op.On
		} else {
			o.hidePlayer[op.Player] = op.On
		}
	}
}

func (m *model) applyToPlayer(p *player, o *object, op wire.Op) {
	switch op.Kind {
	case wire.OpFocus:
		p.follows, p.focus, p.hasFocus = o, aoi.Point(op.At), op.Focus != wire.FocusNone
	case wire.OpTune:
		p.tuned[op.Setting] = op.Value
	case wire.OpMember:
		p.groups[op.Group] = op.On
	case wire.OpPlayerRoom:
		moved := p.room != op.Room
		p.room = op.Room
		for _, c := range m.buffered {
			if moved && p.ready && c.op.To.Kind <= wire.ToAllBut && c.isFor(p) {
				p.due = append(p.due, c)
			}
		}
	}
}

// note keeps the round's history of what the rules allow.
func (m *model) note(p *player, o *object) {
	if !p.mayKnow(o) {
		p.barredAt[o] = stillBarred
		if o.born == m.tick && !o.called {
			delete(p.permitted, o)
		}
		return
	}
	if p.barredAt[o] == stillBarred {
		p.barredAt[o] = m.order
	}
	p.permitted[o] = true
}

func (m *model) notePlayer(p *player) {
	for _, o := range m.objects {
		m.note(p, o)
	}
}

func (m *model) call(op wire.Op, o *object) {
	c := &call{op: op, object: o, near: op.Name == nearName, buffered: op.Flags&wire.FlagBuffered != 0, order: m.order}
	m.calls[string(op.Payload)] = c
	if o != nil {
		o.called = true
	}
	if c.buffered {
		list := m.unbuffer(op.Name, o, op.To.Room)
		*list = append(*list, c)
	}
	direct := c.isDirect()
	for _, p := range m.players {
		switch {
		case !c.isFor(p):
		case p.ready && c.near:
			_, barred := p.barredAt[o]
			p.everNearDue[c] = true
			p.nearDue = append(p.nearDue, nearCall{c, barred})
		case p.ready:
			p.due = append(p.due, c)
		case !p.accepted || c.near || op.Flags == wire.FlagUnreliable:
		case direct, c.buffered && o != nil && len(p.held) > 0:
			p.held = append(p.held, c)
		}
	}
}

func (m *model) unbuffer(name uint32, o *object, room wire.RoomID) *[]*call {
	list := &m.buffered
	if o != nil {
		list = &o.buffered
	}
	*list = slices.DeleteFunc(*list, func(c *call) bool { return c.op.Name == name && (o != nil || c.op.To.Room == room) })
	return list
}

func (m *model) admit(p *player) {
	p.ready, p.client, p.before, p.due = true, newClient(), nil, nil
	for _, c := range m.buffered {
		if c.isFor(p) && !slices.Contains(p.held, c) {
			p.due = append(p.due, c)
		}
	}
	for _, c := range p.held {
		if c.isDirect() || !c.object.dead && p.mayKnow(c.object) && slices.Contains(c.object.buffered, c) {
			p.due = append(p.due, c)
		}
	}
	slices.SortFunc(p.due, func(a, b *call) int { return a.order - b.order })
	p.held, p.admittedOrder = nil, m.order
}

func (m *model) beginRound(p *player) {
	p.due, p.nearDue, p.permitted, p.barredAt, p.before = nil, nil, set[*object]{}, map[*object]int{}, maps.Clone(p.view)
	for _, o := range m.objects {
		if p.mayKnow(o) {
			p.permitted[o] = true
		} else {
			p.barredAt[o] = stillBarred
		}
	}
}
