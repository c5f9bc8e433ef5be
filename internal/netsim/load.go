package netsim

import (
	"net/netip"
	"time"
)

// A Cost is the virtual time that the relay's writes take. All writes share one processor, so that a test
// does not depend on the cores of the machine that runs it.
type Cost struct {
	Write, Byte time.Duration
}

// SetCost makes the relay's writes take time from now on. Those that a handler makes stay free, since
// the handler may hold a lock, and virtual time stands still while another goroutine waits for it.
func (n *Net) SetCost(cost Cost) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.cost = cost
}

// Stall stops the relay's side for a time, as a paused process would be: its writes wait, and so does all that is
// on its way to it.
func (n *Net) Stall(d time.Duration) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.stalledUntil = time.Now().Add(d)
	n.busyUntil = n.stalledUntil
}

// FailSends makes the relay's writes to an address fail, as when the kernel has no room, or work again.
func (n *Net) FailSends(to netip.AddrPort, fail bool) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.failing[to] = fail
}

// FailedSends is the number of datagrams that FailSends has stopped.
func (n *Net) FailedSends() int {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.failed
}

// Spend takes the time that a write of that size costs, for a transport that does not write through the Net.
func (n *Net) Spend(bytes int) { time.Sleep(n.charge(bytes)) }

// charge books a write on the processor, and returns how long its caller must wait.
func (n *Net) charge(bytes int) time.Duration {
	n.mu.Lock()
	defer n.mu.Unlock()
	now := time.Now()
	if n.handling {
		return 0
	}
	if n.busyUntil.Before(now) {
		n.busyUntil = now
	}
	n.busyUntil = n.busyUntil.Add(n.cost.Write + time.Duration(bytes)*n.cost.Byte)
	return n.busyUntil.Sub(now)
}

func (n *Net) setHandling(on bool) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.handling = on
}
