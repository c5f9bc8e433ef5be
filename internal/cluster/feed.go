package cluster

import (
	"context"
	"encoding/binary"
	"errors"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// A feed is one writer's bytes on a JetStream stream, in chunks that say where they belong.
//
//	feed:8 | offset:8 | bytes:rest
//
// An empty chunk is a heartbeat, by which even a lost last chunk is noticed.
type feed struct {
	id   uint64
	wake chan struct{}

	mu      sync.Mutex
	offset  uint64 // of pending
	pending []byte
}

const (
	chunkHeader = 16
	// chunkSize is half of NATS's default max_payload.
	chunkSize = 512 << 10
	// feedBacklog is what a feed keeps while NATS is slow or down. Past it, readers get a gap.
	feedBacklog = 128 << 20
	// streamBytes bounds a stream in NATS's memory, if its age does not first.
	streamBytes = 256 << 20
)

var errGap = errors.New("part of the stream is missing")

func newFeed() *feed { return &feed{id: rand.Uint64() | 1, wake: make(chan struct{}, 1)} }

// write never waits.
func (f *feed) write(bytes []byte) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(f.pending) > feedBacklog {
		f.offset, f.pending = f.offset+uint64(len(f.pending)), nil
	}
	f.pending = append(f.pending, bytes...)
	select {
	case f.wake <- struct{}{}:
	default:
	}
}

// end returns the offset of the next byte to be written.
func (f *feed) end() uint64 {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.offset + uint64(len(f.pending))
}

func (f *feed) unconfirmed() int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return len(f.pending)
}

// next appends the first chunk that the stream has not confirmed, and returns the offset of its end.
func (f *feed) next(chunk []byte, size int) ([]byte, uint64) {
	f.mu.Lock()
	defer f.mu.Unlock()
	size = min(size, len(f.pending))
	chunk = binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(chunk, f.id), f.offset)
	return append(chunk, f.pending[:size]...), f.offset + uint64(size)
}

func (f *feed) confirm(end uint64) (more bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if end > f.offset {
		rest := f.pending[end-f.offset:]
		if len(rest) <= chunkSize && cap(f.pending) <= 8*chunkSize {
			rest = f.pending[:copy(f.pending, rest)] // keeps the memory for the next tick
		}
		f.offset, f.pending = end, rest
	}
	return len(f.pending) > 0
}

// send publishes a feed until ctx ends. With one chunk in flight, order is kept and a chunk can
// simply be sent again; what is written meanwhile makes the next one larger.
func (n *Node) send(ctx context.Context, f *feed, to stream) {
	var chunk []byte
	heartbeat := time.NewTicker(beat)
	defer heartbeat.Stop()
	for ctx.Err() == nil {
		var end uint64
		chunk, end = f.next(chunk[:0], n.pieceSize())
		if err := n.publishChunk(ctx, to, chunk); err != nil {
			n.complain(err, "cannot publish to NATS")
			pause(ctx, beat/4)
		} else if !f.confirm(end) {
			select {
			case <-f.wake:
			case <-heartbeat.C:
			case <-ctx.Done():
			}
		}
	}
}

// pieceSize is the most that fits one message, even as JSON.
func (n *Node) pieceSize() int { return min(chunkSize, max(int(n.nats.client().MaxPayload())/2, 1024)) }

func (n *Node) publishChunk(ctx context.Context, to stream, chunk []byte) error {
	ctx, cancel := context.WithTimeout(ctx, requestTime)
	defer cancel()
	_, err := n.nats.client().streams.Publish(ctx, to.subject, chunk, jetstream.WithRetryAttempts(0))
	if !errors.Is(err, jetstream.ErrNoStreamResponse) {
		return err
	}
	if err = n.ensure(ctx, to); err == nil {
		_, err = n.nats.client().streams.Publish(ctx, to.subject, chunk, jetstream.WithRetryAttempts(0))
	}
	return err
}

type stream struct{ name, subject string }

func (n *Node) ticks() stream {
	return stream{"THRONG_TICKS_" + n.config.Cluster.Zone, "throng.ticks." + n.config.Cluster.Zone}
}

func (n *Node) events() stream {
	return stream{"THRONG_EVENTS_" + n.config.Cluster.Zone, "throng.events." + n.config.Cluster.Zone}
}

// ensure makes a stream that is missing, as it is after NATS has restarted.
func (n *Node) ensure(ctx context.Context, s stream) error {
	_, err := n.nats.client().streams.CreateStream(ctx, jetstream.StreamConfig{
		Name: s.name, Subjects: []string{s.subject}, Storage: jetstream.MemoryStorage, Replicas: n.config.Cluster.Replicas,
		MaxAge: n.patience(), MaxBytes: streamBytes, Duplicates: beat,
	})
	if errors.Is(err, jetstream.ErrStreamNameAlreadyInUse) {
		return nil
	}
	return err
}

type chunk struct {
	feed, offset uint64
	bytes        []byte
	repeated     bool // an earlier consumer may have had it, so it is no sign that its sender lives
}

func parseChunk(message []byte) (c chunk, ok bool) {
	if len(message) < chunkHeader {
		return c, false
	}
	return chunk{feed: binary.LittleEndian.Uint64(message), offset: binary.LittleEndian.Uint64(message[8:]), bytes: message[chunkHeader:]}, true
}

// from returns the chunk's bytes that a reader at offset has not had.
func (c chunk) from(offset uint64) ([]byte, error) {
	if c.offset > offset {
		return nil, errGap
	}
	return c.bytes[min(offset-c.offset, uint64(len(c.bytes))):], nil
}

// consume hands over a stream's chunks, from what it holds now, until ctx ends. Some may come
// twice. A consumer that falls silent is replaced, because it cannot follow a stream that was made anew.
func (n *Node) consume(ctx context.Context, s stream, take func(chunk)) {
	var lastAt time.Time
	for ok := true; ok; ok = pause(ctx, beat/4) {
		if n.nats.client().IsConnected() {
			n.complain(n.consumeOnce(ctx, s, &lastAt, take), "cannot read from NATS")
		}
	}
}

func (n *Node) consumeOnce(ctx context.Context, s stream, lastAt *time.Time, take func(chunk)) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	const silence = 6 * beat
	watchdog := time.AfterFunc(silence, cancel)
	defer watchdog.Stop()
	options := jetstream.OrderedConsumerConfig{InactiveThreshold: 2 * silence, MaxResetAttempts: 1}
	if !lastAt.IsZero() {
		start := lastAt.Add(-beat) // the servers' clocks may differ a little
		options.DeliverPolicy, options.OptStartTime = jetstream.DeliverByStartTimePolicy, &start
	}
	consumer, err := n.nats.client().streams.OrderedConsumer(ctx, s.name, options)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		return n.ensure(ctx, s)
	} else if err != nil {
		return err
	}
	messages, err := consumer.Messages(jetstream.PullMaxMessagesWithBytesLimit(512, 32*chunkSize))
	if err != nil {
		return err
	}
	context.AfterFunc(ctx, messages.Stop)
	for earlierAt := *lastAt; ; {
		message, err := messages.Next(jetstream.NextContext(ctx))
		if err != nil {
			return nil // the next consumer takes over, and says so if it cannot
		}
		watchdog.Reset(silence)
		if metadata, err := message.Metadata(); err == nil {
			*lastAt = metadata.Timestamp
		}
		if c, ok := parseChunk(message.Data()); ok {
			c.repeated = !lastAt.After(earlierAt)
			take(c)
		}
	}
}
