package udp

import (
	"errors"
	"fmt"
	"net/netip"
	"os"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sys/unix"
	"pgregory.net/rapid"
)

var secondLoopback = netip.MustParseAddr("127.0.0.2")

func TestWildcardAnswersFromAnAddressThatNoInterfaceLists(t *testing.T) {
	for _, options := range []Options{{}, {Portable: true}} {
		in, player := newInbox(), newPeer(t, loopback)
		l, err := start(t, options).Listen("0.0.0.0:0", in)
		check(t, err)
		if l, ok := l.(*portableListener); ok {
			l.adopt([]netip.Addr{loopback, secondLoopback})
		}
		welcome := netip.AddrPortFrom(secondLoopback, l.Addrs()[0].Port())
		player.send(welcome, "hello")
		via := in.expect(t, "hello").via
		if via.LocalAddr() != welcome {
			t.Fatalf("arrived via %s", via.LocalAddr())
		}
		player.expectBatch(via, 10)
		player.expectBatch(via, 10, 10, 3)
	}
}

func TestWildcardIgnoresBroadcasts(t *testing.T) {
	in, player := newInbox(), newPeer(t, loopback)
	l, err := start(t, Options{}).Listen("0.0.0.0:0", in)
	check(t, err)
	player.send(netip.AddrPortFrom(netip.MustParseAddr("127.255.255.255"), l.Addrs()[0].Port()), "to all")
	player.send(l.Addrs()[0], "to one")
	in.expect(t, "to one")
}

func TestOneOfTwoSimultaneousStartsWins(t *testing.T) {
	free := newPeer(t, loopback)
	check(t, free.Close())
	results := make(chan error)
	for _, n := range []Network{start(t, Options{}), start(t, Options{})} {
		go func() {
			_, err := n.Listen(fmt.Sprint(":", free.addr.Port()), newInbox())
			results <- err
		}()
	}
	if a, b := <-results, <-results; (a == nil) == (b == nil) || !errors.Is(errors.Join(a, b), ErrInUse) {
		t.Errorf("errors %v and %v", a, b)
	}
}

func TestRefusedGSOIsSentAgainWithoutIt(t *testing.T) {
	n, player := start(t, Options{}), newPeer(t, loopback)
	if !n.Stats().GSO {
		t.Fatal("GSO was not detected, though Linux has had it since 4.18")
	}
	// The kernel itself refuses to segment without checksums.
	refuseGSO := func(s *socket) { check(t, unix.SetsockoptInt(s.fd, unix.SOL_SOCKET, unix.SO_NO_CHECK, 1)) }
	expectFallbacks := func(s Socket, want uint64) {
		t.Helper()
		player.expectBatch(s, 500, 500, 20)
		if got := n.Stats().GSOFallbacks; got != want {
			t.Fatalf("%d fallbacks, want %d", got, want)
		}
	}
	port := openPort(t, n, loopback, newInbox())
	port.Connect(player.addr, newInbox())
	expectFallbacks(port, 0)
	refuseGSO(port.(*socket))
	expectFallbacks(port, 1)
	expectFallbacks(port, 1)

	l, err := n.Listen("127.0.0.1:0", newInbox())
	check(t, err)
	expectFallbacks(l.(listener)[0], 1)
	refuseGSO(l.(listener)[0])
	expectFallbacks(l.(listener)[0], 2)
	expectFallbacks(l.(listener)[0], 3)
}

func TestOnlyARefusalGivesUpGSO(t *testing.T) {
	for errno, want := range map[unix.Errno]bool{unix.EIO: true, unix.EINVAL: true, unix.EMSGSIZE: true, unix.EAGAIN: false, unix.ECONNREFUSED: false} {
		if refusesGSO(errno) != want {
			t.Errorf("%v counts as a refusal: %t", errno, !want)
		}
	}
}

func TestRunsAreLegalAndLongest(t *testing.T) {
	legal := func(run []int) bool {
		total, last := 0, len(run)-1
		for i, size := range run {
			if total += size; size == 0 || size > run[0] || size < run[0] && i < last {
				return last == 0
			}
		}
		return len(run) <= 64 && total <= 65507
	}
	rapid.Check(t, func(t *rapid.T) {
		size := rapid.SampledFrom([]int{0, 1, 700, 1200, 4096})
		sizes := slices.Repeat([]int{size.Draw(t, "size")}, rapid.IntRange(1, 80).Draw(t, "repeats"))
		sizes = append(sizes, rapid.SliceOf(size).Draw(t, "rest")...)
		count, _ := nextRun(sizes)
		if !legal(sizes[:count]) || count < len(sizes) && legal(sizes[:count+1]) {
			t.Fatalf("a run of %d", count)
		}
	})
}

