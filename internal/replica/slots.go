package replica

const (
	// Once more than manyRetired slots wait for a player to confirm their objects' ends, none waits for more than
	// slotWait calls of Reclaim.
	manyRetired = 1 << 16
	slotWait    = 3
)

// A slotClock remembers the rounds of the latest calls of Reclaim, oldest first.
type slotClock struct {
	rounds    [slotWait]uint64
	reclaimed uint64
}

// Reclaim, called once a second, frees the slots of objects that died before a round which all players have confirmed.
// It does not wait for a player who holds back very many: that one gets no states until it has caught up.
func (r *Replica) Reclaim(confirmed uint64) {
	s := &r.slots
	if r.World.Retired() > manyRetired && s.rounds[0] > confirmed {
		confirmed, s.reclaimed = s.rounds[0], s.rounds[0]
	}
	r.World.Reclaim(confirmed)
	copy(s.rounds[:], s.rounds[1:])
	s.rounds[slotWait-1] = r.World.Round()
}

// Reclaimed returns the round that a player must have confirmed to be sent states.
func (r *Replica) Reclaimed() uint64 { return r.slots.reclaimed }
