package cell

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/throng-relay/throng/internal/layout"
	"github.com/throng-relay/throng/internal/timeline"
	"github.com/throng-relay/throng/internal/wire"
)

// Time is a moment on the cell's clock. Its field Fraction, from 0 to below 1, is the way from the end of its Tick to
// the end of the next. Its methods Add and Sub count in ticks.
type Time = wire.Time

const (
	maxHistory   = 256
	positionSize = 12
)

// history is what Rewind needs beside each object's track.
type history struct {
	ticks    int // 0 when it is off
	maxDelay time.Duration
	ends     []time.Time // of the latest ticks, oldest first
	pace     timeline.Pace
	layouts  map[uint32]*layout.Layout
	scratch  []byte
}

// Past is an object as it was. Its byte slices are lent until the link's next call.
type Past struct {
	Position Position
	// State is blended by the type's layout, as the player's library does it. With no layout it is From.
	State []byte
	// From and To are the states round At, and Fraction is the way from one to the other.
	From, To []byte
	Fraction float64
	// At is the time that was granted: the claim, unless that was clamped or the object is younger.
	At Time
}

// SetHistory keeps each object's positions and states for so many ticks, at most 256, for Rewind. With 0, as at first,
// it keeps none. An object costs one copy of its state for each of those ticks in which it was set.
//
// A player may claim to see the world as it was one round trip and maxDelay ago, and no earlier. Allow for its render
// delay, and for the time that its commands wait here: 250 ms suits 30 states a second.
func (l *Link) SetHistory(ticks int, maxDelay time.Duration) error {
	switch {
	case l.closed:
		return ErrClosed
	case ticks < 0 || maxDelay < 0:
		return fmt.Errorf("%w: a history of %d ticks with a delay of %v; neither may be negative", ErrInvalid, ticks, maxDelay)
	case ticks > maxHistory:
		return fmt.Errorf("%w: a history of %d ticks; the most is %d", ErrTooLarge, ticks, maxHistory)
	}
	l.history.maxDelay = maxDelay
	if ticks == l.history.ticks {
		return nil
	}
	l.history = history{ticks: ticks, maxDelay: maxDelay, pace: timeline.NewPace(0, 0), layouts: map[uint32]*layout.Layout{}}
	for _, o := range l.world.objects {
		o.past = nil
		l.history.remember(o, l.out.tick)
	}
	return nil
}

func (h *history) remember(o *object, tick Tick) {
	if h.ticks > 0 {
		h.add(o, tick)
	}
}

func (h *history) add(o *object, tick Tick) {
	if o.past == nil {
		o.past = new(timeline.Track)
	}
	h.scratch = h.scratch[:0]
	for _, coordinate := range [...]float32{o.at.X, o.at.Y, o.at.Height} {
		h.scratch = binary.LittleEndian.AppendUint32(h.scratch, math.Float32bits(coordinate))
	}
	h.scratch = append(h.scratch, o.state...)
	o.past.Add(tick, h.scratch, h.pace, h.ticks+1) // and the tick being built
	o.past.Rest(tick)                              // here, no state is ever missing
}

func (h *history) endTick() {
	if h.ticks == 0 {
		return
	}
	if len(h.ends) == h.ticks {
		h.ends = h.ends[:copy(h.ends, h.ends[1:])]
	}
	h.ends = append(h.ends, time.Now())
	if gaps := len(h.ends) - 1; gaps > 0 {
		h.pace = timeline.NewPace(h.ends[gaps].Sub(h.ends[0]).Seconds()/float64(gaps), 0)
	}
}

// Rewind answers where an object was as a player saw it. Seen is the player's claim: the Seen of its command, or what
// its library's Seen gave. A claim is clamped to the ticks that have ended, to the history, and to the player's round
// trip plus SetHistory's maxDelay. Rewind does not judge whether the object was in the player's view.
func (l *Link) Rewind(player PlayerID, seen Time, id ObjectID) (Past, error) {
	h, o := &l.history, l.world.objects[id]
	switch {
	case h.ticks == 0:
		return Past{}, fmt.Errorf("%w: there is no history; call SetHistory first", ErrInvalid)
	case o == nil:
		return Past{}, unknownObject(id)
	}
	if err := l.players.check(player); err != nil {
		return Past{}, err
	}
	at := h.clamp(seen, l.out.tick-1, l.players.byID[player].rtt)
	s := o.past.Sample(at, 0)
	coordinate := func(offset int) float32 {
		from := float64(math.Float32frombits(binary.LittleEndian.Uint32(s.From[offset:])))
		to := float64(math.Float32frombits(binary.LittleEndian.Uint32(s.To[offset:])))
		return float32(from + (to-from)*s.Fraction)
	}
	past := Past{
		Position: Position{X: coordinate(0), Y: coordinate(4), Height: coordinate(8)},
		State:    s.From[positionSize:], From: s.From[positionSize:], To: s.To[positionSize:], Fraction: s.Fraction, At: s.At,
	}
	if text, has := l.world.layouts[o.kind]; has && s.Fraction > 0 {
		if h.layouts[o.kind] == nil {
			h.layouts[o.kind], _ = layout.Parse(text) // SetLayout has checked it
		}
		h.scratch = append(h.scratch[:0], past.From...)
		h.layouts[o.kind].Blend(h.scratch, past.To, s.Fraction)
		past.State = h.scratch
	}
	return past, nil
}

func (h *history) clamp(seen Time, newest Tick, rtt time.Duration) Time {
	if !(seen.Fraction >= 0 && seen.Fraction < 1) {
		seen.Fraction = 0
	}
	now, back := time.Now(), 0
	for back < len(h.ends)-1 && now.Sub(h.ends[len(h.ends)-2-back])-rtt <= h.maxDelay {
		back++
	}
	switch age := (Time{Tick: newest}).Sub(seen); {
	case age < 0:
		return Time{Tick: newest}
	case age > float64(back):
		return Time{Tick: newest - Tick(back)}
	}
	return seen
}

// Teleport says that the state which an object has at the end of this tick is a jump, so that neither players nor
// Rewind blend into it. With a relay that is too old to tell players, it returns errors.ErrUnsupported.
func (l *Link) Teleport(id ObjectID) error {
	o := l.world.objects[id]
	switch {
	case l.closed:
		return ErrClosed
	case o == nil:
		return unknownObject(id)
	case l.conn == nil || l.plain: // nobody interpolates
	case l.conn.lacks(wire.CellTime):
		return fmt.Errorf("%w: this relay is too old to tell players of a teleport", errors.ErrUnsupported)
	default:
		var payload [wire.MaxVar]byte
		if err := l.Call(wire.TeleportName, id, wire.AppendVar(payload[:0], uint32(l.out.tick))); err != nil {
			return err
		}
	}
	if o.past != nil {
		o.past.Teleport(l.out.tick)
	}
	return nil
}
