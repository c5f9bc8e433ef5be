// Package webdial lets the Go player connect as a browser does, for tests and the load tester. It is apart from
// package client so that games do not link QUIC.
package webdial

import (
	"context"
	"crypto/tls"
	"errors"
	"net/netip"
	"sync"
	"sync/atomic"
	"time"

	"github.com/throng-relay/throng/internal/transport"
	"github.com/throng-relay/throng/internal/transport/webconn"
	"github.com/throng-relay/throng/internal/wire"
)

// maxInbox is what may wait for Receive. Past it the stream is not read, and datagrams are dropped.
const maxInbox = 1 << 20

// Options say how to connect.
type Options struct {
	// Transport is WebSocket or WebTransport.
	Transport transport.Kind
	// Fallback tries WebSocket when WebTransport fails, or has not connected in 1.5 s.
	Fallback bool
	// TLS is for a relay that is reached by https. Without it, TCP is in clear.
	TLS    *tls.Config
	Origin string
}

// A Dialer is one player's transport.Dialer. Give it to the client as Options.Socket, and the web port as the address.
type Dialer struct {
	options atomic.Pointer[Options]
	arrived chan struct{}
	ctx     context.Context
	cancel  context.CancelFunc
	fault   atomic.Pointer[error]

	// The client's goroutine.
	conns    map[*conn]struct{}
	received transport.Traffic
}

var _ transport.Dialer = (*Dialer)(nil)

// New returns a Dialer.
func New(options Options) *Dialer {
	d := &Dialer{arrived: make(chan struct{}, 1), conns: map[*conn]struct{}{}}
	d.ctx, d.cancel = context.WithCancel(context.Background())
	d.SetOptions(options)
	return d
}

// SetOptions changes how later connections are made.
func (d *Dialer) SetOptions(options Options) { d.options.Store(&options) }

// Err returns why the latest attempt that failed did.
func (d *Dialer) Err() error {
	if fault := d.fault.Load(); fault != nil {
		return *fault
	}
	return nil
}

// Received returns the bytes and the packets that the client has been handed.
func (d *Dialer) Received() (bytes, packets int) {
	return d.received.ReceivedBytes, d.received.ReceivedDatagrams
}

// Dial implements transport.Dialer.
func (d *Dialer) Dial(to netip.AddrPort, now time.Time) transport.DialedConn {
	ctx, cancel := context.WithCancel(d.ctx)
	c := &conn{dialer: d, cancel: cancel, end: webconn.End{MaxFrame: 2 * wire.MaxMessage, Path: transport.Path{HeardAt: now}}}
	c.room.L = &c.mu
	d.conns[c] = struct{}{}
	go c.run(ctx, to, *d.options.Load())
	return c
}

// Cut breaks every connection without a word, as a change of network does.
func (d *Dialer) Cut() {
	for c := range d.conns {
		c.Release()
	}
}

// Wait implements transport.Dialer.
func (d *Dialer) Wait(timeout time.Duration) bool {
	select {
	case <-d.arrived:
		return true
	case <-time.After(timeout):
		return false
	}
}

func (d *Dialer) signal() {
	select {
	case d.arrived <- struct{}{}:
	default:
	}
}

// ReadFrom finds no datagrams.
func (d *Dialer) ReadFrom([]byte) (int, netip.AddrPort, error) { return 0, netip.AddrPort{}, nil }

// WriteTo takes no datagrams.
func (d *Dialer) WriteTo([]byte, netip.AddrPort) error { return errors.ErrUnsupported }

// Close ends every connection. One that has said Close has a moment to deliver it.
func (d *Dialer) Close() error {
	d.Cut()
	d.cancel()
	return nil
}

// A conn is the player's end of a connection.
type conn struct {
	// The client's goroutine.
	dialer *Dialer
	cancel context.CancelFunc
	end    webconn.End
	spare  inbox

	mu             sync.Mutex
	room           sync.Cond
	pump           *webconn.Pump // nil until it has connected, and then fixed
	kind           transport.Kind
	inbox          inbox
	lost, released bool
}

