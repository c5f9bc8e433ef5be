package inputs

import "github.com/throng-relay/throng/internal/wire"

// catchUpDepth is past any depth that a Pacer aims for.
const catchUpDepth = 8

// A Buffer is the cell's jitter buffer for one player. It gives one command a tick. After an outage it gives two, but
// only for ticks that had none, so that no player gets more commands than there have been ticks.
type Buffer struct {
	received, taken uint32 // the last numbers
	depth           uint32
	credit          int // ticks that had none
	commands        window
}

// Add copies a command. It returns false for one that is not the next, or is past the window.
func (b *Buffer) Add(number uint32, command wire.Command) bool {
	if number != b.received+1 || number-b.taken > wire.CommandWindow {
		return false
	}
	b.received = number
	b.commands.put(number, command)
	return true
}

// StartTick returns how many commands the tick must Take, and whether one is missing. None is before the first has come.
func (b *Buffer) StartTick() (count int, missing bool) {
	b.depth = b.received - b.taken
	switch {
	case b.depth == 0 && b.received == 0:
		return 0, false
	case b.depth == 0:
		b.credit = min(b.credit+1, wire.CommandWindow)
		return 0, true
	case b.depth > catchUpDepth && b.credit > 0:
		b.credit--
		return 2, false
	}
	return 1, false
}

// Take returns the next command, which lasts until the next Add.
func (b *Buffer) Take() *wire.Command {
	b.taken++
	return b.commands.at(b.taken)
}

// Taken returns the number of the last command that was taken.
func (b *Buffer) Taken() uint32 { return b.taken }

// Depth returns how many commands waited at the last StartTick.
func (b *Buffer) Depth() uint32 { return b.depth }
