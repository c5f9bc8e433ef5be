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

// parts are those that have been cut from Link.out, and have yet to be numbered.
type parts struct {
	cut   [][]byte
	items int // in Link.out
	gap   time.Duration
}

// cutPart makes a part of all that is in Link.out.
func (l *Link) cutPart() {
	l.parts.cut, l.parts.items = append(l.parts.cut, l.out), 0
	l.out = make([]byte, 0, partBytes+partBytes/16)
}

// startItem cuts a part if the replay has filled one.
func (l *Link) startItem() {
	if len(l.out) >= partBytes || l.parts.items >= partItems {
		l.cutPart()
	}
	l.parts.items++
}

// sendParts ends the parts as the ticks that lead up to the last one ended.
func (l *Link) sendParts() {
	cut := l.parts.cut
	if len(cut) == 0 {
		return
	}
	first := l.tick - 1 - Tick(len(cut))
	for i := range cut {
		cut[i] = wire.AppendOp(cut[i], &wire.Op{Kind: wire.OpEndTick, Tick: first + Tick(i)})
	}
	l.conn.sendParts(cut, l.parts.gap)
	l.parts.cut = nil
}

// adjustGap slows the next link's parts down if this one was lost before it had taken its own.
func (p *parts) adjustGap(unsent bool) {
	if unsent {
		p.gap = min(2*p.gap, lastPartGap)
	} else {
		p.gap = firstPartGap
	}
}
