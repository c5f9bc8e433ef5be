package peers

import (
	"fmt"
	"math/rand/v2"
	"net"
	"net/netip"
	"testing"
)

// A relay takes a block of ports: the welcome and cell port, the portal port, and then those for redirects.
// The admin port is the TCP twin of the first of those.
const blockSize = 8

// A Relay is where a relay listens, and its process once it is started.
type Relay struct {
	*Process
	port uint16
	Env  []string
	kit  *Kit
	args []string
}

func Loopback(host byte, port uint16) netip.AddrPort {
	return netip.AddrPortFrom(netip.AddrFrom4([4]byte{127, 0, 0, host}), port)
}

func ListenUDP(address netip.AddrPort) (*net.UDPConn, error) {
	return net.ListenUDP("udp4", net.UDPAddrFromAddrPort(address))
}

// reserveBlock finds free ports below the ephemeral range, and keeps other tests off them by
// holding the TCP twin of the last.
func reserveBlock(t *testing.T) uint16 {
	t.Helper()
	for range 100 {
		first := uint16(10000 + blockSize*rand.IntN(1000))
		claim, err := net.ListenTCP("tcp4", net.TCPAddrFromAddrPort(Loopback(1, first+blockSize-1)))
		if err != nil {
			continue
		}
		t.Cleanup(func() { _ = claim.Close() })
		if blockIsFree(first) {
			return first
		}
	}
	t.Fatal("no block of ports is free")
	return 0
}

func blockIsFree(first uint16) bool {
	for port := first; port < first+blockSize; port++ {
		udp, err := ListenUDP(Loopback(1, port))
		if err != nil {
			return false
		}
		_ = udp.Close()
	}
	for port := first; port < first+3; port++ {
		tcp, err := net.ListenTCP("tcp4", net.TCPAddrFromAddrPort(Loopback(1, port)))
		if err != nil {
			return false
		}
		_ = tcp.Close()
	}
	return true
}

// NewRelay reserves ports for the kit's relay, and does not start it.
func (k *Kit) NewRelay(t *testing.T) *Relay {
	t.Helper()
	r := &Relay{kit: k, port: reserveBlock(t), args: []string{"run"}}
	r.Set("welcome.listen="+r.Welcome(), "admin.listen="+r.Admin(), fmt.Sprintf("redirect.ports=%d-%d", r.port+2, r.port+blockSize-1),
		"cell.listen="+r.CellURL(), "players.timeout=30s")
	return r
}

func (r *Relay) Set(settings ...string) *Relay {
	for _, setting := range settings {
		r.args = append(r.args, "--set="+setting)
	}
	return r
}

func (r *Relay) Start(t *testing.T) {
	t.Helper()
	r.Process = Start(t, r.Env, r.kit.Path("throng"), r.args...)
	t.Cleanup(r.Kill)
}

func (r *Relay) Welcome() string { return Loopback(1, r.port).String() }
func (r *Relay) Portal() string  { return Loopback(1, r.port+1).String() }
func (r *Relay) Admin() string   { return Loopback(1, r.port+2).String() }
func (r *Relay) CellURL() string { return "tcp://" + r.Welcome() }
