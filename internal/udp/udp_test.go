package udp

import (
	"bytes"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"
)

const patience = 20 * time.Second

var loopback = netip.MustParseAddr("127.0.0.1")

func TestMain(m *testing.M) {
	goleak.VerifyTestMain(m, goleak.IgnoreCurrent())
}

type arrival struct {
	via  Socket
	from netip.AddrPort
	data string
	now  time.Time
}

// An inbox is a Handler that keeps what it gets, as far as there is room.
type inbox chan arrival

func newInbox() inbox { return make(inbox, 1024) }

func (in inbox) Receive(via Socket, from netip.AddrPort, datagram []byte, now time.Time) {
	select {
	case in <- arrival{via, from, string(datagram), now}:
	default:
	}
}

func (in inbox) expect(t *testing.T, want string) arrival {
	t.Helper()
	got := await(t, in)
	if got.data != want {
		t.Fatalf("received %q, want %q", got.data, want)
	}
	return got
}

func await[T any](t *testing.T, c <-chan T) T {
	t.Helper()
	select {
	case value := <-c:
		return value
	case <-time.After(patience):
		t.Fatal("nothing came")
		panic("unreachable")
	}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func start(t testing.TB, options Options) Network {
	t.Helper()
	n, err := New(options)
	check(t, err)
	t.Cleanup(func() { check(t, n.Close()) })
	return n
}

func openPort(t testing.TB, n Network, host netip.Addr, h Handler) Port {
	t.Helper()
	port, err := n.OpenPort(netip.AddrPortFrom(host, 0), h)
	check(t, err)
	return port
}

// A peer is an ordinary socket on the far side.
type peer struct {
	*net.UDPConn
	t    testing.TB
	addr netip.AddrPort
}

func newPeer(t testing.TB, host netip.Addr) *peer { return newPeerAt(t, netip.AddrPortFrom(host, 0)) }

func newPeerAt(t testing.TB, addr netip.AddrPort) *peer {
	t.Helper()
	conn, err := net.ListenUDP("udp", net.UDPAddrFromAddrPort(addr))
	check(t, err)
	t.Cleanup(func() { conn.Close() })
	_ = conn.SetReadBuffer(1 << 20)
	return &peer{conn, t, unmap(conn.LocalAddr().(*net.UDPAddr).AddrPort())}
}

func (p *peer) send(to netip.AddrPort, data string) {
	p.t.Helper()
	_, err := p.WriteToUDPAddrPort([]byte(data), to)
	check(p.t, err)
}

func (p *peer) expect(from netip.AddrPort, want string) {
	p.t.Helper()
	check(p.t, p.SetReadDeadline(time.Now().Add(patience)))
	buffer := make([]byte, 8192)
	size, sender, err := p.ReadFromUDPAddrPort(buffer)
	check(p.t, err)
	if string(buffer[:size]) != want || unmap(sender) != from {
		p.t.Fatalf("got %d bytes %.8q from %s, want %d bytes %.8q from %s", size, buffer[:size], sender, len(want), want, from)
	}
}

// expectBatch sends datagrams of the given sizes in one call, and checks that each arrives whole.
func (p *peer) expectBatch(s Socket, sizes ...int) {
	p.t.Helper()
	var data []byte
	for i, size := range sizes {
		data = append(data, bytes.Repeat([]byte{byte(i)}, size)...)
	}
	if dropped := s.Send(p.addr, data, sizes); dropped != 0 {
		p.t.Fatalf("%d datagrams dropped", dropped)
	}
	for _, size := range sizes {
		p.expect(s.LocalAddr(), string(data[:size]))
		data = data[size:]
	}
}

// everywhere runs a test on each path and each family.
func everywhere(t *testing.T, test func(t *testing.T, options Options, host netip.Addr)) {
	paths := map[string]Options{"tuned": {ReadPause: 2 * time.Millisecond}, "no GSO": {NoGSO: true}, "portable": {Portable: true}}
	for name, options := range paths {
		for _, host := range []netip.Addr{loopback, netip.IPv6Loopback()} {
			t.Run(name+"/"+host.String(), func(t *testing.T) {
				probe, err := net.ListenUDP("udp", net.UDPAddrFromAddrPort(netip.AddrPortFrom(host, 0)))
				if err != nil {
					t.Skip("this host lacks", host)
				}
				check(t, probe.Close())
				if !slices.Contains(localAddrs(), host) {
					t.Fatal(host, "is not among the local addresses")
				}
				test(t, options, host)
			})
		}
	}
}

func TestListenerAnswersFromTheAddressThatWasUsed(t *testing.T) {
	everywhere(t, func(t *testing.T, options Options, host netip.Addr) {
		for _, address := range []string{":0", "[::]:0", netip.AddrPortFrom(host, 0).String()} {
			in, player := newInbox(), newPeer(t, host)
			l, err := start(t, options).Listen(address, in)
			check(t, err)
			welcome := netip.AddrPortFrom(host, l.Addrs()[0].Port())
			if !slices.Contains(l.Addrs(), welcome) || !l.Addrs()[0].Addr().IsLoopback() {
				t.Fatalf("%s listens on %v", address, l.Addrs())
			}
			before := time.Now()
			player.send(welcome, "hello")
			player.send(welcome, "")
			first, second := in.expect(t, "hello"), in.expect(t, "")
			if first.from != player.addr || first.via.LocalAddr() != welcome || first.via != second.via || first.now.Before(before) {
				t.Fatalf("%s: arrivals %+v and %+v", address, first, second)
			}
			player.expectBatch(first.via, 5)
			player.expectBatch(first.via, 1200, 1200, 7)
		}
	})
}

func TestSendKeepsDatagramsApart(t *testing.T) {
	everywhere(t, func(t *testing.T, options Options, host netip.Addr) {
		n, player := start(t, options), newPeer(t, host)
		port := openPort(t, n, host, newInbox())
		for range 2 {
			player.expectBatch(port)
			player.expectBatch(port, 100, 100, 40, 40, 100, 0, 0, 200, 1, 1)
			player.expectBatch(port, slices.Repeat([]int{10}, 150)...)
			player.expectBatch(port, slices.Repeat([]int{4000}, 20)...)
			port.Connect(player.addr, newInbox())
		}
		newPeer(t, host).expectBatch(port, 9, 9)
		if fallbacks := n.Stats().GSOFallbacks; fallbacks != 0 {
			t.Errorf("%d GSO writes were refused", fallbacks)
		}
		if dropped := port.Send(player.addr, make([]byte, 5), []int{5, 6}); dropped != 1 {
			t.Errorf("sizes beyond the data: %d dropped", dropped)
		}
	})
}

func TestTakenPortIsNamed(t *testing.T) {
	everywhere(t, func(t *testing.T, options Options, host netip.Addr) {
		other, err := start(t, options).Listen(":0", newInbox())
		check(t, err)
		n := start(t, options)
		for _, taken := range []netip.AddrPort{newPeer(t, host).addr, netip.AddrPortFrom(host, other.Addrs()[0].Port())} {
			_, wildcardErr := n.Listen(fmt.Sprint(":", taken.Port()), newInbox())
			_, concreteErr := n.Listen(taken.String(), newInbox())
			_, portErr := n.OpenPort(taken, newInbox())
			for _, err := range []error{wildcardErr, concreteErr, portErr} {
				if !errors.Is(err, ErrInUse) || !strings.Contains(err.Error(), fmt.Sprint(taken.Port())) {
					t.Errorf("binding %s: %v", taken, err)
				}
			}
		}
	})
}

func TestBadAddressesAreRefused(t *testing.T) {
	for _, options := range []Options{{}, {Portable: true}} {
		n := start(t, options)
		for _, address := range []string{"", "4001", ":70000", ":http", "::1:4001"} {
			if _, err := n.Listen(address, newInbox()); err == nil || !strings.Contains(err.Error(), address) {
				t.Errorf("Listen(%q): %v", address, err)
			}
		}
		for _, local := range []netip.AddrPort{{}, netip.MustParseAddrPort("0.0.0.0:0")} {
			if _, err := n.OpenPort(local, newInbox()); !errors.Is(err, errWildcardPort) {
				t.Errorf("OpenPort(%s): %v", local, err)
			}
		}
	}
}

func TestUnbindableAddressDoesNotStopTheStart(t *testing.T) {
	n, refused := start(t, Options{}), errors.New("no such family")
	bind := func(local netip.AddrPort) (Port, error) {
		if local.Addr().Is6() {
			return nil, refused
		}
		return n.OpenPort(local, newInbox())
	}
	if ports, err := bindAll([]netip.Addr{netip.IPv6Loopback(), loopback}, 0, bind); err != nil || len(ports) != 1 {
		t.Errorf("bound %d, error %v", len(ports), err)
	}
	if _, err := bindAll([]netip.Addr{netip.IPv6Loopback()}, 0, bind); !errors.Is(err, refused) {
		t.Errorf("with nothing bound: %v", err)
	}
}

func TestConnectLosesNothingAndShutsStrangersOut(t *testing.T) {
	everywhere(t, func(t *testing.T, options Options, host netip.Addr) {
		before, after, queued := newInbox(), newInbox(), make(chan struct{})
		port := openPort(t, start(t, options), host, HandlerFunc(func(via Socket, from netip.AddrPort, d []byte, now time.Time) {
			<-queued
			via.(Port).Connect(from, after)
			before.Receive(via, from, d, now)
		}))
		player, stranger := newPeer(t, host), newPeer(t, host)
		for i := range 100 {
			player.send(port.LocalAddr(), fmt.Sprint(i))
		}
		close(queued)
		before.expect(t, "0")
		stranger.send(port.LocalAddr(), "stranger")
		player.send(port.LocalAddr(), "100")
		for i := 1; i <= 100; i++ {
			after.expect(t, fmt.Sprint(i))
		}
		if len(before)+len(after) != 0 {
			t.Error("the stranger was heard")
		}
	})
}

func TestPortOutlivesEmptyOversizedAndICMP(t *testing.T) {
	everywhere(t, func(t *testing.T, options Options, host netip.Addr) {
		n, in, player := start(t, options), newInbox(), newPeer(t, host)
		port := openPort(t, n, host, newInbox())
		port.Connect(player.addr, in)
		player.send(port.LocalAddr(), "")
		player.send(port.LocalAddr(), strings.Repeat("x", MaxDatagram+1))
		player.send(port.LocalAddr(), strings.Repeat("y", MaxDatagram))
		in.expect(t, "")
		in.expect(t, strings.Repeat("y", MaxDatagram))
		if oversized := n.Stats().Oversized; oversized != 1 {
			t.Errorf("%d oversized", oversized)
		}

		check(t, player.Close())
		port.Send(player.addr, []byte("gone"), []int{4})
		player = newPeerAt(t, player.addr)
		player.expectBatch(port, 30, 30)
		player.send(port.LocalAddr(), "back")
		in.expect(t, "back")
	})
}

func TestCloseIsSafeBesideSend(t *testing.T) {
	everywhere(t, func(t *testing.T, options Options, host netip.Addr) {
		n, sink := start(t, options), newPeer(t, host)
		port := openPort(t, n, host, newInbox())
		var senders sync.WaitGroup
		for range 4 {
			senders.Go(func() {
				for range 200 {
					port.Send(sink.addr, []byte("ab"), []int{1, 1})
				}
			})
		}
		sink.expect(port.LocalAddr(), "a")
		check(t, port.Close())
		successor, err := n.OpenPort(port.LocalAddr(), newInbox())
		check(t, err)
		senders.Wait()

		check(t, port.Close())
		port.Connect(sink.addr, newInbox())
		player := newPeer(t, host)
		if dropped := port.Send(player.addr, []byte("ab"), []int{1, 1}); dropped != 2 {
			t.Errorf("a closed port dropped %d of 2", dropped)
		}
		player.expectBatch(successor, 3)
	})
}

func TestHandlerMayCloseItsPortAndOpenAnother(t *testing.T) {
	everywhere(t, func(t *testing.T, options Options, host netip.Addr) {
		n, done := start(t, options), make(chan error, 1)
		port := openPort(t, n, host, HandlerFunc(func(via Socket, _ netip.AddrPort, _ []byte, _ time.Time) {
			_, err := n.OpenPort(netip.AddrPortFrom(host, 0), newInbox())
			done <- errors.Join(err, via.(Port).Close())
		}))
		newPeer(t, host).send(port.LocalAddr(), "bye")
		check(t, await(t, done))
	})
}

func TestClosedNetworkRefusesEverything(t *testing.T) {
	everywhere(t, func(t *testing.T, options Options, host netip.Addr) {
		n, in, player := start(t, options), newInbox(), newPeer(t, host)
		l, err := n.Listen(":0", in)
		check(t, err)
		player.send(netip.AddrPortFrom(host, l.Addrs()[0].Port()), "hello")
		via := in.expect(t, "hello").via
		check(t, n.Close())
		check(t, l.Close())
		if dropped := via.Send(player.addr, []byte("x"), []int{1}); dropped != 1 {
			t.Error("a closed listener sent")
		}
		_, listenErr := n.Listen(":0", in)
		_, portErr := n.OpenPort(netip.AddrPortFrom(host, 0), in)
		if !errors.Is(listenErr, net.ErrClosed) || !errors.Is(portErr, net.ErrClosed) {
			t.Errorf("errors %v and %v", listenErr, portErr)
		}
	})
}

func TestAfterReadsFollowsEveryDatagram(t *testing.T) {
	everywhere(t, func(t *testing.T, options Options, host netip.Addr) {
		var pending atomic.Int64
		flushed := make(chan int64, 1024)
		options.AfterReads = func() { flushed <- pending.Swap(0) }
		n, player := start(t, options), newPeer(t, host)
		count := HandlerFunc(func(Socket, netip.AddrPort, []byte, time.Time) { pending.Add(1) })
		var ports []Port
		for range 200 {
			ports = append(ports, openPort(t, n, host, count))
		}
		for _, port := range slices.Repeat(ports, 2) {
			player.send(port.LocalAddr(), "input")
		}
		for total := int64(0); total != 400; {
			total += await(t, flushed)
		}
	})
}
