//go:build outside

// Package enet_test checks internal/enet and internal/link against stock libenet.
package enet_test

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/throng-relay/throng/internal/enet"
)

const patience = time.Minute

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func buildEcho(t *testing.T) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "echo")
	compile := exec.CommandContext(t.Context(), "cc", "-O1", "-Wall", "-Wextra", "-Werror", "-o", path, "testdata/echo.c", "-lenet")
	if out, err := compile.CombinedOutput(); err != nil {
		t.Fatalf("this test needs a C compiler and libenet-dev: %v\n%s", err, out)
	}
	return path
}

// startEcho returns a function that waits for the program's next line.
func startEcho(t *testing.T, path, role string, port uint16, option string) func() string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), path, role, strconv.Itoa(int(port)), option)
	stdout, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })
	lines := bufio.NewScanner(stdout)
	return func() string {
		lines.Scan()
		return lines.Text()
	}
}

func loopback(port uint16) netip.AddrPort {
	return netip.AddrPortFrom(netip.MustParseAddr("127.0.0.1"), port)
}

func openSocket(t *testing.T) (*net.UDPConn, netip.AddrPort) {
	t.Helper()
	socket, err := net.ListenUDP("udp4", net.UDPAddrFromAddrPort(loopback(0)))
	must(t, err)
	t.Cleanup(func() { _ = socket.Close() })
	_ = socket.SetReadBuffer(1 << 20)
	return socket, netip.MustParseAddrPort(socket.LocalAddr().String())
}

// proxy stands between one client and a server, and mistreats datagrams in both directions.
type proxy struct {
	faults
	address netip.AddrPort
	calm    atomic.Bool
}

type faults struct {
	swapBits bool    // makes stock libenet look like ENet-CSharp
	loss     float64 // 5% if it is 0
	limit    int     // unless it is 0, larger datagrams are dropped
}

func startProxy(t *testing.T, server netip.AddrPort, f faults) *proxy {
	socket, address := openSocket(t)
	p := &proxy{address: address, faults: f}
	go p.run(socket, server)
	return p
}

func (p *proxy) run(socket *net.UDPConn, server netip.AddrPort) {
	const duplication, reordering = 0.1, 0.1
	loss := cmp.Or(p.loss, 0.05)
	random, buffer := rand.New(rand.NewPCG(1, 2)), make([]byte, enet.MaxDatagram)
	var client netip.AddrPort
	for {
		n, from, err := socket.ReadFromUDPAddrPort(buffer)
		if err != nil {
			return
		}
		to, datagram := client, bytes.Clone(buffer[:n])
		if from != server {
			client, to = from, server
		}
		if p.swapBits && n > 0 {
			datagram[0] = datagram[0]&0x3F | datagram[0]&0x80>>1 | datagram[0]&0x40<<1
		}
		send := func() { _, _ = socket.WriteToUDPAddrPort(datagram, to) }
		later := func() { time.AfterFunc(time.Duration(random.Int64N(int64(10*time.Millisecond))), send) }
		switch dice := random.Float64(); {
		case p.limit > 0 && n > p.limit:
		case p.calm.Load() || dice >= loss+duplication+reordering:
			send()
		case dice < duplication:
			send()
			later()
		case dice < duplication+reordering:
			later()
		}
	}
}

// host runs our end on a socket, in the test's goroutine.
type host struct {
	t        *testing.T
	socket   *net.UDPConn
	address  netip.AddrPort
	remote   netip.AddrPort
	acceptor *enet.Acceptor
	verdict  enet.Verdict
	peer     *enet.Peer
	batch    enet.Batch
	received int // bytes
	onPacket func(channel uint8, mode enet.Mode, data []byte)
}

func newHost(t *testing.T, cfg *enet.Config) *host {
	h := &host{t: t, acceptor: enet.NewAcceptor(cfg, 16, nil)}
	h.socket, h.address = openSocket(t)
	return h
}

func (h *host) Packet(channel uint8, mode enet.Mode, data []byte) { h.onPacket(channel, mode, data) }

func (h *host) Taken(_ netip.AddrPort, id uint16) bool {
	return h.peer != nil && h.peer.LocalID() == id
}

func (h *host) until(what string, done func() bool) {
	h.t.Helper()
	buffer := make([]byte, enet.MaxDatagram)
	for limit := time.Now().Add(patience); !done(); {
		if time.Now().After(limit) || h.peer != nil && h.peer.State() == enet.Closed {
			h.t.Fatalf("gave up on %s: %s", what, h.describe())
		}
		h.flush()
		must(h.t, h.socket.SetReadDeadline(time.Now().Add(2*time.Millisecond)))
		n, from, err := h.socket.ReadFromUDPAddrPort(buffer)
		if !errors.Is(err, os.ErrDeadlineExceeded) {
			must(h.t, err)
			h.received += n
			h.receive(from, buffer[:n])
		}
	}
	h.flush()
}

func (h *host) describe() string {
	if h.peer == nil {
		return "the last verdict was " + h.verdict.String()
	}
	cause, _ := h.peer.Cause()
	return fmt.Sprintf("%v, cause %v, %+v", h.peer.State(), cause, h.peer.Stats())
}

func (h *host) flush() {
	if h.peer == nil {
		return
	}
	h.batch.Reset()
	h.peer.Flush(&h.batch, time.Now())
	h.peer.Seal(&h.batch)
	data := h.batch.Data
	for _, size := range h.batch.Sizes {
		_, err := h.socket.WriteToUDPAddrPort(data[:size], h.remote)
		must(h.t, err)
		data = data[size:]
	}
}

func (h *host) receive(from netip.AddrPort, datagram []byte) {
	if id, _ := enet.PeerID(datagram); !h.Taken(from, id) {
		reply, peer, verdict := h.acceptor.Receive(nil, h.address, from, datagram, time.Now(), h)
		if h.verdict = verdict; len(reply) > 0 {
			_, err := h.socket.WriteToUDPAddrPort(reply, from)
			must(h.t, err)
		}
		if peer == nil {
			return
		}
		h.peer, h.remote = peer, from
	}
	must(h.t, h.peer.Receive(datagram, time.Now(), h))
}
