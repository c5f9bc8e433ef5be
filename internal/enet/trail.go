package enet

import "github.com/throng-relay/throng/internal/memory"

// A few small reliable packets are about what waits in a queue from one tick to the next.
const usualCommands, usualPayload = 2, 128

// MarkReceive marks the memory that most calls to Receive touch.
func (p *Peer) MarkReceive(t *memory.Trail) {
	memory.Mark(t, p)
	memory.MarkSlice(t, p.out.queue.items, usualCommands)
}

// MarkSend marks the memory that most calls to Send and Flush touch.
func (p *Peer) MarkSend(t *memory.Trail) {
	p.MarkReceive(t)
	memory.MarkSlice(t, p.out.payloads.items, usualPayload)
}
