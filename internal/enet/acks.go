package enet

import "time"

const (
	// Acknowledgements stop waiting once a quarter of the sender's window is held up.
	urgentAcks     = 32
	urgentAckBytes = maxWindow / 4
	maxAcks        = 8192 // past it they are dropped, and the sender repeats itself
)

// An ackQueue holds the acknowledgements that are owed.
type ackQueue struct {
	fifo[ack]
	dueAt  time.Duration
	bytes  int32 // of the commands that they answer, up to urgentAckBytes
	repeat bool  // they go twice
}

// add queues a, which answers a command of some size, to go within delay.
func (q *ackQueue) add(a ack, size int, now, delay time.Duration) {
	if q.len() < maxAcks {
		q.extend(1)[0] = a
	}
	q.bytes = int32(min(int(q.bytes)+size, urgentAckBytes))
	if q.len() >= urgentAcks || q.bytes >= urgentAckBytes {
		delay = 0
	}
	q.dueAt = min(q.dueAt, now+delay)
}

func (q *ackQueue) send(b *Batch, f *framer) {
	if q.len() == 0 {
		return
	}
	if q.repeat {
		q.write(b, f)
		b.seal()
	}
	q.write(b, f)
	q.clear()
	q.dueAt, q.bytes, q.repeat = never, 0, false
}

func (q *ackQueue) write(b *Batch, f *framer) {
	for _, a := range q.all() {
		b.reserve(f, kindAck.size(), false)
		b.Data = a.append(b.Data)
	}
}
