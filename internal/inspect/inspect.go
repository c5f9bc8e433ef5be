// Package inspect describes players and the world for operators. Its functions run on the loop, between rounds.
package inspect

import (
	"net/netip"
	"strings"
	"time"

	"github.com/throng-relay/throng/internal/roster"
	"github.com/throng-relay/throng/internal/telemetry"
	"github.com/throng-relay/throng/internal/wire"
	"github.com/throng-relay/throng/internal/world"
)

// Status sums up a relay. The settings are those in force, which the cell or the governor may have changed.
type Status struct {
	Players, PlayersMax, OnOwnPort, Queued, Away, Objects int
	CellAttached, Draining                                bool
	CellSilence                                           time.Duration // since its last tick, or since it attached
	Tick                                                  uint32
	TickHz, Radius, Sendrate                              float64
	MaxVisible, Budget, GovernorLevel                     int
}

// Publish sets the gauges.
func (s *Status) Publish(m *telemetry.Monitor) {
	m.Players.Set(float64(s.Players))
	m.PlayersOnOwnPort.Set(float64(s.OnOwnPort))
	m.Queued.Set(float64(s.Queued))
	m.Away.Set(float64(s.Away))
	m.Objects.Set(float64(s.Objects))
	m.Radius.Set(s.Radius)
	m.Sendrate.Set(s.Sendrate)
	m.MaxVisible.Set(float64(s.MaxVisible))
	m.Budget.Set(float64(s.Budget))
	m.GovernorLevel.Set(float64(s.GovernorLevel))
	if s.CellAttached {
		m.CellAttached.Set(1)
	} else {
		m.CellAttached.Set(0)
	}
}

// PlayerInfo describes a player that has a seat.
type PlayerInfo struct {
	ID               uint32
	Session          string // empty in a replay
	Name             string // the start of its join data, as text
	Address          netip.AddrPort
	Port             uint16 // the relay's
	Phase, Transport string
	Room             uint32
	RTT              time.Duration
	Loss             float64
	Visible, Backlog int
	Radius           float64
	X, Y             float32
	HasFocus         bool
	OtherFoci        [][2]float32 // X and Y of each
}

const nameLength = 64

// Name returns the start of a player's join data, as text.
func Name(p *roster.Player) string {
	data := p.Data()
	return strings.ToValidUTF8(string(data[:min(len(data), nameLength)]), "\uFFFD")
}

// Player describes one player.
func Player(p *roster.Player) PlayerInfo {
	peer := p.Session.Conn().Peer()
	path, backlog := p.Session.Path()
	info := PlayerInfo{
		ID: uint32(p.ID()), Session: p.SessionID().String(), Name: Name(p),
		Address: peer.Remote, Port: peer.Local.Port(), Phase: p.Phase().String(), RTT: path.RTT, Loss: float64(path.Loss), Backlog: backlog,
		Transport: peer.Transport.String(),
	}
	if p.Session.Away() {
		info.Phase = "away"
	}
	if v := p.Session.Viewer(); v != nil {
		info.Locate(v)
	}
	return info
}

// Locate fills in what a player's viewer knows.
func (info *PlayerInfo) Locate(v *world.Viewer) {
	focus, hasFocus := v.Focus()
	info.Room, info.Visible, info.Radius = uint32(v.Room()), v.Visible(), float64(v.Limits().Radius)
	info.X, info.Y, info.HasFocus = focus.X, focus.Y, hasFocus
	for _, at := range v.OtherFoci() {
		info.OtherFoci = append(info.OtherFoci, [2]float32{at.X, at.Y})
	}
}

// Players describes those that have a seat.
func Players(r *roster.Roster) []PlayerInfo {
	players := make([]PlayerInfo, 0, len(r.Players()))
	for _, p := range r.Players() {
		if p.ID() != 0 {
			players = append(players, Player(p))
		}
	}
	return players
}

// View lists the objects in a player's view.
func View(w *world.World, p *roster.Player) (view []uint32) {
	if v := p.Session.Viewer(); v != nil {
		for _, object := range w.View(v) {
			view = append(view, uint32(object))
		}
	}
	return view
}

// An Explanation says why a player does or does not see an object.
type Explanation struct {
	Visible    bool
	Rule, Text string
}

// Why explains one object's place in one player's view. It fails if the object does not exist.
func Why(w *world.World, p *roster.Player, object uint32) (why Explanation, err error) {
	v := p.Session.Viewer()
	if v == nil {
		return Explanation{Rule: "not_ready", Text: "the player is waiting for a cell"}, nil
	}
	if p.Session.Away() {
		return Explanation{Rule: "not_ready", Text: "the player is away"}, nil
	}
	why.Visible, why.Rule, why.Text, err = w.Why(v, wire.ObjectID(object))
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
	ID, Type, Owner, Parent uint32
	X, Y, Size, Range       float32
	Private                 bool
}

// Room returns a room's objects, or an even sample of limit of them.
func Room(w *world.World, room uint32, limit int) (m Map) {
	for _, id := range w.Rooms() {
		m.Rooms = append(m.Rooms, uint32(id))
	}
	total, objects := w.Sample(wire.RoomID(room), limit)
	m.Total, m.Objects = total, make([]MapObject, 0, max(min(total, limit), 0))
	for o, at := range objects {
		m.Objects = append(m.Objects, MapObject{
			ID: uint32(o.ID), Type: o.Type, Owner: uint32(o.Owner), Parent: uint32(o.Parent()),
			X: at.X, Y: at.Y, Size: o.Traits().Size, Range: o.Traits().Range, Private: o.Private(),
		})
	}
	return m
}
