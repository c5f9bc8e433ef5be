// Package recording is the stored format of a relay's past, which docs/recording.md describes.
//
//	segment: "THRGREC" | version:u8 | block...
//	block:   length:u32 | one zstd frame, with its checksum, of whole records
//	record:  kind:u8 | since:i64 | length:u32 | body
package recording

import (
	"encoding/binary"
	"errors"
	"time"

	"github.com/throng-relay/throng/internal/wire"
)

const (
	// Version is that of the segments which this release writes, and the highest that it reads.
	Version = 1
	// MaxBlock bounds a block, packed or not.
	MaxBlock = 1 << 30

	magic      = "THRGREC"
	recordHead = 13
)

var errMalformed = errors.New("a record is malformed")

// Kind says what a record's body holds. A reader skips a kind that it does not know.
type Kind uint8

// The kinds.
const (
	KindHeader   Kind = iota + 1 // a Header in JSON
	KindSnapshot                 // the ops that build the world
	KindSettings                 // Settings in JSON
	KindPlayer                   // a Player that is new, or has changed
	KindViewers                  // the ops that give the snapshot's players their rooms, groups, foci and limits
	KindRound                    // the ops of zero or more whole ticks
	KindViews                    // changes of views
	KindLeave                    // player:var reason:var
	KindInputs                   // events of the cell link: Name, Input, Packet and Command
	KindMark                     // nothing: all until now is recorded
	KindEnd                      // continues:u8, which is 1 if the next segment follows with nothing lost
)

// A Record is one thing that happened.
type Record struct {
	Kind  Kind
	Since time.Duration // the start of its segment
	Body  []byte
}

// AppendRecord appends a record whose body is the parts, joined.
func AppendRecord(dst []byte, kind Kind, since time.Duration, parts ...[]byte) []byte {
	size := 0
	for _, part := range parts {
		size += len(part)
	}
	dst = binary.LittleEndian.AppendUint64(append(dst, byte(kind)), uint64(since))
	dst = binary.LittleEndian.AppendUint32(dst, uint32(size))
	for _, part := range parts {
		dst = append(dst, part...)
	}
	return dst
}

// NextRecord splits the first record off a block.
func NextRecord(block []byte) (r Record, rest []byte, err error) {
	if len(block) < recordHead {
		return r, nil, errMalformed
	}
	r = Record{Kind: Kind(block[0]), Since: time.Duration(binary.LittleEndian.Uint64(block[1:]))}
	size, rest := binary.LittleEndian.Uint32(block[9:]), block[recordHead:]
	if r.Since < 0 || uint64(size) > uint64(len(rest)) {
		return r, nil, errMalformed
	}
	r.Body = rest[:size:size]
	return r, rest[size:], nil
}

// Cause is why a segment began.
type Cause string

// The causes.
const (
	CauseStart Cause = "start" // of the relay, or of recording
	CauseNext  Cause = "next"  // the segment before was old or large enough
	CauseCell  Cause = "cell"  // the cell was lost, and its world with it
	CauseSlow  Cause = "slow"  // after a gap: the disk fell behind
	CauseError Cause = "error" // after a gap: a write failed
)

// A Header opens each segment.
type Header struct {
	Cause   Cause  `json:"cause"`
	Zone    string `json:"zone"`
	Edge    bool   `json:"edge"`
	Plain   bool   `json:"plain"`
	Spatial bool   `json:"aoi"`
}

// Settings are the body of KindSettings.
type Settings struct {
	InForce
	// Configured has the operator's live settings, written as for --set.
	Configured map[string]string `json:"configured"`
}

// InForce is the operator's settings as the cell has tuned them, and the governor's step.
type InForce struct {
	CellAttached bool    `json:"cell_attached"`
	Radius       float32 `json:"radius"`
	Sendrate     float32 `json:"sendrate"`
	MaxVisible   int     `json:"max_visible"`
	Budget       int     `json:"budget"`

	GovernorLevel      int     `json:"governor_level"`
	GovernorFarRate    float32 `json:"governor_far_rate"`
	GovernorMaxVisible int     `json:"governor_max_visible"`
	GovernorRadius     float32 `json:"governor_radius"`
	GovernorSendrate   float32 `json:"governor_sendrate,omitempty"`
}

// Status is how far a player has got.
type Status uint8

// The bits of a Status.
const (
	Introduced Status = 1 << iota // the cell has been told of it
	Accepted
	Ready // the world streams to it
	CatchingUp
	Away
)

// A Player is the body of KindPlayer.
//
//	player:var | status:u8 | name:rest
type Player struct {
	ID     wire.PlayerID
	Status Status
	Name   string
}

// Append appends the record's body.
func (p Player) Append(dst []byte) []byte {
	return append(append(wire.AppendVar(dst, uint32(p.ID)), byte(p.Status)), p.Name...)
}

// ParsePlayer reads the body of KindPlayer.
func ParsePlayer(body []byte) (Player, error) {
	id, n := wire.Var(body)
	if n <= 0 || id == 0 || len(body) == n {
		return Player{}, errMalformed
	}
	return Player{wire.PlayerID(id), Status(body[n]), string(body[n+1:])}, nil
}

// AppendLeave appends the body of KindLeave.
func AppendLeave(dst []byte, player wire.PlayerID, reason wire.Reason) []byte {
	return wire.AppendVar(wire.AppendVar(dst, uint32(player)), uint32(reason))
}

// ParseLeave reads the body of KindLeave.
func ParseLeave(body []byte) (wire.PlayerID, wire.Reason, error) {
	id, n := wire.Var(body)
	reason, m := wire.Var(body[max(n, 0):])
	if n <= 0 || m <= 0 {
		return 0, 0, errMalformed
	}
	return wire.PlayerID(id), wire.Reason(reason), nil
}

// AppendKept appends the ops of a valid stream that a recording keeps. Those about sessions and other zones are left
// out: their data is where a game would put a credential. An edge's wrapped ops are unwrapped.
func AppendKept(dst, stream []byte) []byte {
	var op wire.Op
	for {
		body, rest, _ := wire.NextMessage(stream)
		if body == nil {
			return dst
		}
		if kind := wire.OpKind(body[0]); isKept(kind) {
			dst = append(dst, stream[:len(stream)-len(rest)]...)
		} else if kind == wire.OpZoneCall && wire.ParseOp(body, &op) == nil {
			if op.Unwrap(); isKept(op.Kind) {
				dst = wire.AppendOp(dst, &op)
			}
		}
		stream = rest
	}
}

func isKept(kind wire.OpKind) bool {
	switch kind {
	case wire.OpAccept, wire.OpRefuse, wire.OpKick, wire.OpResync, wire.OpTransfer, wire.OpZoneCall,
		wire.OpSubscribe, wire.OpControl, wire.OpApplied, wire.OpAllowAway:
		return false
	}
	return true
}
