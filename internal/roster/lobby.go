package roster

import (
	"bytes"
	"sync"
	"time"

	"github.com/throng-relay/throng/internal/admission"
	"github.com/throng-relay/throng/internal/config"
	"github.com/throng-relay/throng/internal/schedule"
	"github.com/throng-relay/throng/internal/telemetry"
	"github.com/throng-relay/throng/internal/transport"
	"github.com/throng-relay/throng/internal/wire"
)

// farewellSilence is how long a drain waits for a player that it does not hear from. Clients ping twice a second.
const farewellSilence = 1500 * time.Millisecond

// A Lobby holds the connections that have no player: before their Hello is answered, and after their session has
// ended. They get no goroutine: the loop flushes them.
type Lobby struct {
	// Fixed at the start.
	monitor         *telemetry.Monitor
	clock           *schedule.Clock
	mailbox         *schedule.Mailbox
	ports           *admission.Ports[*Player]
	newPlainPlayer  func() *Player // nil for native ones
	stay, farewells time.Duration  // how long a connection may be here, before and after its session

	// Any goroutine.
	places admission.Lobby
	alarm  schedule.Alarm
	mu     sync.Mutex
	opened []*guest
	hellos []*guest

	// The loop.
	guests       map[*guest]struct{}
	moves, joins []*guest // whose Hello waits, oldest first
	scratch      transport.Scratch
}

// A guest is a connection in the lobby, and its handler.
type guest struct {
	lobby    *Lobby
	conn     transport.Conn
	player   *Player // made at once for a plain one, to keep its first packets
	deadline schedule.Deadline

	// Set once, under the connection's lock.
	greeted   bool
	hello     wire.Hello
	helloErr  error
	greetedAt time.Time

	// The loop.
	expires  time.Duration // less the relay's lost time
	excused  time.Duration
	farewell bool                     // it is here to deliver a session's last messages, and has no place
	port     *admission.Port[*Player] // that the session had
}

func newLobby(o Options, ports *admission.Ports[*Player], newPlayer func() *Player) *Lobby {
	timeout := o.Config.Players.Timeout
	l := &Lobby{
		monitor: o.Shared.Monitor, clock: o.Shared.Clock, mailbox: o.Mailbox, ports: ports,
		stay: timeout, farewells: max(timeout, o.Config.Drain.Timeout), guests: map[*guest]struct{}{},
	}
	if o.Config.Players.Protocol == config.ProtocolPlain {
		l.newPlainPlayer = newPlayer
	}
	return l
}

// Accept takes a new connection, on any goroutine, as transport.Server's does.
func (l *Lobby) Accept(conn transport.Conn, now time.Time) transport.Handler {
	if !l.places.Enter(conn.Peer().Remote) {
		l.monitor.Dropped(telemetry.DropLobbyFull, 1)
		return nil
	}
	g := &guest{lobby: l, conn: conn}
	if l.newPlainPlayer != nil {
		g.player, g.greeted, g.greetedAt = l.newPlainPlayer(), true, now
	}
	l.post(&l.opened, g)
	if g.greeted {
		l.post(&l.hellos, g)
	}
	return g
}

func (l *Lobby) post(list *[]*guest, g *guest) {
	l.mu.Lock()
	*list = append(*list, g)
	l.mu.Unlock()
	l.mailbox.Poke()
}

func (g *guest) Packet(channel uint8, mode transport.Mode, packet []byte, now time.Time) {
	switch {
	case g.player != nil:
		g.player.Session.Packet(channel, mode, packet, now)
	case g.greeted:
		g.lobby.monitor.Dropped(telemetry.DropInputNoCell, 1)
	default:
		g.greeted, g.greetedAt, g.helloErr = true, now, wire.ErrTooLarge
		if len(packet) <= wire.MaxHello {
			g.helloErr = wire.ParseHello(bytes.Clone(packet), &g.hello)
		}
		g.lobby.post(&g.lobby.hellos, g)
	}
}

func (g *guest) Reschedule(deadline time.Time) {
	g.deadline.Set(&g.lobby.alarm, g.lobby.clock.Since(deadline))
}

