package cell

import "iter"

// Poll yields the events that have arrived, and never blocks. If the loop breaks, the rest wait
// for the next Poll. When 4 MiB are waiting, the link stops reading until the game catches up.
func (l *Link) Poll() iter.Seq[Event] {
	return func(yield func(Event) bool) {
		l.out.flushHeld()
		taken := false
		var event Event
		for l.next(&event, &taken) && yield(event) {
		}
	}
}

// next takes at most one batch a Poll, so that a Poll ends however fast events come.
func (l *Link) next(event *Event, taken *bool) bool {
	for !l.closed {
		switch {
		case len(l.in.unread) > 0:
			made, err := l.in.decodeNext(&l.players, event)
			if made {
				return true
			}
			if err != nil {
				l.conn.abandon(ending{ReasonProtocolError, err.Error()})
			}
		case len(l.players.lost) > 0:
			*event = Event{Kind: EventLeave, Player: l.players.takeLost(), Reason: ReasonRelayLost}
			return true
		case l.conn == nil:
			return l.adopt(event)
		case l.conn.drained():
			l.detach(event)
			return true
		case *taken:
			return false
		default:
			*taken = true
			l.in.refill(l.conn)
		}
	}
	return false
}

func (l *Link) adopt(event *Event) bool {
	select {
	case a := <-l.dialer.arrivals:
		if *event, l.conn = a.event, a.conn; l.conn != nil {
			l.plain = a.event.Plain
			l.out.attach(l.conn)
			if warning := (replay{&l.world, &l.out}).run(); warning != "" {
				l.in.warn(warning)
			}
		}
		return true
	default:
		return false
	}
}

func (l *Link) detach(event *Event) {
	*event = l.conn.cause().event()
	l.out.detach()
	l.conn = nil
	l.players.loseAll()
}
