package web

import (
	"net"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rs/zerolog"

	"github.com/throng-relay/throng/internal/config"
	"github.com/throng-relay/throng/internal/telemetry"
	"github.com/throng-relay/throng/internal/transport"
)

// A pipeLink has no buffer, so a write waits until the test reads.
type pipeLink struct{ net.Conn }

func (p pipeLink) Close() { p.Conn.Close() }

func (p pipeLink) Write(data []byte) error {
	_, err := p.Conn.Write(data)
	return err
}

// A recorder is the server and the handler of one connection.
type recorder struct {
	conn    transport.Conn
	packets string
}

func (r *recorder) Accept(c transport.Conn, _ time.Time) transport.Handler {
	r.conn = c
	return r
}

func (r *recorder) AfterReads()          {}
func (r *recorder) Reschedule(time.Time) {}

func (r *recorder) Packet(_ uint8, _ transport.Mode, data []byte, _ time.Time) {
	r.packets += string(data)
	r.conn.Pause(data[0] == 'p')
}

func connect(t *testing.T) (r *recorder, player net.Conn) {
	monitor := telemetry.New(zerolog.Nop(), nil)
	n, err := New(config.Default(), monitor, monitor.NewWeb(), nil)
	if err != nil {
		t.Fatal(err)
	}
	r = &recorder{}
	n.server = r
	near, far := net.Pipe()
	go n.serve(pipeLink{near}, transport.Peer{Transport: transport.WebSocket}, n.readLimit())
	t.Cleanup(n.cancel)
	synctest.Wait()
	return r, far
}

func TestAPauseHoldsPacketsUntilItEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, player := connect(t)
		if _, err := player.Write([]byte("\x01\x01p\x01\x01a\x01\x01p\x01\x01b")); err != nil {
			t.Fatal(err)
		}
		for _, want := range []string{"p", "pap", "papb"} {
			synctest.Wait()
			r.conn.Lock()
			if r.packets != want {
				t.Errorf("it has had %q, want %q", r.packets, want)
			}
			r.conn.Pause(false)
			r.conn.Unlock()
		}
	})
}

func TestAStalledWriteHoldsNoTurnAndNoGrowingQueue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, _ := connect(t)
		c, written := r.conn, 0
		var s transport.Scratch
		for range 100 {
			c.Lock()
			c.Flush(&s, time.Now())
			c.Commit(&s, len(c.Reserve(&s, 1)))
			c.Seal(&s)
			c.Unlock()
			written += c.Write(&s)
			time.Sleep(50 * time.Millisecond)
		}
		c.Lock()
		defer c.Unlock()
		if status := c.Status(); !status.Blocked || written > 8*(status.MaxPacket+16) {
			t.Errorf("%d bytes were taken, and the status is %+v", written, status)
		}
	})
}
