package replay

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sort"
	"time"

	"github.com/throng-relay/throng/internal/recording"
	"github.com/throng-relay/throng/internal/wire"
)

const (
	// maxInputBytes bounds the memory of a Stretch's inputs, each of which takes inputOverhead beside its payload.
	maxInputBytes = 1 << 30
	inputOverhead = 64
	// exodus is how long it takes for all players to be gone when a relay or a test stops.
	exodus = 500 * time.Millisecond
)

// A Stretch is a part of a recording with no gap and no change of cell, read for a load test. Its other times count from From.
type Stretch struct {
	Dir      string
	From     time.Time
	Length   time.Duration
	Header   recording.Header
	Settings recording.Settings // at From
	Ticks    int
	Inputs   int
	// Slots has as many entries as there were players at once. Each lists visits that follow each other.
	Slots [][]*Visit
}

// A Visit is one player's time in a Stretch. It lasts past Length if the player stayed.
type Visit struct {
	Player   wire.PlayerID
	Name     string
	From, To time.Duration
	Inputs   []Input
}

// An Input is an RPC, a command or a plain packet that a player sent.
type Input struct {
	At       time.Duration
	Name     string
	Payload  []byte
	Kind     wire.EventKind
	Channel  uint8
	Reliable bool
}

// VisitAt returns who had a slot at a time, or nil.
func (s *Stretch) VisitAt(slot int, at time.Duration) *Visit {
	visits := s.Slots[slot]
	if i := sort.Search(len(visits), func(i int) bool { return visits[i].To > at }); i < len(visits) && visits[i].From <= at {
		return visits[i]
	}
	return nil
}

// Stretch reads as much of length as follows a time unbroken. The zero time stands for when the most players were in.
func (r *Reader) Stretch(dir string, from time.Time, length time.Duration) (*Stretch, error) {
	survey, chosen := r.Survey(), from.IsZero()
	if chosen {
		if from = survey.busiest(); from.IsZero() {
			return nil, cmp.Or(survey.damage(), errors.New("the recording has no players"))
		}
	}
	span, ok := survey.spanAt(from)
	if !ok {
		return nil, cmp.Or(r.Seek(from), fmt.Errorf("the recording breaks off at %s", Stamp(from)))
	}
	if chosen {
		span = survey.peopled(span)
		if early := span.To.Add(-length); early.Before(from) {
			from = slices.MaxFunc([]time.Time{early, span.From}, time.Time.Compare)
		}
	}
	s := &Stretch{Dir: dir, From: from, Length: min(length, span.To.Sub(from))}
	if err := s.read(r.segments, s.assignSlots(survey.Sessions)); err != nil {
		return nil, err
	}
	if len(s.Slots) == 0 || s.Ticks == 0 {
		return nil, fmt.Errorf("the %s from %s have %d players and %d ticks; a load test needs both", s.Length.Round(time.Millisecond), Stamp(from), len(s.Slots), s.Ticks)
	}
	return s, nil
}

func (s Survey) damage() error {
	for _, span := range s.Spans {
		if span.Cause == "" {
			return errors.New(span.Damage)
		}
	}
	return nil
}

func (s Survey) spanAt(at time.Time) (Span, bool) {
	for _, span := range s.Spans {
		if span.Cause != "" && !at.Before(span.From) && at.Before(span.To) {
			return span, true
		}
	}
	return Span{}, false
}

// peopled cuts a span down to the time from its first player to just before its last one leaves.
func (s Survey) peopled(span Span) Span {
	from, to := span.To, span.From
	for _, session := range s.Sessions {
		if session.From.After(span.To) || session.To.Before(span.From) {
			continue
		}
		if session.From.Before(from) {
			from = session.From
		}
		if session.To.After(to) {
			to = session.To
		}
	}
	if from.After(span.From) {
		span.From = from
	}
	if to = to.Add(-exodus); to.Before(span.To) && to.After(span.From) {
		span.To = to
	}
	return span
}

