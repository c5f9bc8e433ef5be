// Package enetudp is the transport of ENet over UDP.
//
//	socket loop → demux → tunnel → conn → transport.Handler
//
// A player's own port skips the demux, and a player in clear has no tunnel.
package enetudp

import (
	"errors"
	"fmt"
	"net/netip"
	"time"

	"github.com/throng-relay/throng/internal/config"
	"github.com/throng-relay/throng/internal/enet"
	"github.com/throng-relay/throng/internal/seal"
	"github.com/throng-relay/throng/internal/telemetry"
	"github.com/throng-relay/throng/internal/transport"
	"github.com/throng-relay/throng/internal/udp"
	"github.com/throng-relay/throng/internal/wire"
)

const (
	// ackDelay lets a native player's acknowledgement ride with the next tick of a cell at 20 Hz or more.
	ackDelay = 60 * time.Millisecond
	// maxPending is the early data that one connection may have us hold: four ENet windows.
	maxPending = 256 << 10
	// packetOverhead is more than a Hello, or the framing of the largest input, takes.
	packetOverhead = wire.MaxHello + 12<<10
)

// Sockets opens a socket layer that calls afterReads after each batch of reads.
type Sockets func(afterReads func()) (udp.Network, error)

// RealSockets are the system's.
func RealSockets(cfg config.Net, monitor *telemetry.Monitor) Sockets {
	return func(afterReads func()) (udp.Network, error) {
		return udp.New(udp.Options{Portable: cfg.Portable, NoGSO: !cfg.GSO, ReadPause: cfg.ReadPause, AfterReads: afterReads, Log: monitor.Log.Logger})
	}
}

// A Network is a transport.Network.
type Network struct {
	open    Sockets
	address string
	demux   *demux

	// Set by Listen.
	sockets udp.Network
	welcome udp.Listener
}

// New returns a Network that opens nothing until Listen.
func New(cfg config.Config, monitor *telemetry.Monitor, open Sockets) *Network {
	players := cfg.Players
	trusted := enet.Config{
		MTU: players.MTU, MaxPacket: players.MaxMessage + packetOverhead, MaxPending: maxPending,
		Timeout: players.Timeout, AckDelay: ackDelay, Checksum: players.Checksum, Probe: true,
	}
	return &Network{open: open, address: cfg.Welcome.Listen, demux: newDemux(trusted, players.Protocol == config.ProtocolPlain, monitor)}
}

// Listen implements transport.Network.
func (n *Network) Listen(server transport.Server) error {
	n.demux.server = server
	sockets, err := n.open(server.AfterReads)
	if err != nil {
		return err
	}
	n.sockets = sockets
	n.welcome, err = sockets.Listen(n.address, n.demux)
	if err != nil {
		return fmt.Errorf("welcome.listen: %w", err)
	}
	n.demux.monitor.WatchNetwork(sockets.Stats)
	return nil
}

// Addrs implements transport.Network.
func (n *Network) Addrs() []netip.AddrPort { return n.welcome.Addrs() }

// OpenPort implements transport.Network.
func (n *Network) OpenPort(local netip.AddrPort) (transport.Port, error) {
	socket, err := n.sockets.OpenPort(local, n.demux)
	if errors.Is(err, udp.ErrInUse) {
		return nil, transport.ErrInUse
	}
	if err != nil {
		return nil, err
	}
	return port{socket, n.demux}, nil
}

// SetKeys implements transport.Network.
func (n *Network) SetKeys(keys []*seal.PrivateKey) { n.demux.tunnels.keys.set(keys, time.Now()) }

// AddSessions implements transport.Network.
func (n *Network) AddSessions(key seal.KeyID, count int) {
	n.demux.tunnels.keys.addSessions(key, count, time.Now())
}

// SetContended implements transport.Network.
func (n *Network) SetContended(on bool) {
	n.demux.tunnels.queue.contended.Store(on)
	if sockets, ok := n.sockets.(udp.Contender); ok {
		sockets.SetContended(on)
	}
}

// Close implements transport.Network.
func (n *Network) Close() error {
	if n.sockets == nil {
		return nil
	}
	n.demux.tunnels.queue.close()
	return n.sockets.Close()
}

type port struct {
	socket udp.Port
	demux  *demux
}

func (p port) Dedicate(to transport.Conn) {
	peer := to.Peer()
	if peer.Sealing != transport.Clear {
		if t := p.demux.tunnels.find(tunnelKey{peer.Local, peer.Remote, seal.TunnelID(peer.ID)}); t != nil {
			p.demux.tunnels.remove(t)
			p.socket.Connect(peer.Remote, t)
		}
	} else if c := p.demux.take(peer); c != nil {
		p.socket.Connect(peer.Remote, c)
	}
}

func (p port) Close() {
	_ = p.socket.Close() // nothing is buffered, and the number is free either way
}
