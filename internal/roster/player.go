package roster

import (
	"time"

	"github.com/throng-relay/throng/internal/admission"
	"github.com/throng-relay/throng/internal/seal"
	"github.com/throng-relay/throng/internal/session"
	"github.com/throng-relay/throng/internal/telemetry"
	"github.com/throng-relay/throng/internal/wire"
)

// A Player is a session, and its goroutine.
type Player struct {
	wake chan Lane // closed when the session ends

	// InRound says that the current round has a share of the world for it.
	InRound bool
	// FlushWanted says that the loop has queued something for it since its last turn.
	FlushWanted bool
	Session     session.Session

	member      *admission.Member[*Player]
	sessionID   telemetry.SessionID
	nextID      telemetry.SessionID // beyond the portal that it has taken
	key         seal.KeyID          // that a sealed session began with
	phase       Phase
	askedAt     time.Time // when the cell was
	wasAccepted bool
	noRedirect  bool // it has asked to stay on the welcome port
	starting    bool
	port        *admission.Port[*Player] // its own, if its connection is on one
	transfer    *transfer
	index       int    // in the roster
	place       uint64 // orders the roster

	awayAllowed    time.Duration // by the cell, for this player
	hasAwayAllowed bool
	worldOwed      bool // its world starts when it is back
}

// A Lane is the right to run.
type Lane interface {
	// Serve gives the player its turn, on its own goroutine.
	Serve(p *Player)
}

// Wake hands the player's goroutine a lane.
func (p *Player) Wake(l Lane) { p.wake <- l }

func (p *Player) run() {
	for l := range p.wake {
		l.Serve(p)
	}
}

// A Phase is how far a player has got with the cell.
type Phase uint8

const (
	waiting Phase = iota // for a seat, or for a cell
	joining              // the cell has been asked
	playing
	ended
)

func (p Phase) String() string { return [...]string{"waiting", "joining", "playing", "ended"}[p] }

// Phase returns how far the player has got.
func (p *Player) Phase() Phase { return p.phase }

// ID returns the player's id, which is 0 until it has a seat.
func (p *Player) ID() wire.PlayerID { return p.member.ID }

// SessionID returns what operators know this session by.
func (p *Player) SessionID() telemetry.SessionID { return p.sessionID }

// Data returns the player's join data.
func (p *Player) Data() []byte { return p.member.Data }

// locate numbers squares of a width along a Z curve, and notes the one that holds the player's focus.
func (p *Player) locate(width float32) {
	v := p.Session.Viewer()
	if v == nil {
		p.place = 0
		return
	}
	focus, _ := v.Focus()
	x, y := uint32(int32(focus.X/width)+1<<15), uint32(int32(focus.Y/width)+1<<15)
	p.place = uint64(v.Room()) << 32
	for bit := range 16 {
		p.place |= uint64(x>>bit&1)<<(2*bit) | uint64(y>>bit&1)<<(2*bit+1)
	}
}
