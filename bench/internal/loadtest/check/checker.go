package check

import (
	"github.com/throng-relay/throng/bench/internal/samplewire"
	"github.com/throng-relay/throng/client"
	"github.com/throng-relay/throng/internal/memory"
)

// Rules are what a player may expect, besides what the relay tells it.
type Rules struct {
	// Full checks every state. Without it they are only counted, or in an arena held against its poses, and compared at the end.
	Full bool
	// MaxVisible caps the view, and Nearest is how many of the nearest objects must be in it. 0 is no cap.
	MaxVisible, Nearest int
	// Sight gives the line of sight for a radius.
	Sight func(radius float64) float64
}

// A Checker follows one player from its welcome by the sample cell.
type Checker struct {
	findings  *Findings
	rules     Rules
	player    uint32
	welcome   samplewire.Welcome
	poses     *poses   // in an arena
	posed     []uint32 // by the client's index: places in the poses' cache
	posedTick uint32

	objects []object       // by the client's index
	changed []uint32       // by the client's index: the tick in each one's latest state. Apart, so that counting touches little memory
	indexOf map[uint32]int // in a town, where calls name objects
	inView  int
	tick    uint32 // the newest heard

	countTick client.Tick // of the latest state that was only counted
	countRow  *row

	radius float32
	share  float64 // of the ticks that the sendrate lets through
	self   samplewire.State
	since  uint32 // when the view was first filled

	begun    bool
	lastNews uint32
	news     samplewire.Tally
	rumour   uint32
	census   *samplewire.Census // answered in this poll
}

type object struct {
	id, owner       uint32
	counted         uint32 // the tick up to which its stay is in the findings
	heard           uint32 // the tick as of which its latest state came
	calls           uint32 // number of its latest door swing or hit
	spawned, inView bool
	door, dying     bool
}

// New starts checking a player.
func New(findings *Findings, rules Rules, player client.PlayerID, welcome samplewire.Welcome) *Checker {
	return &Checker{findings: findings, rules: rules, player: uint32(player), welcome: welcome, share: 1, indexOf: map[uint32]int{}}
}

// Begun reports whether the cell has heard that the player is ready.
func (c *Checker) Begun() bool { return c.begun }

// InView returns the size of the view.
func (c *Checker) InView() int { return c.inView }

// State takes an EventState.
func (c *Checker) State(e *client.Event) {
	tick := uint32(e.Tick)
	row := c.findings.row(tick)
	row.decoded++
	c.tick = max(c.tick, tick)
	switch {
	case c.rules.Full:
		c.checkState(e)
	case e.Index >= len(c.changed):
	case c.poses != nil:
		c.changed[e.Index] = c.tickOf(e)
	default:
		c.changed[e.Index], c.countTick, c.countRow = samplewire.StateTick(e.State), e.Tick, row
	}
}

// Count is State for the commonest case, small enough to be inlined. If it returns false it has done nothing.
func (c *Checker) Count(e *client.Event) bool {
	if c.countRow == nil || e.Tick != c.countTick || uint(e.Index) >= uint(len(c.changed)) {
		return false
	}
	c.countRow.decoded++
	c.changed[e.Index] = samplewire.StateTick(e.State)
	return true
}

// Prefetch starts to load what State will write.
func (c *Checker) Prefetch() {
	memory.PrefetchSlice(c.changed)
	memory.PrefetchSlice(c.posed)
}

// Handle takes any event.
func (c *Checker) Handle(e *client.Event) {
	c.tick = max(c.tick, uint32(e.Tick))
	switch e.Kind {
	case client.EventState:
		c.State(e)
	case client.EventSpawn:
		c.spawn(e)
	case client.EventEnter:
		c.enter(e)
	case client.EventLeave, client.EventRemove:
		c.leave(e)
	case client.EventOwner:
		if o := c.find(e); o != nil {
			o.owner = uint32(e.Owner)
		}
	case client.EventCall:
		c.call(e)
	case client.EventSettings:
		c.Tune(e.Radius, e.Sendrate)
	case client.EventReset:
		c.Finish()
	}
}

func (c *Checker) violate(kind, format string, args ...any) {
	c.findings.Violate(kind, "player %d, tick %d: "+format, append([]any{c.player, c.tick}, args...)...)
}

func (c *Checker) find(e *client.Event) *object {
	if e.Index < len(c.objects) && c.objects[e.Index].spawned && c.objects[e.Index].id == uint32(e.Object) {
		return &c.objects[e.Index]
	}
	c.violate(SpawnFirst, "%s of object %d, which is not spawned", e.Kind, e.Object)
	return nil
}

