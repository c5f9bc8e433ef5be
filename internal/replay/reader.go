// Package replay rebuilds a relay's past from its recording, and plays it to another relay as a cell.
package replay

import (
	"errors"
	"fmt"
	"io"
	"os"
	"sort"
	"time"

	"github.com/rs/zerolog"

	"github.com/throng-relay/throng/internal/recording"
	"github.com/throng-relay/throng/internal/telemetry"
	"github.com/throng-relay/throng/internal/wire"
)

// ErrNotRecorded matches the error for a time that the recording does not have.
var ErrNotRecorded = errors.New("not recorded")

// A DamageError names a segment that cannot be read to its end. All before the damage, and the other segments, still open.
type DamageError struct {
	Path string
	Err  error
}

func (e *DamageError) Error() string {
	return fmt.Sprintf("segment %s cannot be read: %v", e.Path, e.Err)
}
func (e *DamageError) Unwrap() error { return e.Err }

// Stamp writes a time for people, in a form that the command line takes.
func Stamp(at time.Time) string { return at.Local().Format("2006-01-02T15:04:05.000Z07:00") }

// A Reader moves through a recording, for one goroutine. Its Moment is valid after a Seek or Step that has not failed.
type Reader struct {
	Moment

	segments []recording.Segment
	index    int // of the segment in hand
	file     *os.File
	records  *recording.Reader // nil once the segment has ended
	next     recording.Record
	hasNext  bool
	// continues says that the segment has ended, and that the next follows with nothing lost.
	continues bool
}

// Open lists the segments that a directory has now. The first Step goes to the oldest.
func Open(dir string) (*Reader, error) {
	segments, err := recording.List(dir)
	if err != nil {
		return nil, err
	}
	if len(segments) == 0 {
		return nil, fmt.Errorf("%s holds no recording; it must be a relay's record.dir", dir)
	}
	return &Reader{Moment: Moment{monitor: telemetry.New(zerolog.Nop(), nil)}, segments: segments, index: -1}, nil
}

// Close frees the open file.
func (r *Reader) Close() {
	if r.file != nil {
		r.file.Close()
	}
	r.file, r.records, r.hasNext = nil, nil, false
}

// Start returns the time of the oldest segment.
func (r *Reader) Start() time.Time { return r.segments[0].Start }

// End returns the last time that can be read. It reads the newest segment, and does not move the Reader.
func (r *Reader) End() time.Time {
	for i := len(r.segments) - 1; i >= 0; i-- {
		if span := scan(r.segments[i]); span.Cause != "" {
			return span.To
		}
	}
	return r.Start()
}

// Seek rebuilds a moment from the snapshot before it. It fails with ErrNotRecorded or a *DamageError.
func (r *Reader) Seek(at time.Time) error {
	index := sort.Search(len(r.segments), func(i int) bool { return r.segments[i].Start.After(at) }) - 1
	if index < 0 {
		return fmt.Errorf("%s is %w: the recording starts at %s", Stamp(at), ErrNotRecorded, Stamp(r.Start()))
	}
	var err error
	if index != r.index || r.records == nil || at.Before(r.At) {
		err = r.load(index)
	}
	for err == nil && r.records != nil {
		if err = r.peek(); err != nil || r.segments[index].Start.Add(r.next.Since).After(at) {
			break
		}
		err = r.take()
	}
	switch {
	case r.Cell != nil && (r.records != nil || r.At.Equal(at) || r.continues && r.isFollowed()):
		r.At = at
		return nil
	case err != nil && !errors.Is(err, recording.ErrCutShort):
		return err
	}
	return fmt.Errorf("%s is %w: %s", Stamp(at), ErrNotRecorded, r.explainGap())
}

// isFollowed is false if the segment that came next has been deleted. The slack is for the clock's drift.
func (r *Reader) isFollowed() bool {
	return r.index+1 < len(r.segments) && r.segments[r.index+1].Start.Sub(r.At) < 100*time.Millisecond
}

func (r *Reader) explainGap() string {
	if r.index+1 == len(r.segments) {
		return "the recording ends at " + Stamp(r.At)
	}
	next := r.segments[r.index+1]
	return fmt.Sprintf("there is a gap from %s to %s, %s", Stamp(r.At), Stamp(next.Start), gapReason(scan(next).Cause))
}

// An Event is what one Step has passed. Its bytes last until the Reader moves again.
type Event struct {
	// Reset says that the Moment does not follow from the one before: at the start, after a gap, or with a new cell.
	Reset bool
	// Round says that the relay fanned out. Ops has the ticks of that round, and may be empty.
	Round bool
	Ops   []byte
	// Inputs has events of the cell link, for wire.ParseEvent. In each segment a Name comes before the inputs that use it.
	Inputs []byte
	// Left is a player that has gone, or 0.
	Left   wire.PlayerID
	Reason wire.Reason
}

// Step moves on to the next thing that happened, and returns io.EOF after the last. After a *DamageError the next Step goes
// on with the next segment.
func (r *Reader) Step() (event Event, err error) {
	for {
		if r.records == nil {
			if r.index+1 == len(r.segments) {
				return event, io.EOF
			}
			follows := r.continues && r.isFollowed()
			err = r.load(r.index + 1)
			event.Reset = !follows || r.Header.Cause != recording.CauseNext
		} else if err = r.peek(); err == nil {
			event, err = r.step()
		}
		if !errors.Is(err, recording.ErrCutShort) {
			return event, err
		}
	}
}

func (r *Reader) step() (event Event, err error) {
	record := r.next
	if err := r.take(); err != nil {
		return event, err
	}
	switch record.Kind {
	case recording.KindRound:
		event.Round, event.Ops = true, record.Body
		// A round's views are in its block, so looking for them neither reads the file nor overwrites Ops.
		if r.records.Buffered() && r.peek() == nil && r.next.Kind == recording.KindViews {
			err = r.take()
		}
	case recording.KindInputs:
		event.Inputs = record.Body
	case recording.KindLeave:
		event.Left, event.Reason, err = recording.ParseLeave(record.Body)
	}
	return event, err
}

// load opens a segment, and applies its snapshot, which ends with the first views.
func (r *Reader) load(index int) (err error) {
	r.Close()
	r.index, r.continues, r.Moment = index, false, Moment{At: r.segments[index].Start, monitor: r.monitor}
	if r.file, err = os.Open(r.segments[index].Path); err == nil {
		r.records, err = recording.NewReader(r.file)
	}
	if err != nil {
		return r.damaged(err)
	}
	for whole := false; !whole && err == nil; {
		if r.records == nil {
			err = r.damaged(errors.New("it ends within its snapshot"))
		} else if err = r.peek(); err == nil {
			whole = r.next.Kind == recording.KindViews
			err = r.take()
		}
	}
	if err != nil {
		r.Cell = nil
	}
	return err
}

func (r *Reader) peek() (err error) {
	if !r.hasNext {
		if r.next, err = r.records.Next(); err != nil {
			return r.damaged(err)
		}
		r.hasNext = true
	}
	return nil
}

func (r *Reader) take() error {
	r.At, r.hasNext = r.segments[r.index].Start.Add(r.next.Since), false
	if err := r.apply(r.next); err != nil {
		r.Cell = nil // it may hold part of a tick
		return r.damaged(err)
	}
	if r.next.Kind == recording.KindEnd {
		r.continues = len(r.next.Body) > 0 && r.next.Body[0] == 1
		r.Close()
	}
	return nil
}

func (r *Reader) damaged(err error) error {
	r.Close()
	return &DamageError{r.segments[r.index].Path, err}
}
