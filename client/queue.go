package client

import (
	"encoding/binary"
	"fmt"
	"iter"
	"slices"

	"github.com/throng-relay/throng/internal/delta"
)

const (
	maxBacklog = 8 << 20
	// keptMemory is the most that an empty queue holds on to.
	keptMemory = 64 << 10
	lengthSize = 4
)

// queue holds packets, each after its length.
type queue struct {
	data []byte
	head int
}

func (q *queue) size() int { return len(q.data) - q.head }

func (q *queue) push(packet []byte) {
	q.data = append(binary.LittleEndian.AppendUint32(q.data, uint32(len(packet))), packet...)
}

// pop returns the oldest packet, which stays valid until the queue is reset.
func (q *queue) pop() []byte {
	start := q.head + lengthSize
	q.head = start + int(binary.LittleEndian.Uint32(q.data[q.head:]))
	return q.data[start:q.head]
}

func (q *queue) all() iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for rest := *q; rest.size() > 0 && yield(rest.pop()); {
		}
	}
}

func (q *queue) reset() {
	if q.data, q.head = q.data[:0], 0; cap(q.data) > keptMemory {
		q.data = nil
	}
}

// inbox holds the packets that the game has yet to poll, in the order of their arrival.
type inbox struct {
	queue
	kind   uint8 // of the packet being read
	tick   Tick
	unread []byte
}

// push leaves room after the packet, so that it can be decoded where it lies.
func (in *inbox) push(packet []byte) {
	in.data = slices.Grow(in.data, lengthSize+len(packet)+delta.Slack)
	in.queue.push(packet)
}

func (in *inbox) empty() bool { return len(in.unread) == 0 && in.size() == 0 }

// compact frees what has been read, for a game that never polls to the end. It leaves the old
// memory to unread.
func (in *inbox) compact() {
	if in.head > max(in.size(), keptMemory) {
		in.queue = queue{data: append([]byte(nil), in.data[in.head:]...)}
	}
}

// outbox holds the Stream packets that the relay has not confirmed, and the packet being filled.
type outbox struct {
	unconfirmed     queue
	confirmed, sent uint32
	open            []byte

	sequence uint32 // of the last Inputs packet
	inputs   []byte
}

func (o *outbox) size() int { return o.unconfirmed.size() + len(o.open) }

// confirm frees the packets before number count. An older count is no news.
func (o *outbox) confirm(count uint32) error {
	if int32(count-o.sent) > 0 {
		return fmt.Errorf("the relay confirmed %d packets of %d", count, o.sent)
	}
	q := &o.unconfirmed
	for ; int32(count-o.confirmed) > 0; o.confirmed++ {
		q.pop()
	}
	if q.size() == 0 {
		q.reset()
	} else if q.head > q.size() {
		q.data, q.head = append(q.data[:0], q.data[q.head:]...), 0
	}
	return nil
}
