package replay

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"sync/atomic"
	"time"

	"github.com/throng-relay/throng/internal/wire"
)

// A Crowd plays a Stretch as a relay's cell, for a load test's bots. Bot n has slot n modulo the number of slots. Those
// past the first round play copies of the recorded players.
type Crowd struct {
	stretch  *Stretch
	started  atomic.Bool
	position atomic.Int64

	// Run's goroutine.
	reader   *Reader
	link     *link
	copier   *copier
	bots     int
	sessions map[wire.PlayerID]*botSession
	ops      []byte
}

type botSession struct {
	bot   int
	place wire.PlayerID // the recorded player, or 0
}

// BotData returns the join data by which a Crowd knows a bot. A plain bot connects with its number instead.
func BotData(bot int) []byte { return binary.LittleEndian.AppendUint32(nil, uint32(bot)) }

// NewCrowd attaches to a relay's cell port. Run must follow.
func NewCrowd(ctx context.Context, s *Stretch, bots int, dial func(context.Context) (net.Conn, error), secret []byte) (*Crowd, error) {
	reader, err := Open(s.Dir)
	if err != nil {
		return nil, err
	}
	c := &Crowd{stretch: s, reader: reader, bots: bots, copier: newCopier(s, bots), sessions: map[wire.PlayerID]*botSession{}}
	if err = reader.Seek(s.From); err == nil {
		c.link, err = attach(ctx, Options{Dial: dial, Secret: secret})
	}
	if err != nil {
		reader.Close()
		return nil, err
	}
	return c, nil
}

// Start lets the world move. Until then, and after the stretch, it stands still and ticks.
func (c *Crowd) Start() { c.started.Store(true) }

// Position returns how much of the stretch has been played.
func (c *Crowd) Position() time.Duration { return time.Duration(c.position.Load()) }

// Run plays until ctx ends, and detaches.
func (c *Crowd) Run(ctx context.Context) error {
	defer c.reader.Close()
	defer c.link.close()
	defer context.AfterFunc(ctx, func() { c.link.conn.Close() })()
	err := c.send(c.reader.Snapshot())
	for err == nil && !c.started.Load() {
		err = c.hold(ctx)
	}
	for began := time.Now(); err == nil && c.Position() < c.stretch.Length; {
		err = c.step(ctx, began)
	}
	for err == nil {
		err = c.hold(ctx)
	}
	if ctx.Err() != nil {
		return nil
	}
	return err
}

func (c *Crowd) hold(ctx context.Context) error {
	if err := c.await(ctx, c.stretch.Length/time.Duration(c.stretch.Ticks)); err != nil {
		return err
	}
	if c.Position() == 0 { // after the stretch, the reader is ahead of the relay
		if err := c.seat(); err != nil {
			return err
		}
	}
	c.ops = c.copier.appendEmptyTick(c.ops)
	return c.send(nil)
}

func (c *Crowd) step(ctx context.Context, began time.Time) error {
	if err := c.seat(); err != nil {
		return err
	}
	event, err := c.reader.Step()
	at := c.reader.At.Sub(c.stretch.From)
	switch {
	case errors.Is(err, io.EOF), at >= c.stretch.Length:
		event, at = Event{}, c.stretch.Length
	case err != nil:
		return err
	case event.Reset:
		return fmt.Errorf("the recording breaks off at %s", Stamp(c.reader.At))
	}
	if err := c.await(ctx, time.Until(began.Add(at))); err != nil {
		return err
	}
	if event.Left != 0 {
		for _, session := range c.sessions {
			if session.place == event.Left {
				c.unseat(session)
			}
		}
	}
	defer c.position.Store(int64(max(at, c.Position())))
	return c.send(event.Ops)
}

// await answers the relay for a time.
func (c *Crowd) await(ctx context.Context, d time.Duration) error {
	due := time.NewTimer(d)
	defer due.Stop()
	for {
		select {
		case event, open := <-c.link.events:
			if !open {
				return c.link.err
			}
			c.handle(event)
		case <-due.C:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// handle accepts whoever joins. One that is no bot gets no place.
func (c *Crowd) handle(e wire.Event) {
	if e.Kind == wire.EventLeave {
		if session := c.sessions[e.Player]; session != nil {
			c.unseat(session)
			delete(c.sessions, e.Player)
		}
		return
	}
	c.ops = wire.AppendOp(c.ops, &wire.Op{Kind: wire.OpAccept, Player: e.Player})
	bot, named := e.Code, c.link.plain
	if len(e.Data) == 4 {
		bot, named = binary.LittleEndian.Uint32(e.Data), true
	}
	if named && bot < uint32(c.bots) {
		c.sessions[e.Player] = &botSession{bot: int(bot)}
	}
}

func (c *Crowd) layerOf(session *botSession) *layer {
	return c.copier.layers[session.bot/len(c.stretch.Slots)]
}

func (c *Crowd) unseat(session *botSession) {
	delete(c.layerOf(session).live, session.place)
	session.place = 0
}

// seat gives places in the world as the relay has it, and so must come before the reader's next step.
func (c *Crowd) seat() (err error) {
	for id, session := range c.sessions {
		if session.place != 0 {
			continue
		}
		visit, l := c.stretch.VisitAt(session.bot%len(c.stretch.Slots), c.Position()), c.layerOf(session)
		if visit == nil || l.live[visit.Player] != 0 {
			continue
		}
		if p := c.reader.players[visit.Player]; p != nil && p.viewer != nil {
			session.place, l.live[p.ID] = p.ID, id
			if c.ops, err = c.copier.appendOps(c.ops, c.reader.Cell.World.AppendPlace(nil, p.viewer, p.ID), l); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *Crowd) send(recorded []byte) (err error) {
	if c.ops, err = c.copier.appendOps(c.ops, recorded, c.copier.layers...); err != nil || len(c.ops) == 0 {
		return err
	}
	if _, err := c.link.conn.Write(c.ops); err != nil {
		return fmt.Errorf("the link to the relay has ended: %w", err)
	}
	c.ops = c.ops[:0]
	return nil
}
