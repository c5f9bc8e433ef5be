package link

import (
	"context"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"net"
	"net/netip"
	"sync"
	"time"

	"github.com/throng-relay/throng/internal/enet"
)

const (
	udpTimeout = 5 * time.Second
	// networkMTU is libenet's own default. On loopback the largest that ENet allows is used.
	networkMTU = 1392
	maxPacket  = 32 << 20 // as in libenet

	socketBuffer  = 1 << 20
	maxHalfOpen   = 1024
	maxUDPConns   = 256
	acceptBacklog = 16
)

func udpConfig(local netip.Addr) *enet.Config {
	cfg := &enet.Config{MTU: networkMTU, MaxPacket: maxPacket, MaxPending: 1 << 20, Timeout: udpTimeout}
	if local.IsLoopback() {
		cfg.MTU = enet.MaxDatagram
	}
	return cfg
}

func prepare(socket *net.UDPConn) netip.AddrPort {
	// The default buffer holds a window too, so a refusal costs little.
	_ = socket.SetReadBuffer(socketBuffer)
	local, _ := socket.LocalAddr().(*net.UDPAddr)
	return local.AddrPort()
}

func dialUDP(ctx context.Context, target string) (net.Conn, error) {
	dialed, err := new(net.Dialer).DialContext(ctx, UDP, target)
	if err != nil {
		return nil, err
	}
	socket, _ := dialed.(*net.UDPConn)
	var connectID [4]byte
	_, _ = rand.Read(connectID[:]) // documented never to fail
	peer := enet.Dial(udpConfig(prepare(socket).Addr()), time.Now(), 0, binary.BigEndian.Uint32(connectID[:]), 0, 1)
	c := newUDPConn(peer, socket.LocalAddr(), socket.RemoteAddr())
	c.write = func(datagram []byte) error { _, err := socket.Write(datagram); return err }
	c.release = func() { _ = socket.Close() }
	go readDialed(socket, c)
	if err := c.connect(ctx); err != nil {
		return nil, err
	}
	return c, nil
}

func readDialed(socket *net.UDPConn, c *udpConn) {
	buffer := make([]byte, enet.MaxDatagram)
	for {
		switch n, err := socket.Read(buffer); {
		case err == nil:
			c.receive(buffer[:n])
		case errors.Is(err, net.ErrClosed):
			return
		default:
			c.socketError(err)
		}
	}
}

// udpListener shares one socket among its connections, and closes it when it is closed
// itself and the last of them has ended.
type udpListener struct {
	socket   *net.UDPConn
	local    netip.AddrPort
	accepted chan *udpConn
	closed   chan struct{}

	mu       sync.Mutex // taken after a connection's, never before
	conns    connTable
	acceptor *enet.Acceptor
}

type connKey struct {
	from netip.AddrPort
	id   uint16
}

type connTable map[connKey]*udpConn

func (t connTable) Taken(from netip.AddrPort, id uint16) bool { return t[connKey{from, id}] != nil }

func listenUDP(target string) (net.Listener, error) {
	address, err := net.ResolveUDPAddr(UDP, target)
	if err != nil {
		return nil, err
	}
	socket, err := net.ListenUDP(UDP, address)
	if err != nil {
		return nil, err
	}
	l := &udpListener{
		socket: socket, local: prepare(socket), conns: connTable{},
		accepted: make(chan *udpConn, acceptBacklog), closed: make(chan struct{}),
	}
	l.acceptor = enet.NewAcceptor(udpConfig(l.local.Addr()), maxHalfOpen, rand.Reader)
	if l.local.Addr().IsUnspecified() {
		askForDestination(socket)
	}
	go l.read()
	return l, nil
}

func (l *udpListener) read() {
	buffer, control := make([]byte, enet.MaxDatagram), make([]byte, controlSize)
	for {
		n, controlLen, _, from, err := l.socket.ReadMsgUDPAddrPort(buffer, control)
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil {
			continue // about one datagram, or an earlier send
		}
		if c := l.route(from, buffer[:n], control[:controlLen]); c != nil {
			c.receive(buffer[:n])
		}
	}
}

// route returns the connection that a datagram belongs to, after any handshake step.
func (l *udpListener) route(from netip.AddrPort, datagram, control []byte) *udpConn {
	l.mu.Lock()
	defer l.mu.Unlock()
	id, _ := enet.PeerID(datagram)
	key := connKey{from, id}
	if c := l.conns[key]; c != nil {
		return c
	}
	if l.isClosed() || len(l.conns) >= maxUDPConns || len(l.accepted) == acceptBacklog {
		return nil // the client repeats itself
	}
	reply, peer, _ := l.acceptor.Receive(nil, l.local, from, datagram, time.Now(), l.conns)
	if len(reply) > 0 {
		_, _, _ = l.socket.WriteMsgUDPAddrPort(reply, replyControl(control), from)
	}
	if peer == nil {
		return nil
	}
	c, source := newUDPConn(peer, l.Addr(), net.UDPAddrFromAddrPort(from)), replyControl(control)
	c.write = func(datagram []byte) error {
		_, _, err := l.socket.WriteMsgUDPAddrPort(datagram, source, from)
		return err
	}
	c.release = func() { l.forget(key) }
	l.conns[key] = c
	l.accepted <- c
	return c
}

func (l *udpListener) forget(key connKey) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.conns, key)
	l.closeSocketIfUnused()
}

func (l *udpListener) closeSocketIfUnused() {
	if l.isClosed() && len(l.conns) == 0 {
		_ = l.socket.Close()
	}
}

func (l *udpListener) isClosed() bool {
	select {
	case <-l.closed:
		return true
	default:
		return false
	}
}

func (l *udpListener) Accept() (net.Conn, error) {
	select {
	case c := <-l.accepted:
		return c, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func (l *udpListener) Close() error {
	l.mu.Lock()
	if l.isClosed() {
		l.mu.Unlock()
		return net.ErrClosed
	}
	close(l.closed)
	l.closeSocketIfUnused()
	l.mu.Unlock()
	for {
		select {
		case c := <-l.accepted:
			c.abort(net.ErrClosed)
		default:
			return nil
		}
	}
}

func (l *udpListener) Addr() net.Addr { return l.socket.LocalAddr() }
