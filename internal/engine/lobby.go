package engine

import "github.com/throng-relay/throng/internal/enet"

// The lobby holds the connections that have no player: before their Hello is taken, and after
// their session has ended. They get no goroutine: the loop flushes them.

func (e *Engine) serveLobby(all bool) {
	if len(e.roster.lobby) == 0 {
		return
	}
	l, now := &e.roster.lobbyLane, int64(e.since(e.now))
	for c := range e.roster.lobby {
		if !all && c.due.Load() > now {
			continue
		}
		over := e.flushInLobby(c, l)
		c.write(l)
		if over {
			e.discard(c)
		}
	}
	e.count.publish(&l.tally)
}

func (e *Engine) flushInLobby(c *conn, l *lane) (over bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	defer func() {
		if cause := recover(); cause != nil {
			e.reportPanic(cause, c.remote)
			l.batch, over = enet.Batch{}, true
		}
	}()
	if c.doomed && c.peer.State() == enet.Connected {
		c.peer.DisconnectNow(c.fault.reason.Code())
	}
	c.peer.Flush(&l.batch, e.now)
	c.peer.Seal(&l.batch)
	l.tally.received.take(&c.received)
	if c.peer.State() == enet.Closed || e.now.After(c.expires) {
		return true
	}
	c.due.Store(int64(e.since(c.peer.Deadline())))
	return false
}

// discard forgets a connection without a word to its peer.
func (e *Engine) discard(c *conn) {
	delete(e.roster.lobby, c)
	e.door.leaveLobby(c)
	e.door.forget(c)
	if c.port != nil {
		e.redirects.release(c.port)
		c.port = nil
	}
}

func (r *roster) farewells() (count int) {
	for c := range r.lobby {
		if c.farewell {
			count++
		}
	}
	return count
}
