package sim

import (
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
}

type modelPlayer struct {
	id     cell.PlayerID
	room   cell.RoomID
	focus  cell.Position
	groups uint32 // a bit for each
}

// A moment is the world at the end of one tick, with the objects that the tick destroyed.
type moment struct {
	objects map[int]modelObject // by serial
	players []modelPlayer
}

func (m moment) clone() moment { return moment{maps.Clone(m.objects), slices.Clone(m.players)} }

func (p modelPlayer) mayKnow(o modelObject) bool {
	hidden := o.hiddenFrom>>p.id&1 != 0 || o.hidden&p.groups != 0
	return o.Room == p.room && (o.Owner == p.id || !hidden)
}

// sees has no margin for leaving, because the game's lattice has no distance within it.
func (p modelPlayer) sees(o modelObject) bool {
	x, y, height := o.Position.X-p.focus.X, o.Position.Y-p.focus.Y, o.Position.Height-p.focus.Height
	near := x*x+y*y+height*height <= modelRadius*modelRadius
	return p.mayKnow(o) && (near || o.Owner == p.id || o.Scope == cell.Global || o.shown&p.groups != 0)
}

func (p modelPlayer) has(o modelObject) bool {
	return !o.dead && (p.sees(o) || o.Scope == cell.Known && p.mayKnow(o))
}

// A history is every moment, by tick.
type history map[cell.Tick]moment

// seenIn counts the ticks from first to last in which an object existed, and those in which a player saw it.
func (h history) seenIn(player, serial int, first, last cell.Tick) (existed, seen int) {
	for tick := first; tick <= last; tick++ {
		if o, ok := h[tick].objects[serial]; ok {
			existed++
			if h[tick].players[player].sees(o) {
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
