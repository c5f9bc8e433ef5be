package engine

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/throng-relay/throng/internal/wire"
)

// What follows is for operators. Each call runs on the loop, between two rounds.

// Status sums up a relay. The settings are those in force, which the cell or the governor may have changed.
type Status struct {
	Players, PlayersMax, OnOwnPort, Queued, Objects int
	CellAttached, Draining                          bool
	Tick                                            uint32
	TickHz, Radius, Sendrate                        float64
	MaxVisible, Budget, GovernorLevel               int
}

// Status returns the relay's state now.
func (e *Engine) Status() (status Status) {
	e.ask(func() { status = e.status() })
	return status
}

func (e *Engine) status() Status {
	limits := e.world.Limits()
	status := Status{
		Players: e.roster.seated, PlayersMax: e.config.Players.Max, OnOwnPort: e.roster.onOwnPort, Queued: e.admission.waitingCount, Objects: e.world.Objects(),
		CellAttached: e.cell != nil, Draining: e.draining.Load(), Tick: uint32(e.world.Tick()),
		Radius: float64(cmp.Or(limits.Radius, e.world.Settings().Radius)), Sendrate: float64(limits.Sendrate),
		MaxVisible: limits.MaxVisible, Budget: limits.Budget, GovernorLevel: len(e.governor.steps),
	}
	if s := &e.cellState; s.interval > 0 && e.now.Sub(s.lastAt) < clockPause {
		status.TickHz = 1 / s.interval.Seconds()
	}
	return status
}

// PlayerInfo describes a player that has a seat.
type PlayerInfo struct {
	ID               uint32
	Name             string // the start of its join data, as text
	Address          netip.AddrPort
	Port             uint16 // the relay's
	Phase            string
	Room             uint32
	RTT              time.Duration
	Loss             float64
	Visible, Backlog int
	Radius           float64
	X, Y             float32
	HasFocus         bool
}

const nameLength = 64

func (p *player) info() PlayerInfo {
	c := p.conn
	info := PlayerInfo{
		ID: uint32(p.id), Name: strings.ToValidUTF8(string(p.data[:min(len(p.data), nameLength)]), "\uFFFD"),
		Address: c.remote, Port: c.socket.LocalAddr().Port(), Phase: p.phase.String(),
	}
	c.locked(func() {
		stats := c.peer.Stats()
		info.RTT, info.Loss, info.Backlog = stats.RTT, float64(stats.Loss), c.peer.Backlog()
	})
	if v := p.viewer; v != nil {
		focus, hasFocus := v.Focus()
		info.Room, info.Visible, info.Radius = uint32(v.Room()), v.Visible(), float64(v.Limits().Radius)
		info.X, info.Y, info.HasFocus = focus.X, focus.Y, hasFocus
	}
	return info
}

// Players lists the players by id.
func (e *Engine) Players() (players []PlayerInfo) {
	e.ask(func() {
		players = make([]PlayerInfo, 0, len(e.roster.byID))
		for _, p := range e.roster.byID {
			players = append(players, p.info())
		}
	})
	slices.SortFunc(players, func(a, b PlayerInfo) int { return cmp.Compare(a.ID, b.ID) })
	return players
}

func (e *Engine) withPlayer(id uint32, work func(*player)) (found bool) {
	e.ask(func() {
		if p := e.roster.byID[wire.PlayerID(id)]; p != nil {
			found = true
			work(p)
		}
	})
	return found
}

// Player describes one player, and lists the objects in its view.
func (e *Engine) Player(id uint32) (info PlayerInfo, view []uint32, ok bool) {
	ok = e.withPlayer(id, func(p *player) {
		if info = p.info(); p.viewer != nil {
			for _, object := range e.world.View(p.viewer) {
				view = append(view, uint32(object))
			}
		}
	})
	return info, view, ok
}

// Kick ends a player, and says whether there was one.
func (e *Engine) Kick(id uint32, text string) bool {
	return e.withPlayer(id, func(p *player) { e.end(p, ending{reason: wire.ReasonKicked, text: text}) })
}

// An Explanation says why a player does or does not see an object.
type Explanation struct {
	Visible    bool
	Rule, Text string
}

// Why explains one object's place in one player's view. It fails if either does not exist.
func (e *Engine) Why(id, object uint32) (why Explanation, err error) {
	err = fmt.Errorf("player %d does not exist", id)
	e.withPlayer(id, func(p *player) {
		if p.viewer == nil {
			why, err = Explanation{Rule: "not_ready", Text: "the player is waiting for a cell"}, nil
		} else {
			why.Visible, why.Rule, why.Text, err = e.world.Why(p.viewer, wire.ObjectID(object))
		}
	})
	return why, err
}

// A Map is where the objects of one room are.
type Map struct {
	Rooms   []uint32
	Total   int
	Objects []MapObject
}

// A MapObject is one object on a Map.
type MapObject struct {
	ID, Type, Owner uint32
	X, Y            float32
}

// Map returns a room's objects, or an even sample of limit of them.
func (e *Engine) Map(room uint32, limit int) (m Map) {
	e.ask(func() {
		for _, id := range e.world.Rooms() {
			m.Rooms = append(m.Rooms, uint32(id))
		}
		total, objects := e.world.InRoom(wire.RoomID(room))
		m.Total, m.Objects = total, make([]MapObject, 0, max(min(total, limit), 0))
		credit := 0
		for o, at := range objects {
			if credit += min(total, limit); credit >= total {
				credit -= total
				m.Objects = append(m.Objects, MapObject{uint32(o.ID), o.Type, uint32(o.Owner), at.X, at.Y})
			}
		}
	})
	return m
}
