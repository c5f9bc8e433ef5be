package polled

import (
	"net"
	"net/netip"
	"testing"
	"time"
)

func TestEchoOnLoopback(t *testing.T) {
	for name, open := range map[string]func(netip.Addr) (Conn, error){"system": Open, "portable": openPortable} {
		for _, ip := range []string{"127.0.0.1", "::1"} {
			t.Run(name+"/"+ip, func(t *testing.T) {
				peer, err := net.ListenUDP("udp", &net.UDPAddr{IP: net.ParseIP(ip)})
				if err != nil {
					t.Skip("no such loopback address:", err)
				}
				defer peer.Close()
				conn, err := open(netip.MustParseAddr(ip))
				if err != nil {
					t.Fatal(err)
				}
				defer conn.Close()
				echo(t, conn, peer)
			})
		}
	}
}

func echo(t *testing.T, conn Conn, peer *net.UDPConn) {
	batch, address := new(Batch), unmap(peer.LocalAddr().(*net.UDPAddr).AddrPort())
	if n, err := conn.Read(batch); n != 0 || err != nil || conn.Wait(time.Millisecond) {
		t.Fatalf("an empty socket gave %d, %v, or ended a Wait", n, err)
	}
	if err := conn.WriteTo([]byte{1}, address); err != nil {
		t.Fatal(err)
	}
	_ = peer.SetReadDeadline(time.Now().Add(10 * time.Second))
	_, back, err := peer.ReadFromUDPAddrPort(make([]byte, 1))
	const count = BatchSize + 8
	for size := 0; size < count && err == nil; size++ {
		_, err = peer.WriteToUDPAddrPort(make([]byte, size), back)
	}
	for got := 0; got < count; {
		if err != nil || !conn.Wait(10*time.Second) {
			t.Fatalf("after %d datagrams: %v", got, err)
		}
		var n int
		n, err = conn.Read(batch)
		for i := range n {
			if datagram, from := batch.Datagram(i); len(datagram) != got || from != address {
				t.Fatalf("datagram %d has %d bytes, from %v", got, len(datagram), from)
			}
			got++
		}
	}
}