type inbox struct {
	stream    []byte
	datagrams [][]byte
}

func (c *conn) run(ctx context.Context, to netip.AddrPort, options Options) {
	defer c.change(func() { c.lost = true })
	link, kind, err := connect(ctx, to, options)
	if err != nil {
		c.dialer.fault.Store(&err)
		return
	}
	pump := webconn.NewPump(link)
	c.change(func() {
		c.pump, c.kind = pump, kind
		if c.released {
			pump.Stop(false)
		}
	})
	pump.Run(func(data []byte) {
		c.change(func() {
			for len(c.inbox.stream) > maxInbox && !c.released {
				c.room.Wait()
			}
			if !c.released {
				c.inbox.stream = append(c.inbox.stream, data...)
			}
		})
	}, func(data []byte) {
		c.change(func() {
			if len(c.inbox.datagrams) < maxInbox/webconn.MaxDown {
				c.inbox.datagrams = append(c.inbox.datagrams, data)
			}
		})
	})
}

func (c *conn) change(change func()) {
	c.mu.Lock()
	change()
	c.mu.Unlock()
	c.dialer.signal()
}

func (c *conn) Receive(now time.Time, take func([]byte)) (heard bool) {
	c.mu.Lock()
	in, lost := c.inbox, c.lost
	c.inbox = c.spare
	if c.pump != nil && c.end.Stage == transport.Connecting {
		c.end.Stage, heard = transport.Connected, true
		if c.kind == transport.WebTransport {
			c.end.MaxDatagram = webconn.MaxUp
		}
	}
	c.room.Signal()
	c.mu.Unlock()

	count := func(_ transport.Mode, packet []byte) {
		c.dialer.received.ReceivedBytes += len(packet)
		c.dialer.received.ReceivedDatagrams++
		take(packet)
	}
	if len(in.stream) > 0 {
		if err := c.end.Receive(in.stream, now, count); err != nil {
			c.dialer.fault.Store(&err)
		}
	}
	for _, datagram := range in.datagrams {
		c.end.ReceiveDatagram(datagram, now, count)
	}
	if lost {
		c.end.Close(transport.TimedOut)
	}
	clear(in.datagrams)
	c.spare = inbox{in.stream[:0], in.datagrams[:0]}
	return heard || len(in.stream)+len(in.datagrams) > 0
}

func (c *conn) Send(mode transport.Mode, packet []byte) {
	if mode == transport.Reliable || !c.backedUp() {
		c.end.Send(mode, packet)
	}
}

func (c *conn) backedUp() bool {
	if c.end.Stage != transport.Connected {
		return true
	}
	stream, datagrams := c.pump.Waiting()
	return stream+datagrams > maxInbox
}

func (c *conn) Disconnect(abrupt bool) {
	if c.end.Stage == transport.Connecting {
		c.end.Close(transport.Disconnected)
	}
	c.end.Disconnect(0, abrupt)
}

func (c *conn) Flush(now time.Time) {
	c.end.Flush(now)
	if out := &c.end.Out; len(out.Stream)+len(out.Datagrams) > 0 {
		c.pump.Put(out, now)
		c.pump.Wake()
	}
}

func (c *conn) Stage() transport.Stage       { return c.end.Stage }
func (c *conn) End() (transport.End, uint32) { return c.end.Why, c.end.Code }
func (c *conn) Backlog() (all, unsent int)   { return c.end.Backlog() }
func (c *conn) Unconfirmed() int             { return c.end.Unconfirmed() }
func (c *conn) RTT() time.Duration           { return c.end.Path.RTT }
func (c *conn) Deadline() time.Time          { return c.end.Deadline() }

func (c *conn) Release() {
	delete(c.dialer.conns, c)
	c.cancel()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.released = true
	c.room.Signal()
	if c.pump != nil {
		c.pump.Stop(c.end.SaidClose())
	}
}
