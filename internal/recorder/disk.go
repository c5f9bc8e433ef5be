package recorder

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"github.com/throng-relay/throng/internal/config"
	"github.com/throng-relay/throng/internal/recording"
	"github.com/throng-relay/throng/internal/replica"
	"github.com/throng-relay/throng/internal/telemetry"
)

const (
	maxJobs     = 256
	spareBlocks = 2
	// closeWait is how long a stuck disk may hold up the relay's stop.
	closeWait = 2 * time.Second
)

// Create makes a segment's file.
type Create func(path string) (io.WriteCloser, error)

// CreateFile makes a new file, and its directory, for their owner alone.
func CreateFile(path string) (io.WriteCloser, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
}

type segment struct {
	recording.Segment // fixed at birth, with limits and header
	limits            config.Record
	header            []byte

	lostInputs bool              // the loop only
	snapshot   *replica.Snapshot // the disk only

	written atomic.Int64
	failure atomic.Pointer[error]
}

type job struct {
	segment *segment
	records []byte
	last    bool
}

// A disk is the goroutine that does all of a recording's I/O. It starts with the first job.
type disk struct {
	monitor    *telemetry.Monitor
	create     Create
	jobs       chan job
	spare      chan []byte
	stop, done chan struct{}
	waiting    atomic.Int64 // bytes

	// run only.
	encoder      *recording.Encoder
	current      *segment
	file         io.WriteCloser
	kept, packed []byte
}

func newDisk(monitor *telemetry.Monitor, create Create) *disk {
	if create == nil {
		create = CreateFile
	}
	return &disk{monitor: monitor, create: create, spare: make(chan []byte, spareBlocks), stop: make(chan struct{}), done: make(chan struct{})}
}

// offer never waits. One block may pass the limit, so that a large tick is not refused for ever.
func (d *disk) offer(j job, limit int) bool {
	if d.jobs == nil {
		d.jobs = make(chan job, maxJobs)
		go d.run()
	}
	if d.waiting.Load() > int64(limit) || len(d.jobs) == maxJobs {
		return false
	}
	d.waiting.Add(int64(len(j.records)))
	d.jobs <- j
	return true
}

func (d *disk) isIdle() bool { return d.waiting.Load() == 0 }

func (d *disk) spareBlock() []byte {
	select {
	case block := <-d.spare:
		return block[:0]
	default:
		return nil
	}
}

func (d *disk) close() {
	if d.jobs == nil {
		return
	}
	close(d.stop)
	close(d.jobs)
	select {
	case <-d.done:
	case <-time.After(closeWait):
		d.monitor.Log.Warn().Msg("the disk has not taken the end of the recording")
	}
}

func (d *disk) run() {
	defer close(d.done)
	d.encoder = recording.NewEncoder()
	for j := range d.jobs {
		if j.segment.failure.Load() == nil {
			if err := d.do(j); err != nil {
				d.fail(j, err)
			}
		}
		d.waiting.Add(-int64(len(j.records)))
		if len(d.spare) < spareBlocks && cap(j.records) <= 4*blockSize {
			d.spare <- j.records
		}
	}
	_ = d.closeFile() // it was abandoned
}

func (d *disk) fail(j job, err error) {
	j.segment.failure.Store(&err)
	if j.last { // the loop no longer watches this segment
		d.monitor.Record.Gaps.Inc()
		d.monitor.Log.Error().Err(err).Str("segment", j.segment.Path).Msg("the recording has a gap at the end of a segment")
	}
	if d.file != nil && j.segment.written.Load() == 0 {
		defer os.Remove(j.segment.Path) // or a full disk would collect one for each attempt
	}
	_ = d.closeFile() // the first error is the one to tell
}

func (d *disk) do(j job) (err error) {
	s := j.segment
	d.kept, d.packed = d.kept[:0], d.packed[:0]
	if s != d.current {
		if err := d.open(s); err != nil {
			return err
		}
	}
	var ops []byte
	for rest := j.records; len(rest) > 0; {
		var r recording.Record
		if r, rest, err = recording.NextRecord(rest); err != nil {
			return err
		}
		if r.Kind == recording.KindRound {
			ops = recording.AppendKept(slices.Grow(ops[:0], len(r.Body)), r.Body)
			r.Body = ops
		}
		d.kept = recording.AppendRecord(d.kept, r.Kind, r.Since, r.Body)
	}
	if len(d.kept) > recording.MaxBlock {
		return fmt.Errorf("a snapshot or a round has %d bytes, and the most is %d", len(d.kept), recording.MaxBlock)
	}
	d.packed = d.encoder.AppendBlock(d.packed, d.kept)
	n, err := d.file.Write(d.packed)
	d.monitor.Record.Bytes.Add(float64(n))
	if err != nil {
		return err
	}
	s.written.Add(int64(n))
	if cap(d.kept) > 4*blockSize {
		d.kept, d.packed = nil, nil
	}
	if j.last {
		return d.closeFile()
	}
	return nil
}

// open makes the file, and starts its first block with the snapshot.
func (d *disk) open(s *segment) error {
	_ = d.closeFile() // it was abandoned
	d.current = s
	ops, ok := s.snapshot.Plain(d.stop)
	s.snapshot = nil
	if !ok {
		return errors.New("the cell was gone before its world had been captured")
	}
	if err := prune(s.limits, s.Start); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	file, err := d.create(s.Path)
	if err != nil {
		return err
	}
	d.file, d.packed = file, recording.AppendOpening(d.packed)
	d.kept = recording.AppendRecord(d.kept, recording.KindHeader, 0, s.header)
	d.kept = recording.AppendRecord(d.kept, recording.KindSnapshot, 0, recording.AppendKept(nil, ops))
	return nil
}

func (d *disk) closeFile() (err error) {
	if d.file != nil {
		err, d.file = d.file.Close(), nil
	}
	return err
}

// prune deletes the segments that are too old, and the oldest of the rest until there is room for one more.
func prune(limits config.Record, now time.Time) error {
	segments, err := recording.List(limits.Dir)
	room := int64(limits.MaxSize - limits.MaxSize/segmentShare)
	for _, s := range slices.Backward(segments) {
		if info, err := os.Stat(s.Path); err == nil {
			room -= info.Size()
		}
		if room < 0 || now.Sub(s.Start) > limits.MaxAge {
			if failed := os.Remove(s.Path); err == nil {
				err = failed
			}
		}
	}
	return err
}
