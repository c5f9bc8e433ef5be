package cell

import (
	"fmt"

	"github.com/throng-relay/throng/internal/wire"
)

// Audience says who gets a call or a packet. The zero Audience is ToAll(0).
//
// A call on an object goes only to players in that object's room, whichever room the audience
// names, and never to those from whom it is hidden.
type Audience struct{ to wire.Audience }

// ToAll is the players of a room that are ready.
func ToAll(room RoomID) Audience { return Audience{wire.Audience{Kind: wire.ToAll, Room: room}} }

// ToAllBut is ToAll without one player.
func ToAllBut(room RoomID, player PlayerID) Audience {
	return Audience{wire.Audience{Kind: wire.ToAllBut, Room: room, Player: player}}
}

// ToOwner is the owner of the call's object.
func ToOwner() Audience { return Audience{wire.Audience{Kind: wire.ToOwner}} }

// ToPlayer is one player.
func ToPlayer(player PlayerID) Audience {
	return Audience{wire.Audience{Kind: wire.ToPlayer, Player: player}}
}

// ToList is up to 65,536 players. Those that have left are skipped.
func ToList(players ...PlayerID) Audience {
	return Audience{wire.Audience{Kind: wire.ToList, List: players}}
}

// ToGroup is the members of a group.
func ToGroup(group GroupID) Audience {
	return Audience{wire.Audience{Kind: wire.ToGroup, Group: group}}
}

// ToEveryRoom is all players that are ready.
func ToEveryRoom() Audience { return Audience{wire.Audience{Kind: wire.ToEveryRoom}} }

// address gives op its audience, without the players who have left, and checks it.
func (l *Link) address(op *wire.Op, audience Audience) error {
	to := audience.to
	switch {
	case op.Object != 0 && l.world.objects[op.Object] == nil:
		return unknownObject(op.Object)
	case to.Kind == wire.ToOwner && op.Object == 0:
		return fmt.Errorf("%w: ToOwner needs an object", ErrInvalid)
	case to.Kind == wire.ToPlayer && l.players.byID[to.Player] == nil:
		return l.players.check(to.Player)
	case to.Kind == wire.ToAllBut && l.players.byID[to.Player] == nil:
		to = wire.Audience{Kind: wire.ToAll, Room: to.Room}
	case to.Kind == wire.ToList:
		to.List = l.players.present(to.List)
	}
	op.To = to
	return l.check(op)
}
