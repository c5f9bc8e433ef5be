// Package client connects a player to a Throng relay.
//
// The game polls it, typically once a frame:
//
//	for range ticker.C {
//		player.InputUnreliable("Move", game.Stick())
//		for event := range player.Poll() { game.Handle(event) }
//		game.Draw()
//	}
//
// A [Client] belongs to one goroutine and works only inside its methods, so keep polling while
// the game loads. It follows redirects and portals, and resumes after an outage or a change of
// address, by itself. Only Wait and Close block.
package client

import (
	"bytes"
	"errors"
	"fmt"
	"net/netip"
	"time"

	"github.com/throng-relay/throng/internal/enet"
	"github.com/throng-relay/throng/internal/layout"
	"github.com/throng-relay/throng/internal/wire"
)

type (
	// PlayerID names a player. The relay chooses it, and 0 means none.
	PlayerID = wire.PlayerID
	// ObjectID names an object. The cell chooses it, and may reuse it once the object is destroyed.
	ObjectID = wire.ObjectID
	// Tick numbers a step of the cell. It wraps, so compare ticks with its After method.
	Tick = wire.Tick
	// Position has the fields X and Y, on the ground plane, and Height, each a float32.
	Position = wire.Position
	// Scope says which players have an object.
	Scope = wire.Scope
)

const (
	// Known objects are spawned for every player, and updated while in view.
	Known = wire.Known
	// Local objects exist for a player only while in view.
	Local = wire.Local
	// Global objects are always in view.
	Global = wire.Global
)

// Errors of a Client's methods wrap these.
var (
	// ErrNotJoined means that no cell has the player: it is yet to be accepted, or between cells.
	ErrNotJoined = errors.New("no cell has accepted the player")
	// ErrBacklog means that 8 MiB of reliable inputs wait for the relay. Try again after a Poll.
	ErrBacklog = errors.New("too many inputs wait for the relay")
	// ErrInvalid means a value that makes no sense, such as an empty name.
	ErrInvalid = wire.ErrInvalid
	// ErrTooLarge means a size or a count past its limit in docs/protocol.md.
	ErrTooLarge = wire.ErrTooLarge
	// ErrClosed means that the session is ending or has ended.
	ErrClosed = errors.New("the client is closed")
)

// Socket carries a client's datagrams, for games and tests that bring their own network.
type Socket interface {
	// ReadFrom never blocks. It returns 0 and no error when nothing waits.
	ReadFrom([]byte) (int, netip.AddrPort, error)
	WriteTo([]byte, netip.AddrPort) error
	Close() error
}

// Options are the optional parts of Dial.
type Options struct {
	// Data, of at most 16 KiB, reaches the cell with the join.
	Data []byte
	// Token is the join token, if the relay wants one.
	Token string
	// RelayKey is the relay's public key, as throng keygen printed it. With it, all that the client sends and gets is
	// encrypted, at every relay that it goes to. It never falls back to clear.
	RelayKey string
	// HoldReady keeps the world back after each EventJoined, until the game calls Ready.
	HoldReady bool
	// NoRedirect keeps the player on the welcome port.
	NoRedirect bool
	// MTU lowers the largest UDP payload, each way, from the relay's players.mtu: 576 to 4096.
	MTU int
	// Socket replaces the client's own UDP socket. The client's Close closes it. If it has net.Resolver's method
	// LookupNetIP, that looks host names up, on other goroutines.
	Socket Socket
	// Redial, if not 0, is for how long the client tries to join again when its session is lost, as in a relay's
	// restart. See EventRedial.
	Redial time.Duration
	// Interpolate keeps the latest 32 states of each object in view, for Sample.
	Interpolate bool
	// Extrapolate, of at most 250 ms, is for how long Sample lets an object move on when its states run out. If none
	// comes, the object returns to its last state as fast, so one that stops overshoots.
	Extrapolate time.Duration
}

// Stats are a client's measurements, since Dial.
type Stats struct {
	// RTT is the smoothed round trip, which includes the time between polls.
	RTT time.Duration
	// Bytes are UDP payload.
	BytesSent, BytesReceived         uint64
	DatagramsSent, DatagramsReceived uint64
	// Resumes counts the connections that replaced a silent one.
	Resumes uint64
	// StaleStates counts states that were dropped: overtaken, or of an object not in view.
	StaleStates uint64
	// RejectedDatagrams counts sealed datagrams that were dropped: changed, cut or repeated.
	RejectedDatagrams uint64
}

