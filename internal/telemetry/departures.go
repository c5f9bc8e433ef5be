package telemetry

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"sync"
)

const maxDepartures = 4096

// A SessionID names one session to operators. Unlike a player's id, it never comes to mean another. It is no secret.
type SessionID [8]byte

// NewSessionID returns a random id.
func NewSessionID() (id SessionID) {
	rand.Read(id[:])
	return id
}

// SessionIDOf returns the id of the session that a portal's ticket begins, which both relays can thus work out.
func SessionIDOf(ticket []byte) (id SessionID) {
	sum := sha256.Sum256(ticket)
	return SessionID(sum[:len(id)])
}

// String returns hex digits, or nothing for the zero id.
func (id SessionID) String() string {
	if id == (SessionID{}) {
		return ""
	}
	return hex.EncodeToString(id[:])
}

// A Departure is how a session ended.
type Departure struct {
	Session SessionID
	Reason  string
	Next    SessionID // beyond the portal, if it took one
}

// Departures keeps the latest ones. Any goroutine may call its methods.
type Departures struct {
	mu     sync.Mutex
	ring   []Departure
	oldest int
}

// Add notes one, in place of the oldest if there is no room.
func (d *Departures) Add(departure Departure) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if len(d.ring) < maxDepartures {
		d.ring = append(d.ring, departure)
		return
	}
	d.ring[d.oldest] = departure
	d.oldest = (d.oldest + 1) % maxDepartures
}

// Find takes a session's id as text.
func (d *Departures) Find(session string) (Departure, bool) {
	id, err := hex.DecodeString(session)
	if err != nil || len(id) != len(SessionID{}) {
		return Departure{}, false
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, departure := range d.ring {
		if departure.Session == SessionID(id) {
			return departure, true
		}
	}
	return Departure{}, false
}
