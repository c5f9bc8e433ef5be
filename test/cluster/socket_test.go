//go:build outside

package cluster_test

import (
	"bytes"
	"math/rand/v2"
	"net"
	"net/netip"
	"testing"

	"github.com/throng-relay/throng/client"
	"github.com/throng-relay/throng/internal/wire"
)

// A socket shows each datagram, either way, to a filter that may change or drop it.
type socket struct {
	*net.UDPConn
	arrived chan datagram
	pass    func([]byte) bool
}

type datagram struct {
	bytes []byte
	from  netip.AddrPort
}

func through(t *testing.T, pass func([]byte) bool) client.Options {
	t.Helper()
	conn, err := net.ListenUDP("udp4", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})
	must(t, err)
	s := socket{conn, make(chan datagram, 1024), pass}
	go func() {
		for buffer := make([]byte, 4096); ; {
			n, from, err := conn.ReadFromUDPAddrPort(buffer)
			if err != nil {
				return
			}
			select {
			case s.arrived <- datagram{bytes.Clone(buffer[:n]), from}:
			default:
			}
		}
	}()
	return client.Options{Socket: s}
}

func (s socket) ReadFrom(b []byte) (int, netip.AddrPort, error) {
	for len(s.arrived) > 0 {
		if d := <-s.arrived; s.pass(d.bytes) {
			return copy(b, d.bytes), d.from, nil
		}
	}
	return 0, netip.AddrPort{}, nil
}

func (s socket) WriteTo(b []byte, to netip.AddrPort) (err error) {
	if b = bytes.Clone(b); s.pass(b) {
		_, err = s.WriteToUDPAddrPort(b, to)
	}
	return err
}

func losing(share float64) func([]byte) bool {
	return func([]byte) bool { return rand.Float64() >= share }
}

// onTicket lends the ticket in each Hello for a portal.
func onTicket(change func(ticket []byte)) func([]byte) bool {
	const secretAndLength = 17
	start := []byte{'T', 'H', 'R', 'G', wire.Version, wire.PlayerCapabilities &^ wire.PlayerNoRedirect, byte(wire.PurposePortal)}
	return func(datagram []byte) bool {
		if _, rest, found := bytes.Cut(datagram, start); found {
			change(rest[1+secretAndLength:][:len(wire.Ticket{})])
		}
		return true
	}
}