func TestSendDoesNotAllocate(t *testing.T) {
	n, in, player := start(t, Options{}), newInbox(), newPeer(t, loopback)
	l, err := n.Listen(":0", in)
	check(t, err)
	player.send(l.Addrs()[0], "hello")
	port := openPort(t, n, loopback, in)
	port.Connect(player.addr, in)
	data, sizes := make([]byte, 60), []int{10, 30, 20}
	for _, s := range []Socket{port, in.expect(t, "hello").via} {
		if allocations := testing.AllocsPerRun(100, func() { s.Send(player.addr, data, sizes) }); allocations != 0 {
			t.Errorf("%T allocates %v times a Send", s, allocations)
		}
	}
}

func TestSocketsAllowFragments(t *testing.T) {
	port := openPort(t, start(t, Options{}), loopback, newInbox())
	mode, err := unix.GetsockoptInt(port.(*socket).fd, unix.IPPROTO_IP, unix.IP_MTU_DISCOVER)
	if err != nil || mode != unix.IP_PMTUDISC_DONT {
		t.Errorf("mode %d, error %v", mode, err)
	}
}

// stall returns a handler that holds its loop at the first datagram until it is released.
func stall() (h Handler, stalled, release chan struct{}) {
	stalled, release = make(chan struct{}, 1), make(chan struct{})
	return HandlerFunc(func(Socket, netip.AddrPort, []byte, time.Time) {
		select {
		case stalled <- struct{}{}:
		default:
		}
		<-release
	}), stalled, release
}

func TestKernelDropsAreCountedAndOutliveTheSocket(t *testing.T) {
	for _, options := range []Options{{}, {Portable: true}} {
		n, player := start(t, options), newPeer(t, loopback)
		handler, _, release := stall()
		port := openPort(t, n, loopback, handler)
		for sent := 0; n.Stats().KernelDrops == 0 && sent < 20000; sent++ {
			player.send(port.LocalAddr(), string(make([]byte, 4000)))
		}
		close(release)
		check(t, port.Close())
		if n.Stats().KernelDrops == 0 {
			t.Error("no drops counted")
		}
	}
}

func TestBatchTakesAllThatWasWaiting(t *testing.T) {
	var reads atomic.Int64
	batches := make(chan int64, 1024)
	handler, stalled, release := stall()
	n := start(t, Options{AfterReads: func() {
		batches <- reads.Swap(0)
		handler.Receive(nil, netip.AddrPort{}, nil, time.Time{})
	}})
	count := HandlerFunc(func(Socket, netip.AddrPort, []byte, time.Time) { reads.Add(1) })
	var targets []netip.AddrPort
	for len(targets) < 300 {
		if port := openPort(t, n, loopback, count); port.(*socket).loop == n.(*tuned).loops[0] {
			targets = append(targets, port.LocalAddr())
		} else {
			check(t, port.Close())
		}
	}
	player := newPeer(t, loopback)
	player.send(targets[0], "first")
	await(t, stalled)
	for _, target := range append(targets, slices.Repeat(targets[:1], 50)...) {
		player.send(target, "input")
	}
	close(release)
	if first, second := await(t, batches), await(t, batches); first != 1 || second < 300 {
		t.Errorf("batches of %d and %d", first, second)
	}
}

func TestListenerIsDrainedInOneBatchWithoutAllocating(t *testing.T) {
	var reads atomic.Int64
	batches := make(chan int64, 1024)
	handler, stalled, release := stall()
	n := start(t, Options{AfterReads: func() {
		batches <- reads.Swap(0)
		handler.Receive(nil, netip.AddrPort{}, nil, time.Time{})
	}})
	l, err := n.Listen(":0", HandlerFunc(func(Socket, netip.AddrPort, []byte, time.Time) { reads.Add(1) }))
	check(t, err)
	player, welcome := newPeer(t, loopback), l.Addrs()[0]
	player.send(welcome, "first")
	await(t, stalled)
	await(t, batches)
	for range 200 {
		player.send(welcome, "input")
	}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	close(release)
	batch := await(t, batches)
	runtime.ReadMemStats(&after)
	if allocations := after.Mallocs - before.Mallocs; batch != 200 || allocations >= 100 {
		t.Errorf("a batch of %d, with %d allocations", batch, allocations)
	}
}

