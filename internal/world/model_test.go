package world_test

import (
	"cmp"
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
	id                      wire.ObjectID
	serial                  string // its spawn data, which no other object has
	scope                   wire.Scope
	owner                   wire.PlayerID
	room                    wire.RoomID
	at                      aoi.Point
	state, ownerState       string
	born, changed           wire.Tick
	dead, called            bool
	everHidden              bool
	sawDeath                set[wire.PlayerID] // those whom the rules let know of it when it died
	shares, hideGroup       set[wire.GroupID]
	hidePlayer              set[wire.PlayerID]
	buffered                []*call
	size, sight, importance float32
	private                 bool
	privateTo               wire.GroupID
	parent                  *object
	riders                  set[*object]
	detachedAt              int // the round in which it last stopped being a rider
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
	foci            map[uint8]*focus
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

type focus struct {
	follows *object
	at      aoi.Point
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
	rounds   int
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
	case o.hidePlayer[p.id] || o.hideGroup.meets(p.groups):
		return "hidden"
	case p.isHidden(o):
		return "private"
	case o.scope == wire.Global:
		return "global"
	case o.shares.meets(p.groups):
		return "group"
	}
	for rider := range o.riders {
		if slices.Contains([]string{"owner", "global", "group", "carrier"}, p.rule(rider)) {
			return "carrier"
		}
	}
	if o.parent != nil {
		return "rider"
	}
	return "distance"
}

func (p *player) isHidden(o *object) bool {
	return o.owner != p.id && (o.hidePlayer[p.id] || o.hideGroup.meets(p.groups) || o.private && !p.groups[o.privateTo])
}

func (p *player) mayKnow(o *object) bool {
	return o.room == p.room && !p.isHidden(o)
}

func (m *model) setting(p *player, setting wire.Setting) float32 {
	if value, ok := p.tuned[setting]; ok && value >= 0 {
		return value
	}
	return m.settings.Get(world.Setting(setting))
}

// sees says whether the object belongs in the view, were there no cap.
func (m *model) sees(p *player, o *object) bool {
	if p.rule(o) == "rider" {
		return m.sees(p, o.parent)
	}
	if p.rule(o) != "distance" || !m.spatial {
		return p.mayKnow(o)
	}
	if p.before[o] {
		return m.isWithin(p, o, 1.05)
	}
	return m.isWithin(p, o, 1)
}

func (m *model) isWithin(p *player, o *object, share float32) bool {
	if radius := m.setting(p, wire.SettingRadius) * share; o.size+o.sight == 0 {
		return p.nearest2(o) <= radius*radius
	}
	return m.share(p, o) <= float64(share)
}

func (p *player) nearest2(o *object) float32 {
	d2 := float32(math.Inf(1))
	for _, f := range p.foci {
		d2 = min(d2, o.at.DistanceSquared(f.at))
	}
	return d2
}

// share is the distance to an object's edge, over that from which it is seen.
func (m *model) share(p *player, o *object) float64 {
	return max(math.Sqrt(float64(p.nearest2(o)))-float64(o.size), 0) / float64(cmp.Or(o.sight, m.setting(p, wire.SettingRadius)))
}

func (m *model) setParent(o, parent *object) {
	if o.parent != nil {
		delete(o.parent.riders, o)
		o.detachedAt = m.rounds
	}
	if o.parent = parent; parent != nil {
		parent.riders[o] = true
	}
}

// family returns an object and all that it carries.
func (o *object) family() []*object {
	all := []*object{o}
	for rider := range o.riders {
		all = append(all, rider.family()...)
	}
	return all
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
			state: string(op.State), born: m.tick, changed: m.tick, importance: 1, riders: set[*object]{},
			shares: set[wire.GroupID]{}, hideGroup: set[wire.GroupID]{}, hidePlayer: set[wire.PlayerID]{},
		}
		m.objects[o.id], m.serials[o.serial] = o, o
	case wire.OpCall:
		m.call(op, o)
		return
	case wire.OpUnbuffer:
		m.unbuffer(op.Name, o, op.Room)
		return
	case wire.OpFocus, wire.OpNthFocus, wire.OpTune, wire.OpPlayerRoom, wire.OpMember:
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
			for _, o := range o.family() {
				m.note(p, o)
			}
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
		m.setParent(o, nil)
		for rider := range o.riders {
			m.setParent(rider, nil)
		}
	case wire.OpOwner:
		o.owner = op.Owner
	case wire.OpOwnerState:
		o.ownerState = string(op.State)
	case wire.OpObjectRoom:
		if o.room != op.Room {
			m.setParent(o, nil)
		}
		for _, o := range o.family() {
			o.room = op.Room
		}
	case wire.OpSize:
		o.size = op.Value
	case wire.OpRange:
		o.sight = op.Value
	case wire.OpImportance:
		o.importance = op.Value
	case wire.OpAttach:
		m.setParent(o, m.objects[op.Parent])
	case wire.OpPrivate:
		o.private, o.privateTo, o.everHidden = op.On, op.Group, true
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
	case wire.OpFocus, wire.OpNthFocus:
		p.foci[op.Nth] = &focus{o, aoi.Point(op.At)}
		if op.Focus == wire.FocusNone {
			delete(p.foci, op.Nth)
		}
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
