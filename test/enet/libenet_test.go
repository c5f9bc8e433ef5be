//go:build outside

package enet_test

import (
	"bytes"
	"encoding/binary"
	"io"
	"math/rand/v2"
	"net/netip"
	"strconv"
	"testing"
	"time"

	"github.com/throng-relay/throng/internal/enet"
	"github.com/throng-relay/throng/internal/link"
)

// The channels of testdata/echo.c.
const (
	reliableChannel = iota
	unreliableChannel
	unsequencedChannel
	goodbyeChannel
)

const pastTheWrap = 1<<16 + 2000

func noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{byte(size), byte(size >> 8)}).Read(data)
	return data
}

type scene struct {
	role, option    string // of libenet
	swapBits, wraps bool
}

func TestLibenetThroughABadNetwork(t *testing.T) {
	echo := buildEcho(t)
	for name, s := range map[string]scene{
		"client":               {role: "client", wraps: true},
		"server":               {role: "server", wraps: true},
		"client with checksum": {role: "client", option: "checksum"},
		"server with checksum": {role: "server", option: "checksum"},
		"swapped header bits":  {role: "client", swapBits: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h, p, nextLine := s.connect(t, echo)
			echoEverySize(h)
			echoUnreliableFragments(h)
			if s.wraps {
				wrapReliable(h)
				wrapUnreliable(h)
				wrapUnsequenced(h)
			}
			// The last acknowledgement is sent only once, by an end that then leaves.
			p.calm.Store(true)
			disconnect(h, s.option == "", nextLine)
		})
	}
}

func (s scene) connect(t *testing.T, echo string) (h *host, p *proxy, nextLine func() string) {
	cfg := &enet.Config{Checksum: s.option == "checksum", Timeout: patience}
	h = newHost(t, cfg)
	want := "connect 0"
	if s.role == "client" {
		p = startProxy(t, h.address, faults{swapBits: s.swapBits})
		nextLine = startEcho(t, echo, s.role, p.address.Port(), s.option)
	} else {
		nextLine, want = startEcho(t, echo, s.role, 0, s.option), "connect 1234"
		port, err := strconv.ParseUint(nextLine(), 10, 16)
		must(t, err)
		p = startProxy(t, loopback(uint16(port)), faults{})
		h.peer, h.remote = enet.Dial(cfg, time.Now(), 5, 0x01020304, 1234, 4), p.address
	}
	h.until("the handshake", func() bool { return h.peer != nil && h.peer.State() == enet.Connected })
	echoReliably(h, [][]byte{[]byte("hello")})
	if line := nextLine(); line != want || h.peer.ConnectData() != 1234 || h.peer.Channels() != 4 {
		t.Fatalf("libenet says %q; we have data %d and %d channels", line, h.peer.ConnectData(), h.peer.Channels())
	}
	return h, p, nextLine
}

func echoReliably(h *host, packets [][]byte) {
	sent, got := 0, 0
	h.onPacket = func(channel uint8, mode enet.Mode, data []byte) {
		if channel != reliableChannel {
			return
		}
		if mode != enet.Reliable || got == sent || !bytes.Equal(data, packets[got]) {
			h.t.Fatalf("echo %d is wrong: mode %d, %d bytes", got, mode, len(data))
		}
		got++
	}
	h.until("reliable echoes", func() bool {
		// libenet walks its whole queue for each datagram, so that is kept short.
		for ; sent < min(len(packets), got+2000); sent++ {
			must(h.t, h.peer.Send(reliableChannel, enet.Reliable, packets[sent]))
		}
		return got == len(packets)
	})
}

func echoEverySize(h *host) {
	var packets [][]byte
	for size := 1; size <= 1<<20; size *= 4 {
		packets = append(packets, noise(size))
	}
	for size := h.peer.MTU() - 40; size <= h.peer.MTU(); size++ {
		packets = append(packets, noise(size))
	}
	echoReliably(h, packets)
}

func wrapReliable(h *host) {
	packets := make([][]byte, pastTheWrap)
	for n := range packets {
		packets[n] = binary.BigEndian.AppendUint32(nil, uint32(n))
	}
	echoReliably(h, packets)
}

// sendUntil sends numbered packets in small bursts, and passes their echoes to check.
func sendUntil(h *host, channel uint8, mode enet.Mode, tail []byte, check func(n uint32, mode enet.Mode) (done bool)) {
	var sent uint32
	done, burstAt := false, time.Now()
	h.onPacket = func(gotChannel uint8, gotMode enet.Mode, data []byte) {
		if gotChannel != channel {
			return
		}
		n := binary.BigEndian.Uint32(data)
		if !bytes.Equal(data[4:], tail) {
			if len(data) == 4+len(tail) {
				h.t.Fatalf("echo %d was changed", n)
			}
			return // left over from the step before
		}
		done = check(n, gotMode) || done
	}
	h.until("unreliable echoes", func() bool {
		if time.Since(burstAt) >= 2*time.Millisecond {
			burstAt = time.Now()
			for range 1 + 90/(1+len(tail)) {
				sent++
				must(h.t, h.peer.Send(channel, mode, append(binary.BigEndian.AppendUint32(nil, sent), tail...)))
			}
		}
		return done
	})
}

