package sim

import (
	"cmp"
	"maps"
	"slices"

	"github.com/throng-relay/throng/cell"
)

// The model knows what docs/protocol.md says of views and audiences, and works it out afresh for each question.

const modelRadius = 100

// A modelObject is one life of an id. Its serial is also its spawn data.
type modelObject struct {
	cell.Object
	serial, state int
	dead          bool
	hiddenFrom    uint32 // a bit for each player id
	hidden, shown uint32 // a bit for each group
	size, sight   float32
	private       bool
	privateTo     cell.GroupID
	parent        int // a serial
}

type modelPlayer struct {
	id        cell.PlayerID
	room      cell.RoomID
	foci      [2]cell.Position
	hasSecond bool
	groups    uint32 // a bit for each
}

// A moment is the world at the end of one tick, with the objects that the tick destroyed.
type moment struct {
	objects map[int]modelObject // by serial
	players []modelPlayer
}

func (m moment) clone() moment { return moment{maps.Clone(m.objects), slices.Clone(m.players)} }

func (p modelPlayer) mayKnow(o modelObject) bool {
	hidden := o.hiddenFrom>>p.id&1 != 0 || o.hidden&p.groups != 0 || o.private && p.groups>>o.privateTo&1 == 0
	return o.Room == p.room && (o.Owner == p.id || !hidden)
}

func (m moment) sees(player int, o modelObject) bool {
	switch p := m.players[player]; {
	case !p.mayKnow(o):
		return false
	case m.seesAnywhere(p, o):
		return true
	case o.parent != 0:
		return m.sees(player, m.objects[o.parent])
	default:
		return o.isNear(p.foci[0]) || p.hasSecond && o.isNear(p.foci[1])
	}
}

func (m moment) seesAnywhere(p modelPlayer, o modelObject) bool {
	carries := func(rider modelObject) bool { return m.seesAnywhere(p, rider) }
	return p.mayKnow(o) && (o.Owner == p.id || o.Scope == cell.Global || o.shown&p.groups != 0 || slices.ContainsFunc(m.riders(o), carries))
}

// riders returns the living ones.
func (m moment) riders(parent modelObject) (riders []modelObject) {
	for _, o := range m.objects {
		if o.parent == parent.serial && !o.dead {
			riders = append(riders, o)
		}
	}
	return riders
}

// isNear has no margin for leaving, because the game's lattice has no distance within it.
func (o modelObject) isNear(focus cell.Position) bool {
	x, y, height := o.Position.X-focus.X, o.Position.Y-focus.Y, o.Position.Height-focus.Height
	reach := o.size + cmp.Or(o.sight, modelRadius)
	return x*x+y*y+height*height <= reach*reach
}

func (m moment) has(player int, o modelObject) bool {
	return !o.dead && (m.sees(player, o) || o.Scope == cell.Known && m.players[player].mayKnow(o))
}

// A history is every moment, by tick.
type history map[cell.Tick]moment

// seenIn counts the ticks from first to last in which an object existed, and those in which a player saw it.
func (h history) seenIn(player, serial int, first, last cell.Tick) (existed, seen int) {
	for tick := first; tick <= last; tick++ {
		if o, ok := h[tick].objects[serial]; ok {
			existed++
			if h[tick].sees(player, o) {
				seen++
			}
		}
	}
	return existed, seen
}

// object returns an object as it was at a tick, or at its death before that.
func (h history) object(serial int, tick cell.Tick) (o modelObject, ok bool) {
	for ; !ok && h[tick].objects != nil; tick-- {
		o, ok = h[tick].objects[serial]
	}
	return o, ok
}

// endOf returns a round's last moment, with each object that died in the round as it then was. Such a one is judged by
// where the player's foci, or its own parent, are at the end.
func (h history) endOf(r *round) moment {
	end := moment{objects: map[int]modelObject{}, players: h[r.last].players}
	for tick := r.before + 1; tick <= r.last; tick++ {
		maps.Copy(end.objects, h[tick].objects)
	}
	return end
}