// busiest returns the first time at which the most players were in.
func (s Survey) busiest() (at time.Time) {
	var ends []time.Time
	for _, session := range s.Sessions {
		ends = append(ends, session.To)
	}
	slices.SortFunc(ends, time.Time.Compare)
	most, ended := 0, 0
	for i, session := range s.Sessions {
		for ended < len(ends) && !ends[ended].After(session.From) {
			ended++
		}
		if i+1-ended > most {
			most, at = i+1-ended, session.From
		}
	}
	return at
}

// assignSlots gives each session the lowest slot that is free.
func (s *Stretch) assignSlots(sessions []Session) map[wire.PlayerID]*Visit {
	visits := map[wire.PlayerID]*Visit{}
	for _, session := range sessions {
		v := &Visit{Player: wire.PlayerID(session.Player), Name: session.Name, From: max(0, session.From.Sub(s.From)), To: session.To.Sub(s.From)}
		if v.To <= v.From || v.From >= s.Length {
			continue
		}
		if v.To >= s.Length {
			v.To = s.Length + 1
		}
		slot := slices.IndexFunc(s.Slots, func(earlier []*Visit) bool { return earlier[len(earlier)-1].To <= v.From })
		if slot < 0 {
			slot, s.Slots = len(s.Slots), append(s.Slots, nil)
		}
		s.Slots[slot], visits[v.Player] = append(s.Slots[slot], v), v
	}
	return visits
}

// A stretchReader goes through whole segments, since an input's name may come before the stretch does.
type stretchReader struct {
	*Stretch
	visits map[wire.PlayerID]*Visit
	names  map[[2]uint32]string // by player and id
	bytes  int
}

func (s *Stretch) read(segments []recording.Segment, visits map[wire.PlayerID]*Visit) (fault error) {
	r := stretchReader{Stretch: s, visits: visits, names: map[[2]uint32]string{}}
	first := sort.Search(len(segments), func(i int) bool { return segments[i].Start.After(s.From) }) - 1
	for _, segment := range segments[first:] {
		start := segment.Start.Sub(s.From)
		if start >= s.Length || fault != nil {
			break
		}
		_ = eachRecord(segment.Path, func(record recording.Record) { // the stretch ends before any damage
			if at := start + record.Since; fault == nil && at <= s.Length {
				fault = r.note(record, at)
			}
		})
	}
	return fault
}

func (r *stretchReader) note(record recording.Record, at time.Duration) error {
	switch {
	case record.Kind == recording.KindHeader:
		return json.Unmarshal(record.Body, &r.Header)
	case record.Kind == recording.KindSettings && (at <= 0 || r.Ticks == 0):
		return json.Unmarshal(record.Body, &r.Settings)
	case record.Kind == recording.KindRound && at > 0:
		return eachMessage(record.Body, func(body []byte, _ int) error {
			if wire.OpKind(body[0]) == wire.OpEndTick {
				r.Ticks++
			}
			return nil
		})
	case record.Kind == recording.KindInputs:
		return eachMessage(record.Body, func(body []byte, _ int) error { return r.noteInput(body, at) })
	}
	return nil
}

func (r *stretchReader) noteInput(body []byte, at time.Duration) error {
	var e wire.Event
	if err := wire.ParseEvent(body, &e); err != nil {
		return err
	}
	visit, name := r.visits[e.Player], [2]uint32{uint32(e.Player), e.Name}
	switch {
	case visit == nil: // it was on an edge, or had left
	case e.Kind == wire.EventName:
		r.names[name] = string(e.Text)
	case at >= 0:
		if r.bytes += inputOverhead + len(e.Payload); r.bytes > maxInputBytes {
			return fmt.Errorf("the inputs of the first %s alone take %d MiB, which is the limit; play less of the recording", at.Round(time.Second), maxInputBytes>>20)
		}
		reliable := e.Reliable || e.Kind == wire.EventPacket && e.Flags == 0
		visit.Inputs = append(visit.Inputs, Input{at, r.names[name], bytes.Clone(e.Payload), e.Kind, e.Channel, reliable})
		r.Inputs++
	}
	return nil
}
