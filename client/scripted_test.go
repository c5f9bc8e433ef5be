package client

import (
	"fmt"
	"net/netip"
	"slices"
	"time"

	"github.com/throng-relay/throng/internal/transport"
	"github.com/throng-relay/throng/internal/wire"
)

// scriptedDialer opens connections that do only what a test says, and note what the player does with them.
type scriptedDialer struct {
	Socket  // never used
	conns   []*scriptedConn
	secrets []string
}

func (d *scriptedDialer) Dial(to netip.AddrPort, _ time.Time) transport.DialedConn {
	c := &scriptedConn{dialer: d, done: []string{fmt.Sprintf("open %v %d", to.Addr(), to.Port())}}
	d.conns = append(d.conns, c)
	return c
}

func (*scriptedDialer) Wait(timeout time.Duration) bool {
	time.Sleep(max(timeout, time.Millisecond))
	return false
}

func (*scriptedDialer) Close() error { return nil }

func (d *scriptedDialer) describeHello(h *wire.Hello) string {
	secret := string(h.Secret[:])
	if !slices.Contains(d.secrets, secret) {
		d.secrets = append(d.secrets, secret)
	}
	line := fmt.Sprintf("hello %d %d %d %s %s %s", h.Purpose, h.Attempt, slices.Index(d.secrets, secret)+1, hexWord(h.Ticket), hexWord(h.Token), hexWord(h.Data))
	if h.Capabilities&wire.PlayerNoRedirect != 0 {
		line += " no_redirect"
	}
	return line
}

type scriptedConn struct {
	dialer      *scriptedDialer
	arriving    []func()
	take        func([]byte)
	stage       transport.Stage
	end         transport.End
	code        uint32
	unconfirmed int
	done        []string
}

func (c *scriptedConn) arrive(f func()) { c.arriving = append(c.arriving, f) }

func (c *scriptedConn) endWith(end transport.End, code uint32) {
	c.arrive(func() { c.stage, c.end, c.code = transport.Closed, end, code })
}

func (c *scriptedConn) Receive(_ time.Time, take func([]byte)) bool {
	arrived := c.arriving
	c.take, c.arriving = take, nil
	for _, f := range arrived {
		f()
	}
	return len(arrived) > 0
}

func (c *scriptedConn) Send(mode transport.Mode, packet []byte) {
	if c.stage != transport.Connected {
		return
	}
	if mode == transport.Reliable {
		c.unconfirmed++
	}
	var hello wire.Hello
	if mode == transport.Reliable && wire.ParseHello(packet, &hello) == nil {
		c.done = append(c.done, c.dialer.describeHello(&hello))
		return
	}
	names := map[transport.Mode]string{transport.Reliable: "reliable", transport.Unreliable: "unreliable", transport.Unsequenced: "unsequenced"}
	c.done = append(c.done, names[mode]+" "+hexWord(packet))
}

func (c *scriptedConn) Disconnect(abrupt bool) {
	if abrupt {
		c.close("hangup")
	} else {
		c.stage, c.done = transport.Disconnecting, append(c.done, "leave")
	}
}

func (c *scriptedConn) Release() { c.close("forget") }

func (c *scriptedConn) close(how string) {
	if c.stage != transport.Closed {
		c.stage, c.done = transport.Closed, append(c.done, how)
	}
}

func (c *scriptedConn) Stage() transport.Stage       { return c.stage }
func (c *scriptedConn) End() (transport.End, uint32) { return c.end, c.code }
func (c *scriptedConn) Unconfirmed() int             { return c.unconfirmed }
func (*scriptedConn) Flush(time.Time)                {}
func (*scriptedConn) Backlog() (all, unsent int)     { return 0, 0 }
func (*scriptedConn) RTT() time.Duration             { return 0 }
func (*scriptedConn) Deadline() time.Time            { return time.Time{} }
