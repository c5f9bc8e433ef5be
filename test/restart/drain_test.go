//go:build unix

package restart

import (
	"bytes"
	"encoding/binary"
	"strings"
	"syscall"
	"testing"

	"github.com/throng-relay/throng/cell"
	"github.com/throng-relay/throng/client"
	"github.com/throng-relay/throng/test/internal/stage"
)

// Together these are many times ENet's window, so most wait in the relay while a player does not poll.
const newsCount, newsSize = 100, 5000

const newsCall = "News"

// news returns the payload of the call with that number.
func news(number uint32) []byte {
	return bytes.Repeat(binary.LittleEndian.AppendUint32(nil, number), newsSize/4)
}

// A newsroom is a cell that accepts everyone.
type newsroom struct {
	link   *cell.Link
	ready  int
	leaves []cell.Reason
}

func (n *newsroom) step(t *testing.T) {
	for event := range n.link.Poll() {
		switch event.Kind {
		case cell.EventJoin:
			if err := n.link.Accept(event.Player, nil); err != nil {
				t.Fatal(err)
			}
		case cell.EventReady:
			n.ready++
		case cell.EventLeave:
			n.leaves = append(n.leaves, event.Reason)
		}
	}
	n.link.EndTick()
}

// drainWithBacklog sends SIGTERM to a relay that holds news which its players have not taken.
func drainWithBacklog(t *testing.T, relay *stage.Relay, count int) (*newsroom, crowd) {
	link, err := cell.Dial(relay.Cell[0], cell.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = link.Close() })
	n, c := &newsroom{link: link}, dial(t, relay, count)
	c.playUntil(t, "everyone to be ready", func(p *player) bool {
		n.step(t)
		return n.ready == count && p.OnOwnPort()
	})
	for number := range uint32(newsCount) {
		if err := link.Call(newsCall, 0, news(number+1)); err != nil {
			t.Fatal(err)
		}
	}
	stage.Await(t, "the relay to have the news", func() bool {
		n.step(t)
		return relay.Metric(t, "throng_calls_total") == count*newsCount
	})
	if !relay.Ready(t) {
		t.Fatal("/readyz fails before the drain")
	}
	signal(t, relay.Process, syscall.SIGTERM)
	stage.Await(t, "/readyz to fail", func() bool { return !relay.Ready(t) })
	return n, c
}

func awaitExit(t *testing.T, relay *stage.Relay, status string) {
	t.Helper()
	stage.Await(t, "the relay's exit", func() bool { return relay.Err() != nil })
	if !strings.Contains(relay.Err().Error(), "("+status+")") {
		t.Errorf("want %s: %v", status, relay.Err())
	}
}

func TestDrainFlushesAndGivesAReason(t *testing.T) {
	t.Parallel()
	const count = 5
	relay := stage.StartRelay(t, relayCommand("drain.timeout=1h", "players.timeout=1h"))
	n, c := drainWithBacklog(t, relay, count)

	late := dial(t, relay, 1)
	late.playUntilClosed(t, client.ReasonDraining)
	if len(late[0].ids) > 0 {
		t.Error("a player joined during the drain")
	}

	c.playUntilClosed(t, client.ReasonDraining)
	for _, p := range c {
		if p.news != newsCount {
			t.Errorf("a player got %d of %d reliable calls", p.news, newsCount)
		}
	}
	c.close()
	awaitExit(t, relay, "exit status 0")

	stage.Await(t, "the cell to see everyone leave", func() bool {
		n.step(t)
		return len(n.leaves) == count
	})
	for _, reason := range n.leaves {
		if reason != cell.ReasonDraining {
			t.Errorf("the cell was given the reason %s", reason)
		}
	}
}

func TestSecondSignalEndsADrain(t *testing.T) {
	t.Parallel()
	relay := stage.StartRelay(t, relayCommand("drain.timeout=1h", "players.timeout=1h"))
	drainWithBacklog(t, relay, 1)
	signal(t, relay.Process, syscall.SIGTERM)
	awaitExit(t, relay, "exit status 1")
}
