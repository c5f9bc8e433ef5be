package replay

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"time"

	"github.com/throng-relay/throng/internal/wire"
)

const (
	// MinSpeed and MaxSpeed bound Options.Speed.
	MinSpeed, MaxSpeed = 0.01, 1000

	// A relay may take a moment to notice that its cell has gone.
	reattachTries, reattachPause = 20, 100 * time.Millisecond
)

// Options say how to play a recording.
type Options struct {
	Dial   func(context.Context) (net.Conn, error) // the relay's cell port
	Secret []byte
	From   time.Time // zero is the start
	Until  time.Time // zero is the end
	Speed  float64
	// Players are the recorded players whose places those who join are given. Empty is all.
	Players []uint32
	// Notify, if set, is told of each start, gap, change of cell and damaged segment.
	Notify func(string)
}

type playback struct {
	Options
	reader *Reader
	link   *link
	seats  seats
	ops    []byte
	// The recording's origin is played at began.
	origin, began time.Time
}

// Play is the cell of a relay until the recording or ctx ends. A gap or a change of cell is played as a change of cell, with no wait.
func Play(ctx context.Context, r *Reader, o Options) error {
	if !(o.Speed >= MinSpeed && o.Speed <= MaxSpeed) {
		return fmt.Errorf("the speed must be from %v to %v", MinSpeed, MaxSpeed)
	}
	if o.Notify == nil {
		o.Notify = func(string) {}
	}
	p := &playback{Options: o, reader: r}
	defer p.detach()
	var err error
	if !o.From.IsZero() {
		if err = r.Seek(o.From); err == nil {
			err = p.restart(ctx)
		}
	}
	for err == nil {
		err = p.step(ctx)
	}
	if err == io.EOF || ctx.Err() != nil { //nolint:errorlint // a wrapped EOF is the link's, and a failure
		return nil
	}
	return err
}

func (p *playback) detach() {
	if p.link != nil {
		p.link.close()
	}
}

func (p *playback) restart(ctx context.Context) (err error) {
	tries := 1
	if p.link != nil {
		tries = reattachTries
	}
	p.detach()
	for p.link, err = attach(ctx, p.Options); err != nil && tries > 1 && ctx.Err() == nil; tries-- {
		time.Sleep(reattachPause)
		p.link, err = attach(ctx, p.Options)
	}
	if err != nil {
		return err
	}
	if p.link.plain != p.reader.Header.Plain {
		return errors.New("the relay's players.protocol is not that of the recording")
	}
	p.Notify("playing from " + Stamp(p.reader.At))
	p.seats = seats{wanted: p.Players, live: map[wire.PlayerID]wire.PlayerID{}}
	p.ops, p.origin, p.began = p.ops[:0], p.reader.At, time.Now()
	return p.send(ctx, p.reader.Snapshot())
}

func (p *playback) step(ctx context.Context) error {
	if p.link != nil && p.reader.Cell != nil { // places are taken in the world as the relay has it, before the next tick
		p.ops = p.seats.fill(p.ops, &p.reader.Moment)
	}
	event, err := p.reader.Step()
	if damage, ok := errors.AsType[*DamageError](err); ok {
		p.Notify(damage.Error())
		return nil
	}
	switch {
	case err == io.EOF && p.link == nil: //nolint:errorlint // Step returns it bare
		return errors.New("no segment of the recording can be read")
	case err != nil:
		return err
	case !p.Until.IsZero() && p.reader.At.After(p.Until):
		return io.EOF
	case event.Reset:
		return p.restart(ctx)
	}
	if err := p.await(ctx); err != nil {
		return err
	}
	p.ops = p.seats.vacate(p.ops, event.Left)
	if len(event.Ops) == 0 {
		return nil
	}
	return p.send(ctx, event.Ops)
}

// await answers the relay until the reader's moment is due.
func (p *playback) await(ctx context.Context) error {
	due := time.NewTimer(time.Until(p.began.Add(time.Duration(float64(p.reader.At.Sub(p.origin)) / p.Speed))))
	defer due.Stop()
	for {
		select {
		case event, open := <-p.link.events:
			if !open {
				return p.link.err
			}
			p.ops = p.seats.handle(p.ops, event)
		case <-due.C:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (p *playback) send(ctx context.Context, recorded []byte) (err error) {
	if p.ops, err = p.seats.translate(p.ops, recorded); err != nil || len(p.ops) == 0 {
		return err
	}
	conn := p.link.conn
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	if _, err := conn.Write(p.ops); err != nil {
		return fmt.Errorf("the link to the relay has ended: %w", err)
	}
	p.ops = p.ops[:0]
	return nil
}