// Client is one player. It is not safe for concurrent use.
type Client struct {
	options Options
	network network
	session *session
	portal  *session // the next one, whose packets are held until it takes over
	redial  redial
	first   session // is here so that a process with many clients fetches each in one piece

	event   Event   // the one that Poll lends
	notices []Event // due before any more packets
	world   world

	layouts    map[uint32]*layout.Layout // by type, from SetLayout
	backlogged bool                      // the socket had more than one read could take
	wantsPings bool

	id        PlayerID
	joined    bool
	maxInput  int
	joinedAt  time.Time
	owesReady bool // a Welcome has not been answered
	gameReady bool // the game has called Ready for it
	arriving  bool // the last session ended at a portal, and this one awaits its Welcome
	departure ending
	over      bool // EventClosed has been queued
	closed    bool
}

// Dial starts joining the relay at HOST:PORT. It returns at once, and Poll tells the rest: EventJoined, or
// EventClosed with the reason, which for a name that cannot be looked up is ReasonUnreachable.
func Dial(address string, options Options) (*Client, error) {
	if err := options.check(); err != nil {
		return nil, err
	}
	host, port, key, err := parseRelay(address, options.RelayKey)
	if err != nil {
		return nil, err
	}
	c, now := &Client{options: options, wantsPings: options.Interpolate}, time.Now()
	if c.network, err = newNetwork(host, &options); err != nil {
		return nil, err
	}
	c.network.noRedirect = options.NoRedirect
	home := &destination{host: c.network.newHost(host, netip.Addr{}), port: port, key: key}
	hello := wire.Hello{Purpose: wire.PurposeJoin, Token: []byte(options.Token), Data: bytes.Clone(options.Data)}
	c.first = *newSession(&c.network, home, hello, now)
	c.session, c.redial.to, c.redial.data = &c.first, home, hello.Data
	c.session.step(now)
	c.flush(now)
	return c, nil
}

func (o *Options) check() error {
	switch {
	case len(o.Data) > wire.MaxData:
		return fmt.Errorf("%w: Data is %d bytes; the most is %d", ErrTooLarge, len(o.Data), wire.MaxData)
	case len(o.Token) > wire.MaxToken:
		return fmt.Errorf("%w: Token is %d bytes; the most is %d", ErrTooLarge, len(o.Token), wire.MaxToken)
	case o.Extrapolate < 0 || o.Extrapolate > maxExtrapolate:
		return fmt.Errorf("%w: Extrapolate is %v; give 0 to %v", ErrInvalid, o.Extrapolate, maxExtrapolate)
	case o.MTU != 0 && (o.MTU < enet.MinMTU || o.MTU > enet.MaxDatagram):
		return fmt.Errorf("%w: MTU is %d; give 0, or %d to %d", ErrInvalid, o.MTU, enet.MinMTU, enet.MaxDatagram)
	}
	return nil
}

// ID returns the id of the latest EventJoined, or 0 before the first.
func (c *Client) ID() PlayerID { return c.id }

// Radius returns how far the relay lets the player see now, or 0 for no limit.
func (c *Client) Radius() float32 { return c.world.radius }

// OnOwnPort says whether the player has been redirected to a port of its own.
func (c *Client) OnOwnPort() bool {
	return c.session.live != nil && c.session.live.purpose == wire.PurposeRedirect
}

// Stats returns what the client has measured.
func (c *Client) Stats() Stats {
	stats := c.network.stats
	if live := c.session.live; live != nil {
		stats.RTT = live.peer.RTT()
	}
	return stats
}

// Leave starts to end the session without blocking. Poll delivers the inputs that are queued,
// and then yields EventClosed. Close must still be called.
func (c *Client) Leave() {
	c.Back()
	c.dropPortal()
	c.session.leaving, c.redial.waiting = true, false
	c.session.disconnectIfLeaving()
}

const closeTimeout = time.Second

// Close leaves, waits up to a second for the relay to confirm it, and closes the socket. It returns
// an error if reliable inputs may not have arrived. No event follows.
func (c *Client) Close() error {
	if c.closed {
		return nil
	}
	c.Leave()
	s, now := c.session, time.Now()
	for end := now.Add(closeTimeout); !s.ended && now.Before(end); {
		c.flush(now)
		c.network.socket.Wait(s.deadline(end, now).Sub(now))
		now = time.Now()
		c.read(now, nil)
		s.step(now)
	}
	var err error
	if s.undelivered() {
		err = errors.New("the relay did not confirm the last inputs")
	}
	s.end(ending{reason: ReasonLeft})
	c.closed = true
	return errors.Join(err, c.network.close())
}

func (c *Client) dropPortal() {
	if c.portal != nil {
		c.portal.end(ending{reason: ReasonLeft})
		c.portal = nil
	}
}
