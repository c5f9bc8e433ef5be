package cell

import (
	"errors"
	"fmt"
	"time"

	"github.com/throng-relay/throng/internal/wire"
)

// AllowAway lets a player be away for up to a day at a time, as when its phone sleeps. EventAway and EventBack tell of it.
// Meanwhile the player keeps its seat, and its reliable calls are held. Past the time it leaves with ReasonAway. 0 allows none,
// and a negative time restores the default. An absence that has begun keeps its time; Kick ends it. On a relay that lets
// nobody be away, it fails with errors.ErrUnsupported.
func (l *Link) AllowAway(player PlayerID, allowed time.Duration) error {
	op, err := allowAwayOp(l.conn, player, allowed)
	if err != nil {
		return err
	}
	return l.submitOnPlayer(&op)
}

// AllowAwayAll is AllowAway for all players that have no time of their own. A negative one restores the relay's players.away.
func (l *Link) AllowAwayAll(allowed time.Duration) error {
	op, err := allowAwayOp(l.conn, 0, allowed)
	if err == nil {
		err = l.submit(&op)
	}
	if err == nil {
		l.world.allowAway = &op
	}
	return err
}

func allowAwayOp(relay *connection, player PlayerID, allowed time.Duration) (wire.Op, error) {
	switch {
	case allowed > wire.MaxAwayMS*time.Millisecond:
		return wire.Op{}, fmt.Errorf("%w: %v away; the most is 24h", ErrInvalid, allowed)
	case relay.lacks(wire.CellAway):
		return wire.Op{}, fmt.Errorf("%w: this relay lets no player be away", errors.ErrUnsupported)
	}
	return wire.Op{Kind: wire.OpAllowAway, Player: player, On: allowed >= 0, AwayMS: uint32(max(allowed, 0).Milliseconds())}, nil
}
