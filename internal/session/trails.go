package session

import "github.com/throng-relay/throng/internal/memory"

// trails hold the memory of a turn in two parts, since a core can wait for only so many cache lines at once. Each is
// fetched while there is other work to do.
type trails struct {
	view memory.Trail // during the system call of the turn before
	send memory.Trail // while the view is worked out
}

// markTrails needs the connection's lock.
func (s *Session) markTrails() {
	s.trails = trails{}
	if s.viewer != nil {
		s.viewer.Mark(&s.trails.view)
	}
	s.dialect.markSend(&s.trails.send)
	if conn, ok := s.conn.(memory.Marker); ok {
		conn.Mark(&s.trails.send)
	}
}

// Mark implements memory.Marker, for Packet. It needs the connection's lock.
func (s *Session) Mark(t *memory.Trail) {
	memory.MarkStart(t, s, 2)
	memory.Mark(t, &s.in)
	s.dialect.markReceive(t)
	if s.in.uplink != nil {
		s.in.uplink.Mark(t, s.in.queue)
	}
}

func (n *native) markReceive(t *memory.Trail) {
	memory.Mark(t, n)
	memory.MarkSlice(t, n.requests.names, 0)
	n.told.MarkConfirm(t)
}

func (n *native) markSend(t *memory.Trail) {
	memory.Mark(t, n)
	memory.MarkSlice(t, n.log.data, memory.Line)
	n.told.MarkSend(t)
}

func (p *plain) markReceive(t *memory.Trail) { memory.Mark(t, p) }
func (p *plain) markSend(t *memory.Trail)    { memory.Mark(t, p) }
