package engine

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/throng-relay/throng/internal/inspect"
	"github.com/throng-relay/throng/internal/roster"
	"github.com/throng-relay/throng/internal/session"
	"github.com/throng-relay/throng/internal/wire"
)

// Status returns the relay's state now.
func (e *Engine) Status() (status inspect.Status) {
	e.mailbox.Ask(func() { status = e.loop.status() })
	return status
}

// Players lists the players by id.
func (e *Engine) Players() (players []inspect.PlayerInfo) {
	e.mailbox.Query(func() { players = inspect.Players(e.loop.roster) })
	slices.SortFunc(players, func(a, b inspect.PlayerInfo) int { return cmp.Compare(a.ID, b.ID) })
	return players
}

func (e *Engine) withPlayer(id uint32, work func(*roster.Player)) (found bool) {
	e.mailbox.Query(func() {
		if p := e.loop.roster.Find(wire.PlayerID(id)); p != nil {
			found = true
			work(p)
		}
	})
	return found
}

// Player describes one player, and lists the objects in its view.
func (e *Engine) Player(id uint32) (info inspect.PlayerInfo, view []uint32, ok bool) {
	ok = e.withPlayer(id, func(p *roster.Player) { info, view = inspect.Player(p), inspect.View(e.loop.cell.World, p) })
	return info, view, ok
}

// Kick ends a player, and says whether there was one.
func (e *Engine) Kick(id uint32, text string) bool {
	return e.withPlayer(id, func(p *roster.Player) { e.loop.roster.End(p, session.Ending{Reason: wire.ReasonKicked, Text: text}) })
}

// Why explains one object's place in one player's view. It fails if either does not exist.
func (e *Engine) Why(id, object uint32) (why inspect.Explanation, err error) {
	err = fmt.Errorf("player %d does not exist", id)
	e.withPlayer(id, func(p *roster.Player) { why, err = inspect.Why(e.loop.cell.World, p, object) })
	return why, err
}

// Object describes one object. It fails if that does not exist.
func (e *Engine) Object(id uint32) (info inspect.ObjectInfo, err error) {
	err = ErrClosed
	e.mailbox.Query(func() { info, err = inspect.Object(e.loop.cell, id) })
	return info, err
}

// Map returns a room's objects, or an even sample of limit of them.
func (e *Engine) Map(room uint32, limit int) (m inspect.Map) {
	e.mailbox.Query(func() { m = inspect.Room(e.loop.cell.World, room, limit) })
	return m
}
