package replica

import "time"

// noteBeat follows a batch of ticks, with what players are told of the cell's clock.
func (r *Replica) noteBeat(at time.Time) {
	b := &r.Beat
	b.Tick, b.At, b.Interval, r.TickUS = r.World.Tick(), at, r.Clock.Interval(), r.Clock.TickUS()
	if r.edge {
		b.Upstream = r.cluster.OriginRTT()
	}
	if r.Clock.Beacon() && !r.plain {
		b.Beacons++
		r.beacon = true
	}
}

// TakeBeacon says, once, whether every player needs a turn to hear of the round's tick.
func (r *Replica) TakeBeacon() (due bool) {
	due, r.beacon = r.beacon, false
	return due
}