// collect takes over what other goroutines have posted.
func (l *Lobby) collect(now time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, g := range l.opened {
		l.add(g, now, l.stay)
	}
	for _, g := range l.hellos {
		if purpose := g.hello.Purpose; purpose == wire.PurposeResume || purpose == wire.PurposeRedirect {
			l.moves = append(l.moves, g)
		} else {
			l.joins = append(l.joins, g)
		}
	}
	l.opened, l.hellos = emptied(l.opened), emptied(l.hellos)
}

func (l *Lobby) add(g *guest, now time.Time, stay time.Duration) {
	g.expires, g.excused = l.clock.Running(now)+stay, l.clock.Lost()
	l.guests[g] = struct{}{}
	l.alarm.Set(0)
}

// next takes from a line the oldest guest that is still here, or nil.
func (l *Lobby) next(line *[]*guest) *guest {
	for len(*line) > 0 {
		g := (*line)[0]
		(*line)[0], *line = nil, (*line)[1:]
		if _, present := l.guests[g]; present {
			return g
		}
	}
	return nil
}

// refuse ends a guest's connection with a reason.
func (g *guest) refuse(reason wire.Reason) {
	g.lobby.countRefusal(g.conn, reason)
	g.conn.Lock()
	defer g.conn.Unlock()
	g.conn.Disconnect(reason.Code(), true)
	g.Reschedule(time.Time{})
}

func (l *Lobby) countRefusal(conn transport.Conn, reason wire.Reason) {
	l.monitor.Refusal(reason.String()).Inc()
	l.monitor.Log.Refusals.Info().Stringer("address", conn.Peer().Remote).Stringer("reason", reason).Msg("player refused")
}

// seeOff returns the handler that delivers the last messages of a session's connection.
func (l *Lobby) seeOff(conn transport.Conn, port *admission.Port[*Player], now time.Time) transport.Handler {
	g := &guest{lobby: l, conn: conn, greeted: true, farewell: true, port: port}
	l.add(g, now, l.farewells)
	return g
}

// remove is for a guest that has got a session, or is discarded.
func (l *Lobby) remove(g *guest) {
	delete(l.guests, g)
	if !g.farewell {
		l.places.Leave(g.conn.Peer().Remote)
	}
}

// discard forgets a guest without a word to its peer.
func (l *Lobby) discard(g *guest) {
	l.remove(g)
	g.conn.Release()
	if g.port != nil {
		l.ports.Release(g.port)
	}
}

// Flush writes what is due on the lobby's connections, and forgets those that are over.
func (l *Lobby) Flush() {
	at := l.clock.Since(l.clock.Now())
	if !l.alarm.Due(at) {
		return
	}
	l.alarm.Clear()
	for g := range l.guests {
		if g.deadline.Passed(&l.alarm, at) && l.flush(g, l.clock.Now()) {
			l.discard(g)
		}
	}
	l.monitor.Carried(&l.scratch.Traffic)
}

func (l *Lobby) flush(g *guest, now time.Time) (over bool) {
	defer func() {
		if cause := recover(); cause != nil {
			l.monitor.Recovered(cause, g.conn.Peer().Remote)
			l.scratch, over = transport.Scratch{}, true
		}
	}()
	over = l.compose(g, now)
	g.conn.Write(&l.scratch)
	return over
}

func (l *Lobby) compose(g *guest, now time.Time) (over bool) {
	c, lost := g.conn, l.clock.Lost()
	c.Lock()
	defer c.Unlock()
	c.Excuse(lost - g.excused)
	g.excused = lost
	c.Flush(&l.scratch, now)
	c.Seal(&l.scratch)
	g.Reschedule(c.Deadline())
	end := c.Status().End
	if end == transport.TooLarge && !g.farewell {
		l.countRefusal(c, wire.ReasonTooLarge)
	}
	return end != transport.Open || l.clock.Running(now) > g.expires
}

// Len returns how many connections the lobby has.
func (l *Lobby) Len() int { return len(l.guests) }

// Farewells counts the players that have yet to confirm their last messages, and have not gone silent.
func (l *Lobby) Farewells(now time.Time) (count int) {
	for g := range l.guests {
		if g.farewell && g.isHeard(now) {
			count++
		}
	}
	return count
}

func (g *guest) isHeard(now time.Time) bool {
	g.conn.Lock()
	defer g.conn.Unlock()
	path := g.conn.Path()
	return now.Sub(path.HeardAt) < farewellSilence+path.RTT
}