func (c *Checker) spawn(e *client.Event) {
	for e.Index >= len(c.objects) {
		c.objects, c.changed = append(c.objects, object{}), append(c.changed, 0)
	}
	id := uint32(e.Object)
	if _, twice := c.indexOf[id]; twice || c.objects[e.Index].spawned {
		c.violate(OnceAndInOrder, "object %d spawned twice", id)
		return
	}
	c.objects[e.Index] = object{id: id, owner: uint32(e.Owner), spawned: true, door: e.Type == samplewire.TypeDoor}
	if c.welcome.Town {
		c.indexOf[id] = e.Index
	}
}

func (c *Checker) enter(e *client.Event) {
	o := c.find(e)
	if o == nil {
		return
	}
	if o.inView {
		c.violate(OnceAndInOrder, "object %d entered twice", o.id)
		return
	}
	tick := uint32(e.Tick)
	o.inView, o.owner, o.heard = true, uint32(e.Owner), tick
	c.inView++
	c.changed[e.Index] = c.tickOf(e)
	row := c.findings.row(tick)
	row.decoded++
	row.entered++
	c.openStay(o, tick)
	if c.since == 0 {
		c.since = tick
	}
	if c.rules.Full {
		c.checkEntry(e)
	}
}

func (c *Checker) leave(e *client.Event) {
	o := c.find(e)
	if o == nil {
		return
	}
	switch {
	case o.inView:
		if e.Destroyed && c.welcome.Town && !o.dying {
			c.violate(SpawnFirst, "object %d was destroyed in view without its %s", o.id, samplewire.CallDie)
		}
		last := max(uint32(e.Tick), 1) - 1
		if e.Destroyed && c.changed[e.Index] == uint32(e.Tick) { // a released relay leaves this state out
			last++
		}
		c.closeStay(o, max(last, o.counted))
		o.inView = false
		c.inView--
	case e.Kind == client.EventLeave:
		c.violate(OnceAndInOrder, "object %d left, and was not in view", o.id)
	}
	if e.Kind == client.EventRemove {
		delete(c.indexOf, o.id)
		*o = object{}
	} else if !o.door {
		o.calls = 0 // hits go on out of view
	}
}

// openStay makes the object's changes due after this tick.
func (c *Checker) openStay(o *object, tick uint32) {
	o.counted = tick
	if !c.welcome.Town {
		c.findings.row(tick + 1).step += c.share
	}
}

// closeStay makes the object's changes due up to this tick, and no further.
func (c *Checker) closeStay(o *object, tick uint32) {
	if !c.welcome.Town {
		c.findings.row(tick + 1).step -= c.share
	} else if c.findings.Recording && tick > o.counted {
		c.findings.stays = append(c.findings.stays, stay{o.id, o.counted + 1, tick, float32(c.share)})
	}
}

// Tune takes the radius and the sendrate that now apply.
func (c *Checker) Tune(radius, sendrate float32) {
	c.radius = radius
	share := min(1, float64(sendrate)/float64(c.welcome.TickRate))
	if share == c.share || !(share > 0) {
		return
	}
	c.findings.Throttled = true
	c.eachInView(func(o *object) { c.closeStay(o, c.tick) })
	c.share = share
	c.eachInView(func(o *object) { c.openStay(o, c.tick) })
}

func (c *Checker) eachInView(visit func(*object)) {
	for i := range c.objects {
		if c.objects[i].inView {
			visit(&c.objects[i])
		}
	}
}

// Finish ends every stay at the newest tick heard, and forgets the world.
func (c *Checker) Finish() { c.FinishAt(0) }

// FinishAt is Finish for a player that was there until this tick, whether or not it heard of it.
func (c *Checker) FinishAt(tick uint32) {
	c.eachInView(func(o *object) { c.closeStay(o, max(tick, c.tick)) })
	c.objects, c.changed, c.inView, c.since = nil, nil, 0, 0
	clear(c.indexOf)
}

// EndPoll weighs a census against the view, once all that came with it has been taken in.
func (c *Checker) EndPoll() {
	if c.census != nil && c.census.Radius == c.radius {
		least := int64(c.census.Count)
		if c.rules.Nearest > 0 {
			least = min(least, int64(c.rules.Nearest))
		}
		c.findings.Seen += int64(c.inView)
		c.findings.Least += least
	}
	c.census = nil
}
