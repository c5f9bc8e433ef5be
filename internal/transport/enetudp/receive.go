package enetudp

import (
	"errors"
	"net/netip"
	"time"

	"github.com/throng-relay/throng/internal/enet"
	"github.com/throng-relay/throng/internal/memory"
	"github.com/throng-relay/throng/internal/telemetry"
	"github.com/throng-relay/throng/internal/transport"
	"github.com/throng-relay/throng/internal/udp"
)

// MarkReceive implements udp.Marker.
func (c *conn) MarkReceive(t *memory.Trail) {
	c.Lock()
	defer c.Unlock()
	memory.Mark(t, c)
	c.enet.MarkReceive(t)
	if handler, ok := c.handler.(memory.Marker); ok {
		handler.Mark(t)
	}
}

// Receive takes a datagram on a socket loop.
func (c *conn) Receive(_ udp.Socket, _ netip.AddrPort, datagram []byte, now time.Time) {
	c.Lock()
	defer c.unlockAfterReceive()
	if c.panicked || !c.trusted && !c.borrow(len(datagram)) {
		return
	}
	c.now = now
	c.traffic.ReceivedBytes += len(datagram) + c.overhead()
	c.traffic.ReceivedDatagrams++
	if err := c.enet.Receive(datagram, now, c); err != nil {
		c.demux.monitor.Dropped(telemetry.DropMalformed, 1)
		if errors.Is(err, enet.ErrCompressed) {
			c.demux.hint(enet.Compressed, c.peer.Remote)
		}
	}
	if size := c.enet.NarrowedTo(); size != 0 {
		c.watchPath(size, now)
	}
	if c.demux.plain && c.enet.OwesAcks() {
		c.acknowledge(now)
	}
}

func (c *conn) unlockAfterReceive() {
	defer c.Unlock()
	if cause := recover(); cause != nil {
		c.demux.monitor.Recovered(cause, c.peer.Remote)
		c.panicked = true
	}
	c.handler.Reschedule(c.Deadline())
}

// Packet takes a packet from ENet.
func (c *conn) Packet(channel uint8, mode enet.Mode, data []byte) {
	c.handler.Packet(channel, transport.Mode(mode), data, c.now)
}

// acknowledge answers at once, because libenet games show the time until then to their players as ping.
func (c *conn) acknowledge(now time.Time) {
	if c.acks == nil {
		c.acks = new(enet.Batch)
	}
	c.enet.FlushAcks(c.acks, now)
	c.enet.Seal(c.acks)
	c.write(c.acks, &c.traffic)
}

// borrow says whether there is room for a datagram from a connection that has no session.
func (c *conn) borrow(size int) bool {
	more := int64(max(c.untrustedBytes+size-untrustedFree, 0) - c.borrowed())
	if more > 0 && c.demux.borrowed.Add(more) > untrustedBudget {
		c.demux.borrowed.Add(-more)
		c.demux.monitor.Dropped(telemetry.DropLobbyFull, 1)
		return false
	}
	c.untrustedBytes += size
	return true
}

func (c *conn) borrowed() int { return max(c.untrustedBytes-untrustedFree, 0) }

// repay gives back the connection's share of the budget, and takes no more.
func (c *conn) repay() {
	c.demux.borrowed.Add(-int64(c.borrowed()))
	c.untrustedBytes, c.trusted = 0, true
}

func (c *conn) Trust() {
	c.repay()
	c.enet.SetConfig(&c.demux.trusted)
}
