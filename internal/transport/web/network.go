// Package web is the transport of browsers: WebSocket on TCP and WebTransport on UDP, on one port number.
//
//	listener → gate → policy → upgrade → conn → transport.Handler
//
// A turn only fills a connection's buffers. Goroutines of the connection's own wait for the network.
package web

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/throng-relay/throng/internal/config"
	"github.com/throng-relay/throng/internal/metrics"
	"github.com/throng-relay/throng/internal/telemetry"
	"github.com/throng-relay/throng/internal/transport"
)

const (
	// handshakeTime is how long a connection has from its first packet to its upgrade.
	handshakeTime = 5 * time.Second
	maxHeaders    = 8 << 10
	// closeTime is how long Close lets the last frames travel.
	closeTime    = 500 * time.Millisecond
	bindAttempts = 16
)

// A Network adds browsers to another transport.Network.
type Network struct {
	transport.Network

	// Fixed at birth.
	settings config.Web
	players  config.Players
	monitor  *telemetry.Monitor
	metrics  metrics.Web
	ctx      context.Context
	cancel   context.CancelFunc

	// Set by Listen.
	server transport.Server
	addr   netip.AddrPort
	http   *http.Server
	quic   *quicServer // nil if it is off

	policy  atomic.Pointer[policy]
	own     ownCertificate
	gate    gate
	lastID  atomic.Uint32
	mu      sync.Mutex
	closed  bool
	running sync.WaitGroup // all that may call the server
}

var _ transport.WebNetwork = (*Network)(nil)

// New returns a Network that opens nothing until Listen.
func New(cfg config.Config, monitor *telemetry.Monitor, series metrics.Web, inner transport.Network) (*Network, error) {
	n := &Network{Network: inner, settings: cfg.Web, players: cfg.Players, monitor: monitor, metrics: series}
	commit, err := n.Prepare(cfg.Web)
	if err != nil {
		return nil, err
	}
	commit()
	n.ctx, n.cancel = context.WithCancel(context.Background())
	return n, nil
}

// Prepare reads the certificate's files again. Commit gives it, the origins and the proxies to new connections.
func (n *Network) Prepare(settings config.Web) (commit func(), err error) {
	p := &policy{origins: settings.Origins, proxies: settings.ProxyPrefixes()}
	p.certificate, err = settings.Certificate()
	return func() { n.policy.Store(p) }, err
}

// Listen implements transport.Network.
func (n *Network) Listen(server transport.Server) error {
	if err := n.Network.Listen(server); err != nil {
		return err
	}
	n.server = server
	tcp, udp, err := n.bind()
	if err != nil {
		return fmt.Errorf("web.listen: %w", err)
	}
	n.addr = addrOf(tcp.Addr())
	if udp != nil {
		if n.quic, err = n.serveQUIC(udp); err != nil {
			return errors.Join(fmt.Errorf("web.listen: %w", err), tcp.Close(), udp.Close())
		}
	}
	n.http = n.serveTCP(tcp)
	return nil
}

// bind opens both ports. For port 0 it looks for a number that is free for both.
func (n *Network) bind() (tcp net.Listener, udp net.PacketConn, err error) {
	_, port, _ := net.SplitHostPort(n.settings.Listen)
	for range bindAttempts {
		if tcp, err = net.Listen("tcp", n.settings.Listen); err != nil || !n.settings.WebTransport {
			return tcp, nil, err
		}
		if udp, err = net.ListenPacket("udp", tcp.Addr().String()); err == nil {
			return tcp, udp, nil
		}
		tcp.Close()
		if port != "0" {
			break
		}
	}
	return nil, nil, err
}

func addrOf(addr net.Addr) netip.AddrPort {
	parsed, _ := netip.ParseAddrPort(addr.String()) // it is TCP's or UDP's
	return netip.AddrPortFrom(parsed.Addr().Unmap().WithZone(""), parsed.Port())
}

// Addr returns the address that Listen has bound.
func (n *Network) Addr() netip.AddrPort { return n.addr }

// WebAddr implements transport.WebNetwork.
func (n *Network) WebAddr() (host string, port uint16, secure bool) {
	host, portText, _ := net.SplitHostPort(n.settings.Advertise)
	if host == "" && !n.addr.Addr().IsUnspecified() {
		host = n.addr.Addr().String()
	}
	port = n.addr.Port()
	if number, _ := strconv.ParseUint(portText, 10, 16); number != 0 {
		port = uint16(number)
	}
	p := n.policy.Load()
	return host, port, p.certificate != nil || len(p.proxies) > 0
}

// enter says whether the network is open. If so, running.Done must follow.
func (n *Network) enter() bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	if !n.closed {
		n.running.Add(1)
	}
	return !n.closed
}

// Close implements transport.Network.
func (n *Network) Close() (err error) {
	n.mu.Lock()
	n.closed = true
	n.mu.Unlock()
	if n.http != nil {
		err = n.http.Close()
	}
	impatience := time.AfterFunc(closeTime, n.cancel)
	n.running.Wait()
	impatience.Stop()
	n.cancel()
	if n.quic != nil {
		err = errors.Join(err, n.quic.close())
	}
	return errors.Join(err, n.Network.Close())
}

// refuse answers a request that is not let in.
func (n *Network) refuse(w http.ResponseWriter, r *http.Request, status int, reason, text string) {
	n.metrics.Refusal(reason).Inc()
	n.monitor.Log.Refusals.Info().Str("address", r.RemoteAddr).Str("reason", reason).Str("text", text).Msg("web request refused")
	http.Error(w, text, status)
}
