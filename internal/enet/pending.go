package enet

import (
	"cmp"
	"slices"
	"time"
)

const (
	nodeOverhead = 96 // a node and its place in a map, so that the byte limit bounds counts too
	maxSpare     = 256 << 10
	maxPartials  = 8
	partialLife  = time.Second
	noChannel    = controlChannel
)

// pending holds what has arrived but cannot be delivered yet. Memory follows the bytes
// that came, never the lengths that they claim.
type pending struct {
	size, limit int  // of early commands and unreliable fragments
	assembled   int  // the size of assemblies, which must leave early fragments their room
	used        bool // since the last trim

	early      map[slot]*node
	assemblies map[uint8]*assembly
	overdrawn  uint8 // the one channel whose packet may grow when there is no room
	partials   []partial

	// Kept for reuse.
	spare      *node
	spareBytes int
	buffer     []byte
	bufferPeak int
}

// slot names a reliable command, or the list of unreliable ones that follow it, newest first.
type slot struct {
	seq        uint16
	channel    uint8
	unreliable bool
}

// node is a copy of a command.
type node struct {
	command command
	next    *node
}

func (n *node) cost() int { return cap(n.command) + nodeOverhead }

// assembly is a reliable packet, whose fragments are taken in order.
type assembly struct {
	data []byte
	next fragment
}

// partial is an unreliable packet, whose fragments come in any order.
type partial struct {
	seq, subSeq uint16
	channel     uint8
	startedAt   time.Duration
	pieces      []*node // by index
}

func newPending(limit int) *pending {
	return &pending{
		limit: limit, overdrawn: noChannel,
		early: map[slot]*node{}, assemblies: map[uint8]*assembly{},
	}
}

func (q *pending) fits(c command, limit int) bool { return q.size+len(c)+nodeOverhead <= limit }

func (q *pending) copy(c command) *node {
	n := q.spare
	if n == nil {
		n = new(node)
	} else {
		q.spare, n.next = n.next, nil
		q.spareBytes -= n.cost()
	}
	n.command = append(n.command[:0], c...)
	q.size += n.cost()
	return n
}

// release frees a node, and returns the one after it.
func (q *pending) release(n *node) (next *node) {
	next = n.next
	q.size -= n.cost()
	if q.spareBytes+n.cost() <= min(maxSpare, q.limit) {
		n.next, q.spare = q.spare, n
		q.spareBytes += n.cost()
	}
	return next
}

// holdReliable reports whether the command is now held.
func (q *pending) holdReliable(c command, maxPacket int) bool {
	key := slot{c.seq(), c.channel(), false}
	if q.early[key] == nil {
		if !q.canHold(c, maxPacket) {
			return false
		}
		q.early[key] = q.copy(c)
	}
	return true
}

// canHold lets early fragments take the room that their packet is going to need, because libenet waits
// twice as long each time that one is refused. What is held joins an assembly without asking admit.
func (q *pending) canHold(c command, maxPacket int) bool {
	if c.kind() == kindFragment && q.fits(c, q.limit+maxPacket-q.assembled) {
		return true
	}
	return q.fits(c, q.limit) && (q.canAssemble(c, maxPacket) || q.overdrawn == c.channel())
}

// holdUnreliable leaves half of the room for reliable commands.
func (q *pending) holdUnreliable(c command) {
	key := slot{c.seq(), c.channel(), true}
	newest := q.early[key]
	if q.fits(c, q.limit/2) && (newest == nil || newest.command.subSeq() <= c.subSeq()) {
		n := q.copy(c)
		n.next, q.early[key] = newest, n
	}
}

func (q *pending) take(key slot) *node {
	n := q.early[key]
	if n != nil {
		delete(q.early, key)
	}
	return n
}

func (q *pending) takeReliable(channel uint8, seq uint16) *node {
	return q.take(slot{seq, channel, false})
}

// takeUnreliable returns the commands that follow a reliable one, oldest first.
func (q *pending) takeUnreliable(channel uint8, seq uint16) (oldest *node) {
	for n := q.take(slot{seq, channel, true}); n != nil; {
		n.next, oldest, n = oldest, n, n.next
	}
	return oldest
}

// admit reports whether there is room for a reliable fragment that is next in order. There is
// more for those, because a sender may not get to one channel while another is refused.
func (q *pending) admit(c command, maxPacket int) bool {
	if q.canAssemble(c, maxPacket) {
		return true
	}
	if a := q.assemblies[q.overdrawn]; a == nil || a.next.index == 0 {
		q.overdrawn = c.channel()
	}
	return q.overdrawn == c.channel()
}

