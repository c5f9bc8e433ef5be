package frames

import "github.com/throng-relay/throng/internal/wire"

// baselines knows which states one player holds, without any work for each state when a confirmation arrives.
//
// Each slot has a mask of the ticks in which it was sent. Each packet is in flight until the player has confirmed it or
// passed it over, and one that was lost has its bits cleared. So every bit that is older than the oldest packet in flight
// is a confirmed baseline. A player that lies can only choose among states that were sent to it.
type baselines struct {
	held     holdings
	tick     wire.Tick // of the masks' bit 0
	sequence uint32    // of the next packet
	flights  []flight  // oldest first, from index settled on
	settled  int
}

// A flight is one Deltas packet.
type flight struct {
	sequence    uint32
	tick        wire.Tick
	first, last wire.Slot
	reach       uint8 // the age of the oldest baseline at the time
}

func clampAge(ticks wire.Tick) uint8 { return uint8(min(ticks, wire.MaxAge+1)) }

// advance moves on to a tick. The masks must then be put through the step that it returns.
func (b *baselines) advance(tick wire.Tick, depth int) step {
	for b.settled < len(b.flights) && tick-b.flights[b.settled].tick > wire.MaxAge {
		b.settled++
	}
	if b.settled > len(b.flights)/2 {
		b.flights, b.settled = append(b.flights[:0], b.flights[b.settled:]...), 0
	}
	s := step{^uint64(0) >> (64 - depth), clampAge(tick - b.tick), 1}
	if b.settled < len(b.flights) {
		s.lag += clampAge(tick - b.flights[b.settled].tick)
	}
	b.tick = tick
	return s
}

// maxOvertaken is by how many ticks a packet may be overtaken and still be decoded. One that is later is as good as lost.
const maxOvertaken = 4

// keep returns how many ticks the player must keep: for what is to come, and for packets that this one may overtake.
func (b *baselines) keep(reach uint8) uint8 {
	for i := len(b.flights) - 1; i >= b.settled && b.tick-b.flights[i].tick <= maxOvertaken; i-- {
		reach = max(reach, uint8(b.tick-b.flights[i].tick)+b.flights[i].reach)
	}
	return min(reach, wire.MaxAge)
}

// sent notes a packet with the current sequence.
func (b *baselines) sent(first, last wire.Slot, reach uint8) {
	b.flights = append(b.flights, flight{b.sequence, b.tick, first, last, reach})
	b.sequence++
}

// confirm takes a Received record. Each packet is settled once, so no run of records costs more than sending did.
func (b *baselines) confirm(sequence, missing uint32) {
	if int32(sequence-b.sequence) >= 0 {
		return
	}
	for ; b.settled < len(b.flights); b.settled++ {
		f := &b.flights[b.settled]
		before := int32(sequence - f.sequence)
		if before < 0 {
			return
		}
		if before > 32 || before > 0 && missing>>(before-1)&1 != 0 {
			b.held.clear(f.first, f.last, 1<<(b.tick-f.tick))
		}
	}
}

// forget drops all of a slot's baselines.
func (b *baselines) forget(slot wire.Slot) { b.held.clear(slot, slot, ^uint64(0)) }
