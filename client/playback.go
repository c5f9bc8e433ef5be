package client

import (
	"fmt"
	"time"

	"github.com/throng-relay/throng/internal/layout"
	"github.com/throng-relay/throng/internal/timeline"
	"github.com/throng-relay/throng/internal/wire"
)

const (
	// keptStates, of each object, cover the render delay at any usual tick rate.
	keptStates     = 32
	maxExtrapolate = 250 * time.Millisecond
)

// Sample is an object as it should be drawn. Its byte slices are lent until the next Sample or Poll.
type Sample struct {
	// State is blended by the type's layout: floats in a line, and angles and rotations the short way. Other fields
	// change when their state's time comes, as does all of a state that has no layout.
	State []byte
	// From and To are the states round At, and Fraction is the way from one to the other, for a game that blends by
	// itself. Fraction is above 1 only with Options.Extrapolate.
	From, To []byte
	Fraction float64
	// At is the time that is shown: the clock's Render, or earlier for an object whose states come less often.
	At Time
	// Starved says that the states have run out. That is also so for a moment after an object stops.
	Starved bool
}

// playback holds the recent states of the objects in view, with Options.Interpolate.
type playback struct {
	objects []tracked                 // by index
	layouts map[uint32]*layout.Layout // by type, as the relay gave them
	render  Time                      // as of the latest Poll
	target  int                       // the index that Aim was given, plus 1
	blended []byte
}

type tracked struct {
	track timeline.Track
	kind  uint32
}

// Sample returns the object with an Event's Index as of the latest Poll, so that all in one frame agree. It returns
// false if the object is not in view, or without Options.Interpolate.
func (c *Client) Sample(index int) (Sample, bool) {
	s := &c.world.playback
	played, ok := s.play(index, &c.world.clock, c.options.Extrapolate)
	if !ok {
		return Sample{}, false
	}
	sample := Sample{State: played.From, From: played.From, To: played.To, Fraction: played.Fraction, At: played.At, Starved: played.Starved}
	other, fraction := played.To, played.Fraction
	if fraction > 1 {
		sample.State, other, fraction = played.To, played.From, 1-fraction
	}
	kind := s.objects[index].kind
	l := c.layouts[kind]
	if l == nil {
		l = s.layouts[kind]
	}
	if l != nil && fraction != 0 {
		s.blended = append(s.blended[:0], sample.State...)
		l.Blend(s.blended, other, fraction)
		sample.State = s.blended
	}
	return sample, true
}

func (s *playback) play(index int, k *clock, extrapolate time.Duration) (timeline.Sample, bool) {
	if index < 0 || index >= len(s.objects) || s.objects[index].track.Empty() {
		return timeline.Sample{}, false
	}
	reach := 0.0
	if k.Interval() > 0 {
		reach = extrapolate.Seconds() / k.Interval()
	}
	return s.objects[index].track.Play(s.render, k.Pace(), reach), true
}

// SetLayout says how Sample blends a type's states, in place of the cell's layout. It is for a cell that sets none,
// or a relay too old to pass them on. The text is as for the cell's SetLayout.
func (c *Client) SetLayout(objectType uint32, text string) error {
	parsed, err := layout.Parse(text)
	switch {
	case err != nil:
		return fmt.Errorf("%w: layout of type %d: %w", ErrInvalid, objectType, err)
	case c.layouts == nil:
		c.layouts = map[uint32]*layout.Layout{}
	case c.layouts[objectType] == nil && len(c.layouts) >= wire.MaxLayouts:
		return fmt.Errorf("%w: a client has at most %d layouts", ErrTooLarge, wire.MaxLayouts)
	}
	c.layouts[objectType] = parsed
	return nil
}

// Aim makes Seen the time of the object with this Index, until that is removed or Aim is given another, or -1. An
// object whose states come less often is drawn further in the past than the rest, so name it before shooting at it.
func (c *Client) Aim(index int) { c.world.playback.target = max(index, -1) + 1 }

// Seen returns the time that is on the player's screen, which the cell's Rewind takes. Without Options.Interpolate
// it is the newest tick heard.
func (c *Client) Seen() Time {
	if !c.options.Interpolate {
		return Time{Tick: c.world.clock.newest}
	}
	s := &c.world.playback
	if played, ok := s.play(s.target-1, &c.world.clock, c.options.Extrapolate); ok {
		return played.At
	}
	return s.render
}

func (s *playback) record(e *Event, k *clock) {
	switch e.Kind {
	case EventSpawn:
		if e.Index == len(s.objects) {
			s.objects = append(s.objects, tracked{})
		}
		s.objects[e.Index].kind = e.Type
	case EventEnter, EventState:
		s.objects[e.Index].track.Add(e.Tick, e.State, k.Pace(), keptStates)
	case EventLeave, EventRemove:
		s.objects[e.Index].track.Clear()
		if e.Kind == EventRemove && s.target == e.Index+1 {
			s.target = 0
		}
	default:
	}
}

// rest follows a State record, which comes when a state has lasted. One that is news must be added first.
func (s *playback) rest(index int, tick Tick, state []byte, k *clock) {
	if index < len(s.objects) {
		track := &s.objects[index].track
		track.Add(tick, state, k.Pace(), keptStates)
		track.Rest(tick)
	}
}

func (w *world) defineLayout(r *wire.Record, interpolate bool) error {
	s, decoder := &w.playback, &w.deltas.decoder
	if err := decoder.Define(r.Layout, string(r.Text)); err != nil || !interpolate {
		return err
	}
	if s.layouts == nil {
		s.layouts = map[uint32]*layout.Layout{}
	}
	s.layouts[r.Type] = decoder.Layout(r.Layout)
	return nil
}

// teleport looks through all objects, since calls name them by id, and teleports are rare.
func (w *world) teleport(r *wire.Record) error {
	tick, size := wire.Var(r.Payload)
	if size <= 0 || size != len(r.Payload) {
		return fmt.Errorf("%w: the teleport of object %d has no tick", wire.ErrMalformed, r.Object)
	}
	for index := range w.playback.objects {
		if e := &w.objects.entries[index]; e.id == r.Object && e.key&inView != 0 {
			w.playback.objects[index].track.Teleport(Tick(tick))
			break
		}
	}
	return nil
}
