package samplewire

import "encoding/binary"

// PageSize keeps one page of the truth well within a player's backlog.
const PageSize = 256 << 10

// Page names a page of the truth. Asking for page 0 takes a new snapshot.
type Page struct{ Index, Count uint32 }

// Truth is the stopped world as the cell has it.
type Truth struct {
	Summary
	Objects []Object
	Runs    []Run // those of one object are in order. Outside a town, only the dead have one
}

// Summary is the head of the truth.
type Summary struct {
	LastChange  uint32 // the last tick before the world stopped
	InputFaults uint32 // inputs lost, doubled, out of order or damaged since InputMeasure
	Warnings    uint32 // from the relay, since InputMeasure
}

// Object is one object of the truth.
type Object struct {
	ID, Tick, Owner uint32
	X, Y            float32
	Calls           uint32 // number of its latest CallDoor or CallHit
	Known, Global   bool
}

// A Run says that an object changed in every tick from First to Last.
type Run struct{ Object, First, Last uint32 }

type lengths struct{ Objects, Runs uint32 }

// Bytes encodes the truth.
func (t Truth) Bytes() []byte {
	b := Append(nil, t.Summary)
	b = Append(b, lengths{uint32(len(t.Objects)), uint32(len(t.Runs))})
	return Append(Append(b, t.Objects), t.Runs)
}

// ParseTruth reads what Bytes wrote.
func ParseTruth(b []byte) (Truth, bool) {
	summary, b, okSummary := Parse[Summary](b)
	n, b, okLengths := Parse[lengths](b)
	objectBytes := int64(n.Objects) * int64(binary.Size(Object{}))
	if !okSummary || !okLengths || objectBytes+int64(n.Runs)*int64(binary.Size(Run{})) != int64(len(b)) {
		return Truth{}, false
	}
	t := Truth{Summary: summary, Objects: make([]Object, n.Objects), Runs: make([]Run, n.Runs)}
	_, errObjects := binary.Decode(b, binary.LittleEndian, t.Objects)
	_, errRuns := binary.Decode(b[objectBytes:], binary.LittleEndian, t.Runs)
	return t, errObjects == nil && errRuns == nil
}
