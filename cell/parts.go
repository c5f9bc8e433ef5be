package cell

import (
	"time"

	"github.com/throng-relay/throng/internal/wire"
)

// What is too large for one tick goes as several, called parts. They take the numbers just before
// that of the tick which completes them. Parts are paced, because a relay may read ticks faster
// than it applies them, and end the link when cell.backlog of them wait.
const (
	partBytes = 4 << 20
	partItems = 16384 // objects and buffered calls

	firstPartGap = 50 * time.Millisecond
	lastPartGap  = 400 * time.Millisecond
)

// parts are those that have been cut from outbox.ops, and have yet to be numbered.
type parts struct {
	cut   [][]byte
	items int // in outbox.ops
	gap   time.Duration
}

// cutPart makes a part of all that is in outbox.ops.
func (b *outbox) cutPart() {
	b.parts.cut, b.parts.items = append(b.parts.cut, b.ops), 0
	b.ops = make([]byte, 0, partBytes+partBytes/16)
}

// startItem cuts a part if the replay has filled one.
func (b *outbox) startItem() {
	if len(b.ops) >= partBytes || b.parts.items >= partItems {
		b.cutPart()
	}
	b.parts.items++
}

// sendParts ends the parts as the ticks that lead up to the last one ended.
func (b *outbox) sendParts() {
	cut := b.parts.cut
	if len(cut) == 0 {
		return
	}
	first := b.tick - 1 - Tick(len(cut))
	for i := range cut {
		cut[i] = wire.AppendOp(cut[i], &wire.Op{Kind: wire.OpEndTick, Tick: first + Tick(i)})
	}
	b.conn.sendParts(cut, b.parts.gap)
	b.parts.cut = nil
}

// adjustGap slows the next link's parts down if this one was lost before it had taken its own.
func (p *parts) adjustGap(unsent bool) {
	if unsent {
		p.gap = min(2*p.gap, lastPartGap)
	} else {
		p.gap = firstPartGap
	}
}
