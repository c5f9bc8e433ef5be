package enetudp

import (
	"net/netip"
	"sync"
	"time"

	"github.com/throng-relay/throng/internal/enet"
)

// Some paths silently drop large datagrams. ENet's probes find the size that passes, and the relay keeps to it. A
// client that does not probe can be told that size only in a handshake, so it is remembered for its next connection.
const (
	maxNarrowPaths = 65536
	narrowPathLife = 10 * time.Minute
	// A connection must look stuck for this long, with no longer a gap in its datagrams. One that has only been silent
	// looks the same until its next ping.
	stuckFor = time.Second
)

// narrowPaths are the addresses that large datagrams do not reach. It is safe for concurrent use.
type narrowPaths struct {
	mu    sync.Mutex // taken last
	paths map[netip.Addr]narrowPath
}

type narrowPath struct {
	size    int
	expires time.Time
}

// limit returns the largest datagram that may reach an address.
func (n *narrowPaths) limit(to netip.Addr, now time.Time) int {
	n.mu.Lock()
	defer n.mu.Unlock()
	if path := n.paths[to]; now.Before(path.expires) {
		return path.size
	}
	return enet.MaxDatagram
}

// lower notes a path's size, and says whether that is news. When the table is full, any one entry makes way.
func (n *narrowPaths) lower(to netip.Addr, size int, now time.Time) bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	path, known := n.paths[to]
	if now.Before(path.expires) && path.size <= size {
		return false
	}
	if !known && len(n.paths) >= maxNarrowPaths {
		for other := range n.paths {
			delete(n.paths, other)
			break
		}
	}
	n.paths[to] = narrowPath{size, now.Add(narrowPathLife)}
	return true
}

// narrowing is what a connection knows of its path.
type narrowing struct {
	size                int // that it has reported
	stuckSince, heardAt time.Time
}

// watchPath follows each datagram on a path that has been narrowed.
func (c *conn) watchPath(size int, now time.Time) {
	d, n := c.demux, &c.narrowing
	if size != n.size && d.narrow.lower(c.peer.Remote.Addr(), size, now) {
		d.monitor.NarrowPaths.Inc()
		d.monitor.Log.Hints.Warn().Stringer("address", c.peer.Remote).Int("bytes", size).
			Msg("a player's path drops large datagrams, so it gets smaller ones; if that is common, lower players.mtu")
	}
	switch {
	case !c.enet.Stuck():
		n.stuckSince = time.Time{}
	case n.stuckSince.IsZero() || now.Sub(n.heardAt) > stuckFor:
		n.stuckSince = now
	case now.Sub(n.stuckSince) >= stuckFor:
		c.stuck = true
	}
	n.size, n.heardAt = size, now
}