func (q *pending) canAssemble(c command, maxPacket int) bool {
	return q.assembled+len(c) <= q.limit+maxPacket
}

// assemble adds a reliable fragment, and returns the packet if that completes it. The
// packet is valid until the next fragment.
func (q *pending) assemble(c command) ([]byte, error) {
	a := q.assemblies[c.channel()]
	if a == nil {
		a = new(assembly)
		q.assemblies[c.channel()] = a
	}
	f, want := c.fragment(), a.next
	if want.index == 0 {
		want = fragment{count: f.count, total: f.total}
	}
	end, last := f.offset+uint32(len(c.payload())), f.index+1 == f.count
	if f != want || last != (end == f.total) {
		return nil, ErrMalformed
	}
	if f.index == 0 {
		a.data, q.buffer = q.buffer[:0], nil
	} else {
		q.assembled -= cap(a.data)
	}
	a.data = append(a.data, c.payload()...)
	if !last {
		q.assembled += cap(a.data)
		a.next = fragment{f.count, f.index + 1, f.total, end}
		return nil, nil
	}
	q.keep(a.data)
	*a = assembly{}
	return q.buffer, nil
}

func (q *pending) keep(buffer []byte) {
	q.buffer, q.bufferPeak = buffer, max(q.bufferPeak, len(buffer))
}

// collect adds an unreliable fragment, and returns the packet if that completes it. The
// packet is valid until the next fragment.
func (q *pending) collect(c command, now time.Duration) ([]byte, error) {
	f := c.fragment()
	if f.count > maxFragments {
		return nil, nil
	}
	i := q.partialFor(c, now)
	for ; i > 0 && !q.fits(c, q.limit); i-- {
		q.dropPartial(0)
	}
	part := &q.partials[i]
	at, repeated := slices.BinarySearchFunc(part.pieces, f.index, func(n *node, index uint32) int {
		return cmp.Compare(n.command.fragment().index, index)
	})
	if repeated || !q.fits(c, q.limit) {
		return nil, nil
	}
	part.pieces = slices.Insert(part.pieces, at, q.copy(c))
	if len(part.pieces) < int(part.pieces[0].command.fragment().count) {
		return nil, nil
	}
	defer q.dropPartial(i)
	return q.join(part.pieces)
}

func (q *pending) partialFor(c command, now time.Duration) int {
	for i := range q.partials {
		if p := &q.partials[i]; p.channel == c.channel() && p.seq == c.seq() && p.subSeq == c.subSeq() {
			return i
		}
	}
	if len(q.partials) == maxPartials {
		q.dropPartial(0)
	}
	i := len(q.partials)
	q.partials = slices.Grow(q.partials, 1)[:i+1]
	q.partials[i] = partial{c.seq(), c.subSeq(), c.channel(), now, q.partials[i].pieces}
	return i
}

// dropPartial leaves the emptied list of pieces just past the end, for partialFor to reuse.
func (q *pending) dropPartial(i int) {
	pieces := q.partials[i].pieces
	for _, n := range pieces {
		q.release(n)
	}
	clear(pieces)
	last := len(q.partials) - 1
	copy(q.partials[i:], q.partials[i+1:])
	q.partials[last] = partial{pieces: pieces[:0]}
	q.partials = q.partials[:last]
}

func (q *pending) join(pieces []*node) ([]byte, error) {
	packet, total := q.buffer[:0], pieces[0].command.fragment().total
	for i, n := range pieces {
		if n.command.fragment() != (fragment{uint32(len(pieces)), uint32(i), total, uint32(len(packet))}) {
			return nil, ErrMalformed
		}
		packet = append(packet, n.command.payload()...)
	}
	if len(packet) != int(total) {
		return nil, ErrMalformed
	}
	q.keep(packet)
	return packet, nil
}

// trim drops stale unreliable fragments, and reports whether q itself can go.
func (q *pending) trim(now time.Duration) bool {
	for len(q.partials) > 0 && now-q.partials[0].startedAt >= partialLife {
		q.dropPartial(0)
	}
	if cap(q.buffer) > max(keptBytes, 8*q.bufferPeak) {
		q.buffer = nil
	}
	idle := !q.used && q.size == 0 && q.assembled == 0
	q.used, q.bufferPeak = false, 0
	return idle
}