func TestOnlyABusyLoopThatKeepsUpPauses(t *testing.T) {
	const ms = time.Millisecond
	for name, c := range map[string]struct {
		longest, gap, took time.Duration
		reads              int
		behind             bool
		want               time.Duration
	}{
		"busy":        {2 * ms, 2 * ms, ms / 2, 80, false, 3 * ms / 2},
		"idle":        {2 * ms, 50 * ms, 0, 1, false, 0},
		"a trickle":   {2 * ms, 2 * ms, 0, 2, false, 0},
		"slow":        {2 * ms, 2 * ms, 3 * ms, 900, false, 0},
		"not drained": {2 * ms, 0, ms / 2, 256, true, 0},
		"off":         {0, 0, 0, 80, false, 0},
	} {
		p := pacer{longest: c.longest, lastEnd: time.Unix(1, 0)}
		begin := p.lastEnd.Add(c.gap)
		if got := p.pause(begin, begin.Add(c.took), c.reads, c.behind, false); got != c.want {
			t.Errorf("%s: pause of %v, want %v", name, got, c.want)
		}
	}
}

func TestContendedLoopsPollAndThenRest(t *testing.T) {
	for _, pause := range []time.Duration{0, time.Millisecond} {
		batches := make(chan struct{}, 1)
		n := start(t, Options{ReadPause: pause, AfterReads: func() {
			select {
			case batches <- struct{}{}:
			default:
			}
		}})
		in := newInbox()
		port := openPort(t, n, loopback, in)
		n.(Contender).SetContended(true)
		for range 10 {
			await(t, batches) // with nothing to read
		}
		newPeer(t, loopback).send(port.LocalAddr(), "input")
		in.expect(t, "input")
		n.(Contender).SetContended(false)
		if ready, err := unix.Poll([]unix.PollFd{{Fd: int32(n.(*tuned).contention.fd), Events: unix.POLLIN}}, 0); ready > 0 {
			t.Errorf("the loops are still kept awake (%v)", err)
		}
	}
}

func TestDescriptorsAreReturned(t *testing.T) {
	descriptors := func() int {
		entries, err := os.ReadDir("/proc/self/fd")
		check(t, err)
		return len(entries)
	}
	player := newPeer(t, loopback)
	for _, options := range []Options{{}, {Portable: true}} {
		atFirst := descriptors()
		n := start(t, options)
		idle := descriptors()
		var ports []Port
		for i := range 50 {
			ports = append(ports, openPort(t, n, loopback, newInbox()))
			ports[i].Connect(player.addr, newInbox())
		}
		if _, err := n.Listen(fmt.Sprint(":", player.addr.Port()), newInbox()); err == nil {
			t.Error("bound a taken port")
		}
		if got := descriptors() - idle; got != 50 {
			t.Errorf("50 ports hold %d descriptors", got)
		}
		check(t, closeAll(ports[:25]))
		if got := descriptors() - idle; got != 25 {
			t.Errorf("25 ports hold %d descriptors", got)
		}
		check(t, n.Close())
		if got := descriptors() - atFirst; got != 0 {
			t.Errorf("%d descriptors are left", got)
		}
	}
}

// BenchmarkSend compares a two-segment Send with the bare system call for the same write.
func BenchmarkSend(b *testing.B) {
	player := newPeer(b, loopback)
	port := openPort(b, start(b, Options{}), loopback, newInbox())
	port.Connect(player.addr, newInbox())
	data, sizes := make([]byte, 2400), []int{1400, 1000}
	b.Run("port", func(b *testing.B) {
		for b.Loop() {
			port.Send(player.addr, data, sizes)
		}
	})
	b.Run("bare", func(b *testing.B) {
		var c control
		c.addSegmentSize(sizes[0])
		for b.Loop() {
			_ = unix.Sendmsg(port.(*socket).fd, data, c.bytes[:c.size], nil, 0)
		}
	})
}
