package cell

import "github.com/throng-relay/throng/internal/wire"

// Accept answers EventJoin, within 30 s. The player gets data, of at most 16 KiB.
func (l *Link) Accept(player PlayerID, data []byte) error {
	return l.submitOnPlayer(&wire.Op{Kind: wire.OpAccept, Player: player, Data: data})
}

// Refuse answers EventJoin. A native player gets text, of at most 1 KiB, and a plain one gets
// code as its disconnect code. EventLeave follows.
func (l *Link) Refuse(player PlayerID, code uint32, text string) error {
	return l.submitOnPlayer(&wire.Op{Kind: wire.OpRefuse, Player: player, Code: code, Text: []byte(text)})
}

// Kick ends a player once it has had its earlier reliable messages. The rest is as for Refuse.
func (l *Link) Kick(player PlayerID, code uint32, text string) error {
	return l.submitOnPlayer(&wire.Op{Kind: wire.OpKick, Player: player, Code: code, Text: []byte(text)})
}

// Focus centres a player's view on an object, and stays where that was if it is destroyed. With
// object 0 the player has no focus, as at first, and sees only what it owns and what is global.
func (l *Link) Focus(player PlayerID, object ObjectID) error {
	op := wire.Op{Kind: wire.OpFocus, Player: player}
	if object != 0 {
		if l.world.objects[object] == nil {
			return unknownObject(object)
		}
		op.Focus, op.Object = wire.FocusObject, object
	}
	return l.submitOnPlayer(&op)
}

// FocusAt centres a player's view on a point.
func (l *Link) FocusAt(player PlayerID, at Position) error {
	return l.submitOnPlayer(&wire.Op{Kind: wire.OpFocus, Player: player, Focus: wire.FocusPoint, At: at})
}

// SetPlayerRoom moves a player to a room. Its objects stay where they are.
func (l *Link) SetPlayerRoom(player PlayerID, room RoomID) error {
	return l.submitOnPlayer(&wire.Op{Kind: wire.OpPlayerRoom, Player: player, Room: room})
}

// SetMember puts a player in a group, or with on false takes it out.
func (l *Link) SetMember(player PlayerID, group GroupID, on bool) error {
	op := wire.Op{Kind: wire.OpMember, Player: player, Group: group, On: on}
	if err := l.players.check(player); err != nil {
		return err
	}
	if err := l.check(&op); err != nil {
		return err
	}
	return l.out.setGroup(&l.players.byID[player].groups, &op)
}

// Resync makes a player forget its world, and sends it again.
func (l *Link) Resync(player PlayerID) error {
	return l.submitOnPlayer(&wire.Op{Kind: wire.OpResync, Player: player})
}

// Transfer sends a player through a portal. The destination is another relay's portal.listen
// address, or a zone's name. Its cell gets handover, of at most 16 KiB, which the player can
// neither read nor forge. EventLeave with ReasonTransferred follows, or EventTransferFailed.
func (l *Link) Transfer(player PlayerID, destination string, handover []byte) error {
	return l.submitOnPlayer(&wire.Op{Kind: wire.OpTransfer, Player: player, Text: []byte(destination), Data: handover})
}

func (l *Link) submitOnPlayer(op *wire.Op) error {
	if err := l.players.check(op.Player); err != nil {
		return err
	}
	return l.submit(op)
}