func echoUnreliableFragments(h *host) {
	echoes := 0
	sendUntil(h, unreliableChannel, enet.Unreliable, noise(5000), func(_ uint32, mode enet.Mode) bool {
		if mode != enet.Unreliable {
			h.t.Fatalf("fragments came back in mode %d", mode)
		}
		echoes++
		return echoes >= 10
	})
}

// wrapUnreliable goes on until libenet too has had to send one packet reliably.
func wrapUnreliable(h *host) {
	var last, wrappedAt uint32
	sendUntil(h, unreliableChannel, enet.Unreliable, nil, func(n uint32, mode enet.Mode) bool {
		if n <= last {
			h.t.Fatalf("echo %d came after %d", n, last)
		}
		if last = n; mode == enet.Reliable {
			wrappedAt = n
		}
		return wrappedAt > 0 && n > max(wrappedAt+1000, pastTheWrap)
	})
}

func wrapUnsequenced(h *host) {
	seen := map[uint32]bool{}
	sendUntil(h, unsequencedChannel, enet.Unsequenced, nil, func(n uint32, mode enet.Mode) bool {
		if seen[n] || mode != enet.Unsequenced {
			h.t.Fatalf("echo %d came twice, or in mode %d", n, mode)
		}
		seen[n] = true
		return len(seen) > pastTheWrap
	})
}

func disconnect(h *host, fromOurEnd bool, nextLine func() string) {
	h.onPacket = func(uint8, enet.Mode, []byte) {}
	wantCause, wantCode, wantLine := enet.CauseLocal, uint32(55), "disconnect 55 deceleration 0"
	if fromOurEnd {
		h.peer.Disconnect(wantCode)
	} else {
		wantCause, wantCode, wantLine = enet.CauseRemote, 77, "disconnect 0 deceleration 0"
		must(h.t, h.peer.Send(goodbyeChannel, enet.Reliable, []byte{0}))
	}
	h.until("the disconnect", func() bool { return h.peer.State() == enet.Closed })
	cause, code := h.peer.Cause()
	if line := nextLine(); cause != wantCause || code != wantCode || line != wantLine {
		h.t.Fatalf("cause %v and code %d; libenet says %q", cause, code, line)
	}
}

func (h *host) accept(echo string, f faults) {
	startEcho(h.t, echo, "client", startProxy(h.t, h.address, f).address.Port(), "")
	h.until("the handshake", func() bool { return h.peer != nil })
}

// The right value is a count of datagrams, since the time that it takes depends on the machine.
func TestLibenetSendsALargePacketThroughLossWithFewRepeats(t *testing.T) {
	t.Parallel()
	const size = 1 << 20
	h := newHost(t, &enet.Config{MaxPacket: size, MaxPending: 256 << 10, AckDelay: 60 * time.Millisecond, Timeout: patience})
	h.accept(buildEcho(t), faults{loss: 0.1})
	echoReliably(h, [][]byte{noise(size)})
	if h.received > 4*size {
		t.Errorf("libenet sent %d bytes", h.received)
	}
}

func TestLibenetOnANarrowPath(t *testing.T) {
	t.Parallel()
	const limit = 1000
	echo, cfg := buildEcho(t), &enet.Config{Probe: true, Timeout: patience}

	wide := newHost(t, cfg)
	wide.accept(echo, faults{})
	wide.until("the proof", func() bool { return wide.peer.MTU() == 1200 })

	first := newHost(t, cfg)
	first.accept(echo, faults{limit: limit})
	first.until("the fallback", func() bool { return first.peer.NarrowedTo() == limit })
	echoReliably(first, [][]byte{noise(900), noise(901)})
	// libenet gets this packet, but cuts its echo to the MTU that was agreed.
	must(t, first.peer.Send(reliableChannel, enet.Reliable, noise(5000)))
	first.until("libenet to be seen stuck", func() bool { return first.peer.Backlog() == 0 && first.peer.Stuck() })

	second := newHost(t, cfg)
	second.acceptor.PathLimit = func(netip.Addr, time.Time) int { return limit }
	second.accept(echo, faults{limit: limit})
	echoReliably(second, [][]byte{noise(50000)})
}

func TestMismatchedLibenetClientIsRecognised(t *testing.T) {
	echo := buildEcho(t)
	for option, want := range map[string]enet.Verdict{
		"compress": enet.Compressed, "checksum": enet.ChecksumMismatch, "": enet.ChecksumMismatch,
	} {
		h := newHost(t, &enet.Config{Checksum: option == ""})
		startEcho(t, echo, "client", h.address.Port(), option)
		h.until("a verdict", func() bool { return h.verdict != enet.Answered })
		if h.verdict != want {
			t.Errorf("option %q: %v, want %v", option, h.verdict, want)
		}
	}
}

func TestLibenetClientAttachesToALink(t *testing.T) {
	listener, err := link.Listen("udp://127.0.0.1:0")
	must(t, err)
	defer listener.Close()
	defer time.AfterFunc(patience, func() { _ = listener.Close() }).Stop()
	startEcho(t, buildEcho(t), "client", netip.MustParseAddrPort(listener.Addr().String()).Port(), "")
	conn, err := listener.Accept()
	must(t, err)
	defer conn.Close()
	must(t, conn.SetDeadline(time.Now().Add(patience)))

	data := noise(3 << 20)
	go func() { _, _ = conn.Write(data) }()
	got := make([]byte, len(data))
	if _, err := io.ReadFull(conn, got); err != nil || !bytes.Equal(got, data) {
		t.Fatal("the stream is not whole:", err)
	}
}
