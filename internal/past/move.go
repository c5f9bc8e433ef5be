package past

import (
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/throng-relay/throng/internal/admin"
	"github.com/throng-relay/throng/internal/replay"
)

const (
	// maxStride is the most real time that one Move makes up for, so a page that is hidden has paused.
	maxStride = time.Second
	// A step back looks for the tick before in strides that start at firstStride and double, as far as lastStride.
	firstStride, lastStride = 128 * time.Millisecond, 4 * time.Second
)

// Move implements admin.Timeline. After an error the position is as before.
func (r *Relay) Move(move admin.Move) (admin.Position, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	reader, now := r.reader, time.Now()
	from, passed := reader.At, min(now.Sub(r.movedAt), maxStride)
	r.movedAt = now
	var err error
	switch {
	case move.Speed != nil && *move.Speed != 0 && (*move.Speed < replay.MinSpeed || *move.Speed > replay.MaxSpeed):
		err = fmt.Errorf("the speed must be 0, or from %v to %v", replay.MinSpeed, replay.MaxSpeed)
	case move.Speed != nil:
		r.speed, r.note = *move.Speed, ""
	case move.To != "":
		r.note, err = "", r.goTo(move.To)
	case move.Step > 0:
		r.speed, r.note = 0, ""
		err = r.stepOn()
	case move.Step < 0:
		r.speed, r.note = 0, ""
		err = r.stepBack()
	case r.speed > 0:
		r.play(from.Add(time.Duration(r.speed * float64(passed))))
	}
	if err != nil {
		return admin.Position{}, errors.Join(err, reader.Seek(from))
	}
	if reader.Cell == nil {
		return admin.Position{}, errUnreadable
	}
	return admin.Position{
		Start: reader.Start(), End: r.end, At: reader.At, Text: replay.Stamp(reader.At), Tick: uint32(reader.Cell.World.Tick()), Speed: r.speed, Note: r.note,
	}, nil
}

func (r *Relay) goTo(text string) error {
	var at time.Time
	if err := r.reader.ParseTime("go to", text, &at); err != nil {
		return err
	}
	if early := r.reader.Start().Sub(at); early > 0 && early < time.Millisecond { // times are shown to the millisecond
		at = r.reader.Start()
	}
	return r.reader.Seek(at)
}

func (r *Relay) play(to time.Time) {
	if to.Before(r.end) {
		err := r.reader.Seek(to)
		if err == nil {
			return
		}
		if r.note = "Skipped: " + err.Error(); r.skip() {
			return
		}
	}
	r.speed = 0
	if err := r.reader.Seek(r.end); err != nil {
		r.note = err.Error()
	}
}

// skip goes on to the next thing that can be read, and says whether there is one.
func (r *Relay) skip() bool {
	for {
		_, err := r.reader.Step()
		if err == nil || errors.Is(err, io.EOF) {
			return err == nil
		}
		r.note = "Skipped: " + err.Error()
	}
}

func (r *Relay) tick() uint32 {
	if r.reader.Cell == nil {
		return 0
	}
	return uint32(r.reader.Cell.World.Tick())
}

func (r *Relay) stepOn() error {
	for from := r.tick(); r.skip(); {
		if r.tick() != from {
			return nil
		}
	}
	return errors.New("the recording has no later tick")
}

// stepBack finds a time of an earlier tick, and then goes on to the last tick before this one.
func (r *Relay) stepBack() error {
	from := r.tick()
	start := r.reader.At
	for stride := firstStride; stride <= lastStride; stride *= 2 {
		at := start.Add(-stride)
		if at.Before(r.reader.Start()) {
			at = r.reader.Start()
		}
		if err := r.reader.Seek(at); err != nil {
			return err
		}
		if r.tick() == from {
			continue
		}
		for r.stepOn() == nil && !r.reader.At.After(start) {
			if r.tick() == from {
				break
			}
			at = r.reader.At
		}
		return r.reader.Seek(at)
	}
	return errors.New("the recording has no tick shortly before this one")
}
