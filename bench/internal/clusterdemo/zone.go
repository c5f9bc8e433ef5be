package clusterdemo

import (
	"context"
	"encoding/binary"
	"errors"
	"math/rand/v2"
	"sync/atomic"

	"github.com/throng-relay/throng/cell"
)

const mapSize = 400

// A zone is a cell whose avatars walk to a portal along one side of its map.
type zone struct {
	next           string  // the zone behind the portal
	heading, speed float32 // along X; speed is for one tick

	players, turnedBack atomic.Int64

	link    *cell.Link
	avatars map[cell.PlayerID]*avatar
}

type avatar struct {
	at       cell.Position
	pace     float32
	inPortal bool
}

func (z *zone) run(ctx context.Context, url string) (err error) {
	if z.link, err = cell.Dial(url, cell.Options{}); err != nil {
		return err
	}
	z.avatars = map[cell.PlayerID]*avatar{}
	return errors.Join(every(ctx, tickEvery, z.step), z.link.Close())
}

func (z *zone) step() (err error) {
	for event := range z.link.Poll() {
		err = errors.Join(err, z.handle(event))
	}
	for player, a := range z.avatars {
		err = errors.Join(err, z.walk(player, a))
	}
	z.link.EndTick()
	z.players.Store(int64(len(z.avatars)))
	return err
}

func (z *zone) handle(e cell.Event) error {
	id := cell.ObjectID(e.Player)
	switch e.Kind {
	case cell.EventJoin:
		a := z.place(e.Handover)
		z.avatars[e.Player] = a
		return errors.Join(
			z.link.Accept(e.Player, nil),
			z.link.Spawn(cell.Object{ID: id, Scope: cell.Local, Owner: e.Player, Position: a.at, State: a.state()}),
			z.link.Focus(e.Player, id))
	case cell.EventLeave:
		delete(z.avatars, e.Player)
		return z.link.Destroy(id)
	case cell.EventTransferFailed:
		z.turnedBack.Add(1)
		z.avatars[e.Player] = z.place(nil)
	}
	return nil
}

// place puts a newcomer anywhere, and a traveller where it left the other zone.
func (z *zone) place(handover []byte) *avatar {
	a := &avatar{at: cell.Position{X: (rand.Float32() - 0.5) * mapSize, Y: (rand.Float32() - 0.5) * mapSize}, pace: 0.5 + rand.Float32()}
	_, _ = binary.Decode(handover, binary.LittleEndian, &a.at) // fails, and changes nothing, for a newcomer
	return a
}

func (z *zone) walk(player cell.PlayerID, a *avatar) error {
	switch {
	case a.inPortal:
		return nil
	case a.at.X*z.heading >= mapSize/2:
		a.inPortal = true
		return z.link.Transfer(player, z.next, a.state())
	}
	a.at.X += z.heading * z.speed * a.pace
	return z.link.SetState(cell.ObjectID(player), a.at, a.state())
}

func (a *avatar) state() []byte {
	state, _ := binary.Append(nil, binary.LittleEndian, a.at) // three floats cannot fail
	return state
}
