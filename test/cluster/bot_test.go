//go:build outside

package cluster_test

import (
	"encoding/binary"
	"fmt"
	"testing"

	"github.com/throng-relay/throng/client"
)

// A bot sends a numbered input in every frame, and fails the test if the cell's Count skips or repeats.
type bot struct {
	journal
	t           *testing.T
	name        string
	client      *client.Client
	sent, heard uint32
	state       string // of the latest State event
}

func startBot(t *testing.T, at *relay, name string, options client.Options) *bot {
	t.Helper()
	options.Data = []byte(name)
	c, err := client.Dial(at.Welcome[0], options)
	must(t, err)
	b := &bot{t: t, name: name, client: c}
	t.Cleanup(func() {
		c.Leave()
		go c.Close() // it may wait a second for a relay that is gone
	})
	b.repeat(t, name, b.step)
	return b
}

// join returns bots that are playing.
func (g *game) join(t *testing.T, at *relay, name string, count int) (bots []*bot) {
	t.Helper()
	for i := range count {
		bots = append(bots, startBot(t, at, fmt.Sprint(name, i), client.Options{}))
	}
	g.awaitPlay(t, bots...)
	return bots
}

func (b *bot) step() {
	if b.client.Input("Count", binary.BigEndian.AppendUint32(nil, b.sent+1)) == nil {
		b.sent++
	}
	for e := range b.client.Poll() {
		b.handle(e)
	}
}

func (b *bot) handle(e *client.Event) {
	switch e.Kind {
	case client.EventJoined:
		b.sent, b.heard = 0, 0
		b.note("joined")
	case client.EventCall:
		if e.Name != "Count" {
			b.note("call", e.Name, string(e.Payload))
			return
		}
		count := binary.BigEndian.Uint32(e.Payload)
		if b.heard != 0 && count != b.heard+1 {
			b.t.Errorf("%s got call %d after %d", b.name, count, b.heard)
		}
		b.heard = count
	case client.EventEnter:
		b.note("sees", e.Object, string(e.State))
	case client.EventState:
		b.state = string(e.State)
	case client.EventSettings:
		b.note("radius", e.Radius)
	case client.EventClosed:
		b.note("closed", e.Reason)
		b.note("closed")
	case client.EventTransferred, client.EventCellLost, client.EventReset:
		b.note(e.Kind)
	}
}
