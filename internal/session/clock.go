package session

import (
	"math"
	"time"

	"github.com/throng-relay/throng/internal/wire"
)

// pongWait is how long a pong may wait to share a datagram with states. It also bounds what a flood of pings costs.
const pongWait = 50 * time.Millisecond

// timekeeper is what a native player is owed about the cell's clock.
type timekeeper struct {
	pinged   bool
	stamp    uint32
	pingedAt time.Time
	beacons  uint32 // the count of Source.Beat as of the last turn
	owed     bool   // a beacon, since it is new or may have missed them
}

// ping keeps only the latest that is unanswered.
func (n *native) ping(stamp uint32, now time.Time) {
	k, s := &n.clock, n.session
	if !k.pinged {
		s.answerBy = now.Add(pongWait)
	}
	k.pinged, k.stamp, k.pingedAt = true, stamp, now
}

// beaconDue says, once, whether the player must hear the tick even though nothing has changed for it.
func (n *native) beaconDue(now time.Time) bool {
	k, s := &n.clock, n.session
	beat := &s.shared.Source.Beat
	if k.beacons == beat.Beacons && !k.owed {
		return false
	}
	due := k.beacons != beat.Beacons
	k.beacons = beat.Beacons
	if s.viewer == nil || !s.viewer.Ready() {
		return false
	}
	switch age := now.Sub(beat.At); {
	case due || age <= beat.Interval/4:
		due = true
	case age < 2*beat.Interval: // an old tick would set its clock back, so wait for the next
		s.answerBy = beat.At.Add(beat.Interval)
		return false
	}
	k.owed = false
	return due && beat.Beacons > 0
}

// sendBeacon sends a States packet with no states, from which a player of any release takes the tick.
func (n *native) sendBeacon(t *Turn) {
	s := n.session
	if room := s.conn.Reserve(&t.scratch, 1+wire.MaxVar); room != nil {
		s.conn.Commit(&t.scratch, len(wire.AppendHeader(room[:0], wire.PacketStates+n.told.Epoch, s.shared.Source.Beat.Tick)))
	}
}

func (n *native) sendPong(t *Turn) {
	k, s := &n.clock, n.session
	k.pinged = false
	beat, now := &s.shared.Source.Beat, s.shared.Clock.Now()
	if beat.At.IsZero() {
		return
	}
	if room := s.conn.Reserve(&t.scratch, wire.MaxPong); room != nil {
		s.conn.Commit(&t.scratch, len(wire.AppendPong(room[:0], wire.Pong{
			Tick: beat.Tick, Epoch: n.told.Epoch, Stamp: k.stamp, HeldUS: microseconds(now.Sub(k.pingedAt)),
			AgeUS: microseconds(now.Sub(beat.At)), TickUS: microseconds(beat.Interval), UpstreamUS: microseconds(beat.Upstream),
		})))
	}
}

func microseconds(d time.Duration) uint32 {
	return uint32(min(max(d.Microseconds(), 0), math.MaxUint32))
}
