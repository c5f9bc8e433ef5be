package session

import (
	"encoding/binary"
	"iter"
)

// keptLog is the most room that an empty log keeps.
const keptLog = 2048

// A resumeLog holds the Stream packets that the player has not confirmed, to send again on its next connection.
//
//	length:4 | packet
type resumeLog struct {
	data  []byte
	head  int
	count uint32 // of the packets held
	sent  uint32 // of all packets, modulo 2³²
}

func (l *resumeLog) add(packet []byte) {
	if l.head > len(l.data)/2 && len(l.data)+4+len(packet) > cap(l.data) {
		l.data, l.head = l.data[:copy(l.data, l.data[l.head:])], 0
	}
	l.data = append(binary.LittleEndian.AppendUint32(l.data, uint32(len(packet))), packet...)
	l.count++
	l.sent++
}

// keep forgets all but the latest packets.
func (l *resumeLog) keep(latest int) {
	if latest == 0 {
		l.data, l.head, l.count = l.data[:0], 0, 0
	}
	for ; int(l.count) > latest; l.count-- {
		l.head += 4 + int(binary.LittleEndian.Uint32(l.data[l.head:]))
	}
}

// trim gives back the room that a burst has left behind.
func (l *resumeLog) trim() {
	if held := l.data[l.head:]; cap(l.data) > max(keptLog, 8*len(held)) {
		l.data, l.head = append([]byte(nil), held...), 0
	}
}

func (l *resumeLog) size() int { return len(l.data) - l.head }

// first returns the number of the oldest packet held, or of the next to come.
func (l *resumeLog) first() uint32 { return l.sent - l.count }

func (l *resumeLog) all() iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for rest := l.data[l.head:]; len(rest) > 0; {
			end := 4 + int(binary.LittleEndian.Uint32(rest))
			if !yield(rest[4:end]) {
				return
			}
			rest = rest[end:]
		}
	}
}
