package recording

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/klauspost/compress/zstd"
)

// nameLayout sorts by time. The name is the only place that has a segment's start.
const nameLayout = "20060102T150405.000000000Z.rec"

// ErrCutShort is the end of a segment whose writer was killed, has failed, or is still at work.
var ErrCutShort = errors.New("it is cut short")

// A Segment is one file of a recording. It can be read without the others.
type Segment struct {
	Path  string
	Start time.Time
}

// NewSegment names the segment that starts at a time.
func NewSegment(dir string, start time.Time) Segment {
	return Segment{filepath.Join(dir, start.UTC().Format(nameLayout)), start.UTC()}
}

// List returns a directory's segments, oldest first. It opens none, and ignores other files.
func List(dir string) (segments []Segment, err error) {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if start, err := time.Parse(nameLayout, entry.Name()); err == nil && !entry.IsDir() {
			segments = append(segments, Segment{filepath.Join(dir, entry.Name()), start})
		}
	}
	return segments, err
}

// An Encoder packs blocks, for one goroutine.
type Encoder struct{ zstd *zstd.Encoder }

// NewEncoder returns an Encoder that favours speed.
func NewEncoder() *Encoder {
	packer, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1)) // the options are valid
	return &Encoder{packer}
}

// AppendOpening appends what comes before a segment's first block.
func AppendOpening(dst []byte) []byte { return append(append(dst, magic...), Version) }

// AppendBlock appends whole records as one block.
func (e *Encoder) AppendBlock(dst, records []byte) []byte {
	start := len(dst)
	dst = e.zstd.EncodeAll(records, append(dst, 0, 0, 0, 0))
	binary.LittleEndian.PutUint32(dst[start:], uint32(len(dst)-start-4))
	return dst
}

// A Reader yields one segment's records.
type Reader struct {
	from          io.Reader
	zstd          *zstd.Decoder
	packed, block []byte
	rest          []byte // of block
}

// NewReader checks a segment's opening.
func NewReader(from io.Reader) (*Reader, error) {
	r := &Reader{from: from}
	opening, err := r.read(len(magic) + 1)
	switch {
	case err != nil:
		return nil, err
	case string(opening[:len(magic)]) != magic || opening[len(magic)] == 0:
		return nil, errors.New("it is not a Throng recording")
	case opening[len(magic)] > Version:
		return nil, fmt.Errorf("it has format %d, and this release reads up to %d", opening[len(magic)], Version)
	}
	r.zstd, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(MaxBlock))
	return r, err
}

// Next returns a record, whose body lasts until the next call. A whole segment's last is KindEnd.
func (r *Reader) Next() (record Record, err error) {
	for len(r.rest) == 0 {
		if err := r.unpack(); err != nil {
			return record, err
		}
	}
	record, r.rest, err = NextRecord(r.rest)
	return record, err
}

func (r *Reader) unpack() error {
	head, err := r.read(4)
	if err != nil {
		return err
	}
	size := binary.LittleEndian.Uint32(head)
	if size == 0 || size > MaxBlock {
		return fmt.Errorf("a block claims %d bytes", size)
	}
	packed, err := r.read(int(size))
	if err != nil {
		return err
	}
	if r.block, err = r.zstd.DecodeAll(packed, r.block[:0]); err != nil {
		return fmt.Errorf("a block does not unpack: %w", err)
	}
	r.rest = r.block
	return nil
}

// read grows its buffer only as bytes come, since a damaged length may be huge.
func (r *Reader) read(size int) ([]byte, error) {
	for r.packed = r.packed[:0]; len(r.packed) < size; {
		had, more := len(r.packed), min(size-len(r.packed), 1<<20)
		r.packed = slices.Grow(r.packed, more)[:had+more]
		_, err := io.ReadFull(r.from, r.packed[had:])
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return nil, ErrCutShort
		} else if err != nil {
			return nil, err
		}
	}
	return r.packed, nil
}

// Buffered says whether the block in hand has more records. Until it is used up, its earlier bodies stay valid.
func (r *Reader) Buffered() bool { return len(r.rest) > 0 }
