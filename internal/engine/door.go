package engine

import (
	"crypto/rand"
	"net/netip"
	"sync"
	"time"

	"github.com/throng-relay/throng/internal/config"
	"github.com/throng-relay/throng/internal/enet"
	"github.com/throng-relay/throng/internal/udp"
	"github.com/throng-relay/throng/internal/wire"
)

const (
	// halfOpenLimit is how many unproven handshakes are remembered. The oldest makes way.
	halfOpenLimit = 65536
	// lobbyLimit is how many proven connections may be without a session at once.
	lobbyLimit = 16384
	// lobbyPerSession is how many of those one address may have for each session that it may have.
	lobbyPerSession, lobbySpare = 2, 16

	// ackDelay lets an acknowledgement ride with the next tick of a cell at 20 Hz or more.
	ackDelay = 60 * time.Millisecond
	// maxPending is the early data that one connection may have us hold: four ENet windows.
	maxPending = 256 << 10
	// packetOverhead is more than a Hello, or the framing of the largest input, takes.
	packetOverhead = 32 << 10
)

// A door takes the datagrams of the welcome port, and of ports that wait for their player. It
// hands them to their connections, and makes a connection when an address has proved itself.
type door struct {
	e    *Engine
	enet enet.Config

	mu    sync.RWMutex
	conns map[peerKey]*conn

	admitting    sync.Mutex // taken before mu
	acceptor     *enet.Acceptor
	reply        []byte
	replySize    [1]int
	lobby        int
	lobbyOf      map[netip.Addr]int
	addressLimit addressLimit
}

// A peerKey has the address in it because ENet's ids are too few for all players.
type peerKey struct {
	remote netip.AddrPort
	id     uint16
}

func newDoor(e *Engine) *door {
	players := e.fixed.Players
	d := &door{e: e, conns: map[peerKey]*conn{}, lobbyOf: map[netip.Addr]int{}, enet: enet.Config{
		MTU: players.MTU, MaxPacket: players.MaxMessage + packetOverhead, MaxPending: maxPending,
		Timeout: players.Timeout, AckDelay: ackDelay, Checksum: players.Checksum,
	}}
	d.acceptor = enet.NewAcceptor(&d.enet, halfOpenLimit, rand.Reader)
	return d
}

// Receive takes a datagram on a socket loop.
func (d *door) Receive(via udp.Socket, from netip.AddrPort, datagram []byte, now time.Time) {
	id, _ := enet.PeerID(datagram)
	c := d.find(peerKey{from, id})
	if c == nil || c.socket != via {
		c = d.handshake(via, from, datagram, now)
	}
	if c != nil {
		c.Receive(via, from, datagram, now)
	}
}

func (d *door) find(key peerKey) *conn {
	d.mu.RLock()
	defer d.mu.RUnlock()
	return d.conns[key]
}

// Taken implements enet.Known.
func (d *door) Taken(from netip.AddrPort, id uint16) bool { return d.find(peerKey{from, id}) != nil }

func (d *door) handshake(via udp.Socket, from netip.AddrPort, datagram []byte, now time.Time) *conn {
	d.admitting.Lock()
	defer d.admitting.Unlock()
	reply, peer, verdict := d.acceptor.Receive(d.reply[:0], via.LocalAddr(), from, datagram, now, d)
	if d.reply = reply; len(reply) > 0 {
		d.replySize[0] = len(reply)
		via.Send(from, reply, d.replySize[:])
	}
	switch verdict {
	case enet.Accepted:
		return d.open(via, from, peer, now)
	case enet.Answered:
	case enet.Unknown:
		d.e.count.drops[dropUnknownPeer].Inc()
	default:
		d.e.count.drops[dropGarbage].Inc()
		d.e.hint(verdict, from)
	}
	return nil
}

func (d *door) open(via udp.Socket, from netip.AddrPort, peer *enet.Peer, now time.Time) *conn {
	e, source := d.e, sourceOf(from)
	limit := d.addressLimit.of(source)
	if d.lobby >= lobbyLimit || limit > 0 && d.lobbyOf[source] >= lobbyPerSession*limit+lobbySpare {
		e.count.drops[dropLobbyFull].Inc()
		return nil
	}
	d.lobby++
	d.lobbyOf[source]++
	c := &conn{e: e, socket: via, remote: from, peer: peer, expires: now.Add(e.fixed.Players.Timeout), inLobby: true}
	if e.plain {
		c.in, c.greeted = newInbound(e), true
	}
	d.mu.Lock()
	d.conns[peerKey{from, peer.LocalID()}] = c
	d.mu.Unlock()
	e.mailbox.post(func() {
		e.roster.lobby[c] = struct{}{}
		if e.plain {
			e.admission.greetings = append(e.admission.greetings, greeting{conn: c, hello: wire.Hello{}})
		}
	})
	return c
}

// leaveLobby gives back a connection's share of the lobby, if it has one.
func (d *door) leaveLobby(c *conn) {
	if !c.inLobby {
		return
	}
	c.inLobby = false
	d.admitting.Lock()
	defer d.admitting.Unlock()
	d.lobby--
	decrement(d.lobbyOf, sourceOf(c.remote))
}

// forget stops handing datagrams to a connection.
func (d *door) forget(c *conn) {
	key := peerKey{c.remote, c.peer.LocalID()}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.conns[key] == c {
		delete(d.conns, key)
	}
}

func (d *door) limitAddresses(players config.Players) {
	d.admitting.Lock()
	defer d.admitting.Unlock()
	d.addressLimit = addressLimitOf(players)
}

type addressLimit struct {
	sessions int
	loopback bool
}

func addressLimitOf(players config.Players) addressLimit {
	return addressLimit{players.MaxPerAddress, players.LimitLoopback}
}

// of returns how many sessions a source may have, or 0 for any number.
func (l addressLimit) of(source netip.Addr) int {
	if source.IsLoopback() && !l.loopback {
		return 0
	}
	return l.sessions
}

// sourceOf returns what limits per address count: one host has a whole IPv6 /64.
func sourceOf(remote netip.AddrPort) netip.Addr {
	addr := remote.Addr()
	if addr.Is6() && !addr.IsLoopback() {
		return netip.PrefixFrom(addr, 64).Masked().Addr()
	}
	return addr
}

func decrement(counts map[netip.Addr]int, source netip.Addr) {
	if counts[source]--; counts[source] <= 0 {
		delete(counts, source)
	}
}

// hint names the two mismatches that ENet does not negotiate, and that look like a time-out.
func (e *Engine) hint(verdict enet.Verdict, from netip.AddrPort) {
	var advice string
	switch {
	case verdict == enet.Compressed:
		advice = "a client seems to compress its packets, which is not supported: turn ENet's compression off in the client"
	case verdict != enet.ChecksumMismatch:
		return
	case e.fixed.Players.Checksum:
		advice = "a client seems not to use ENet's checksum: set players.checksum = false, or turn it on in the client"
	default:
		advice = "a client seems to use ENet's checksum: set players.checksum = true"
	}
	e.log.hints.Warn().Stringer("address", from).Msg(advice)
}
