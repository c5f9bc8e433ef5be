package netsim

import (
	"bytes"
	"errors"
	"io"
	"net"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/throng-relay/throng/internal/udp"
)

var (
	relay = netip.MustParseAddrPort("127.0.0.1:4001")
	alice = netip.MustParseAddrPort("10.0.0.1:1000")
	bob   = netip.MustParseAddrPort("10.0.0.2:1000")
)

func echo(via udp.Socket, from netip.AddrPort, datagram []byte, _ time.Time) {
	via.Send(from, datagram, []int{len(datagram)})
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// simulate runs a test in a bubble, with an echo server at the relay's address.
func simulate(t *testing.T, seed uint64, test func(t *testing.T, n *Net)) {
	synctest.Test(t, func(t *testing.T) {
		n := New(seed)
		defer n.Close()
		_, err := n.Listen(":4001", udp.HandlerFunc(echo))
		check(t, err)
		test(t, n)
	})
}

// write sends the numbers below count, as datagrams of ten bytes.
func write(e *Endpoint, to netip.AddrPort, count int) {
	for i := range count {
		_ = e.WriteTo([]byte(strconv.Itoa(1e9+i)), to)
	}
}

func readAfter(wait time.Duration, e *Endpoint) (numbers []int) {
	time.Sleep(wait)
	synctest.Wait()
	buffer := make([]byte, 100)
	for {
		size, _, _ := e.ReadFrom(buffer)
		if size == 0 {
			return numbers
		}
		number, _ := strconv.Atoi(string(buffer[:size]))
		numbers = append(numbers, number-1e9)
	}
}

func TestDelayAppliesEachWayAndKeepsOrder(t *testing.T) {
	simulate(t, 1, func(t *testing.T, n *Net) {
		batches := 0
		n.SetAfterReads(func() { batches++ })
		e := n.Endpoint(alice, Link{Delay: 50 * time.Millisecond})
		write(e, relay, 4)
		early, due := readAfter(100*time.Millisecond-1, e), readAfter(1, e)
		if early != nil || !slices.Equal(due, []int{0, 1, 2, 3}) || e.Traffic() != (Traffic{40, 4, 40, 4}) || batches != 4 {
			t.Errorf("early %v, due %v, traffic %+v, %d batches", early, due, e.Traffic(), batches)
		}
	})
}

func TestLossAndDuplicationHaveTheirRates(t *testing.T) {
	for link, want := range map[Link]int{{Loss: 0.5}: 500, {Duplicate: 0.5}: 4500, {Loss: 1}: 0} {
		simulate(t, 1, func(t *testing.T, n *Net) {
			e := n.Endpoint(alice, link)
			write(e, relay, 2000)
			if got := len(readAfter(0, e)); got < want*85/100 || got > want*115/100 {
				t.Errorf("%+v: %d came back, want about %d", link, got, want)
			}
		})
	}
}

func TestTheSeedAloneDecides(t *testing.T) {
	link := Link{Loss: 0.25, Duplicate: 0.25, Jitter: 100 * time.Millisecond}
	run := func(seed uint64, rivalTraffic int) (got []int) {
		simulate(t, seed, func(_ *testing.T, n *Net) {
			var rival sync.WaitGroup
			rival.Go(func() { write(n.Endpoint(bob, link), relay, rivalTraffic) })
			e := n.Endpoint(alice, link)
			write(e, relay, 200)
			rival.Wait()
			got = readAfter(200*time.Millisecond, e)
		})
		return got
	}
	if first := run(1, 0); slices.IsSorted(first) || !slices.Equal(first, run(1, 300)) || slices.Equal(first, run(2, 0)) {
		t.Error("jitter must reorder, alike for one seed and differently for another")
	}
}

func TestThinLinkQueuesAndThenDrops(t *testing.T) {
	simulate(t, 1, func(t *testing.T, n *Net) {
		from, to := n.Endpoint(alice, Link{}), n.Endpoint(bob, Link{})
		to.SetLink(Link{BytesPerSecond: 100, Queue: 500 * time.Millisecond})
		write(from, bob, 20)
		soon, late := readAfter(200*time.Millisecond, to), readAfter(time.Minute, to)
		if !slices.Equal(soon, []int{0, 1}) || !slices.Equal(late, []int{2, 3, 4, 5}) {
			t.Errorf("%v and then %v", soon, late)
		}
	})
}

func TestConnectedPortHearsOnlyItsRemote(t *testing.T) {
	simulate(t, 1, func(t *testing.T, n *Net) {
		port, err := n.OpenPort(netip.AddrPortFrom(relay.Addr(), 0), udp.HandlerFunc(echo))
		check(t, err)
		e := n.Endpoint(alice, Link{})
		expect := func(to netip.AddrPort, want int) {
			t.Helper()
			if write(e, to, 1); len(readAfter(0, e)) != want {
				t.Errorf("want %d answers from %s", want, to)
			}
		}
		port.Connect(alice, udp.HandlerFunc(echo))
		expect(port.LocalAddr(), 1)
		e.Rebind(bob)
		expect(port.LocalAddr(), 0)
		expect(relay, 1)
		e.Rebind(alice)
		check(t, port.Close())
		expect(port.LocalAddr(), 0)
		if port.Send(alice, []byte("x"), []int{1}) != 1 || n.Sockets() != 1 {
			t.Error("the port is still open")
		}
		check(t, e.Close())
		if _, _, err := e.ReadFrom(nil); !errors.Is(err, net.ErrClosed) || e.WriteTo(nil, relay) == nil {
			t.Error("the endpoint is still open")
		}
	})
}

func TestOpenPortFails(t *testing.T) {
	simulate(t, 1, func(t *testing.T, n *Net) {
		_, taken := n.OpenPort(relay, nil)
		n.FailOpenPort(io.ErrShortBuffer)
		_, forced := n.OpenPort(alice, nil)
		n.FailOpenPort(nil)
		_, mended := n.OpenPort(alice, nil)
		if !errors.Is(taken, udp.ErrInUse) || !errors.Is(forced, io.ErrShortBuffer) || mended != nil {
			t.Error(taken, forced, mended)
		}
	})
}

func TestFilterDropsEachWay(t *testing.T) {
	simulate(t, 1, func(t *testing.T, n *Net) {
		e := n.Endpoint(alice, Link{})
		e.SetFilter(func(d Datagram) bool {
			if d.Outbound {
				return d.To == relay && d.Data[9] != '0'
			}
			return d.From == relay && d.Data[9] != '2'
		})
		write(e, relay, 4)
		if got := readAfter(0, e); !slices.Equal(got, []int{1, 3}) {
			t.Error(got)
		}
	})
}

func TestStreamIsBoundedAndKeepsDeadlines(t *testing.T) {
	simulate(t, 1, func(t *testing.T, n *Net) {
		l, accepted := n.StreamListener(), make(chan net.Conn, 1)
		go func() { conn, _ := l.Accept(); accepted <- conn }()
		near, err := l.Dial(t.Context())
		check(t, err)
		far, data := <-accepted, bytes.Repeat([]byte("abcdefg"), streamBuffer/2)

		check(t, near.SetDeadline(time.Now().Add(time.Second)))
		written, writeErr := near.Write(data)
		_, readErr := near.Read(make([]byte, 1))
		if written != streamBuffer || !errors.Is(writeErr, os.ErrDeadlineExceeded) || !errors.Is(readErr, os.ErrDeadlineExceeded) {
			t.Fatal(written, writeErr, readErr)
		}
		check(t, near.SetDeadline(time.Time{}))
		go func() { _, _ = near.Write(data[written:]); near.Close() }()
		if got, err := io.ReadAll(far); err != nil || !bytes.Equal(got, data) {
			t.Errorf("read %d of %d bytes: %v", len(got), len(data), err)
		}
		check(t, l.Close())
		_, writeErr = far.Write(data)
		if _, dialErr := l.Dial(t.Context()); writeErr == nil || !errors.Is(dialErr, net.ErrClosed) {
			t.Error(writeErr, dialErr)
		}
	})
}
