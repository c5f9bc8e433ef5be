package cell

import (
	"context"
	"net"
	"sync/atomic"
	"testing"
)

// A countingConn has SyscallConn by embedding, as a game's wrapper may.
type countingConn struct {
	*net.TCPConn
	read, written *atomic.Int64
}

func counting(conn net.Conn, counts *[2]atomic.Int64) countingConn {
	return countingConn{conn.(*net.TCPConn), &counts[0], &counts[1]}
}

func (c countingConn) Read(b []byte) (int, error) {
	n, err := c.TCPConn.Read(b)
	c.read.Add(int64(n))
	return n, err
}

// Write counts first, so that the count is whole when the peer has the bytes.
func (c countingConn) Write(b []byte) (int, error) {
	c.written.Add(int64(len(b)))
	return c.TCPConn.Write(b)
}

func TestAWrapperFromDialSeesEveryByte(t *testing.T) {
	r := &relay{t: t, dials: make(chan net.Conn, 1)}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	r.ok(err)
	defer listener.Close()
	var atCell, atRelay [2]atomic.Int64
	link, err := Dial("", Options{Dial: func(ctx context.Context) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", listener.Addr().String())
		if err != nil {
			return nil, err
		}
		return counting(conn, &atCell), nil
	}})
	r.ok(err)
	defer link.Close()
	far, err := listener.Accept()
	r.ok(err)
	defer far.Close()
	r.dials <- counting(far, &atRelay)
	r.handshake("")
	for attached := false; !attached; {
		r.ok(link.Wait(t.Context()))
		for event := range link.Poll() {
			attached = attached || event.Kind == EventAttached
		}
	}
	r.ok(link.Call("Last", 0, make([]byte, 100_000)))
	link.EndTick()
	for atRelay[0].Load() < 100_000 {
		r.readTick()
	}
	read, written := atCell[0].Load(), atCell[1].Load()
	if written != atRelay[0].Load() || read != atRelay[1].Load() {
		t.Errorf("the wrapper wrote %d bytes of %d, and read %d of %d", written, atRelay[0].Load(), read, atRelay[1].Load())
	}
}
