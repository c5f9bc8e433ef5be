//go:build unix

// Package restart kills, drains and starves real relay and cell processes while players play.
package restart

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"
	"syscall"
	"testing"

	"github.com/throng-relay/throng/bench/samplecell"
	"github.com/throng-relay/throng/client"
	"github.com/throng-relay/throng/internal/process"
	"github.com/throng-relay/throng/test/internal/stage"
)

func TestMain(m *testing.M) { stage.Main(m) }

// The time-out is long, so that a slow machine is never taken for a lost player.
func relayCommand(settings ...string) []string {
	return stage.Throng([]string{"run"}, slices.Concat([]string{
		"welcome.listen=127.0.0.1:0", "cell.listen=tcp://127.0.0.1:0", "admin.listen=127.0.0.1:0",
		"redirect.ports=31000-31999", "players.timeout=2m", "cell.grace=2m",
	}, settings)...)
}

// startCell runs a world in which everyone sees everything, and everything moves.
func startCell(t *testing.T, relay *stage.Relay, npcs int) *process.Process {
	cell := stage.Start(t, "cell", stage.Throng([]string{"sample-cell", "crowd", "--relay", relay.Cell[0]}, fmt.Sprint("npcs=", npcs)))
	stage.Await(t, "the cell to attach", func() bool { return relay.Ready(t) })
	return cell
}

func signal(t *testing.T, p *process.Process, s syscall.Signal) {
	t.Helper()
	if err := syscall.Kill(p.PID(), s); err != nil {
		t.Fatal(err)
	}
}

// A player remembers what its client has told it.
type player struct {
	*client.Client
	ids       []client.PlayerID // one for each join
	objects   map[client.ObjectID]bool
	states    int
	news      uint32 // the number of the latest
	inputs    uint32
	cellsLost int
	closed    bool
	reason    client.Reason
}

func (p *player) poll(t *testing.T) {
	p.inputs++
	_ = p.InputUnreliable("Move", binary.LittleEndian.AppendUint32(nil, p.inputs)) // refused while no cell has the player
	for event := range p.Poll() {
		switch event.Kind {
		case client.EventJoined:
			p.ids = append(p.ids, event.Player)
		case client.EventSpawn:
			if p.objects[event.Object] {
				t.Errorf("object %d was spawned twice", event.Object)
			}
			p.objects[event.Object] = true
		case client.EventRemove:
			delete(p.objects, event.Object)
		case client.EventState:
			if !samplecell.IsStateOf(uint32(event.Object), event.State) || !p.objects[event.Object] {
				t.Errorf("object %d got a state that is not its own, or before its spawn", event.Object)
			}
			p.states++
		case client.EventCall:
			p.hear(t, event)
		case client.EventReset:
			clear(p.objects)
			p.states = 0
		case client.EventCellLost:
			p.cellsLost++
		case client.EventClosed:
			p.closed, p.reason = true, event.Reason
		}
	}
}

func (p *player) hear(t *testing.T, call *client.Event) {
	if call.Name != newsCall {
		return
	}
	p.news++
	if !bytes.Equal(call.Payload, news(p.news)) {
		t.Errorf("news %d is damaged or out of order: %d bytes, starting with %.8x", p.news, len(call.Payload), call.Payload)
	}
}

type crowd []*player

func dial(t *testing.T, relay *stage.Relay, count int) (c crowd) {
	for range count {
		dialled, err := client.Dial(relay.Welcome[0], client.Options{})
		if err != nil {
			t.Fatal(err)
		}
		c = append(c, &player{Client: dialled, objects: map[client.ObjectID]bool{}})
	}
	t.Cleanup(c.close)
	return c
}

// close waits for all at once, since each may take a second.
func (c crowd) close() {
	done := make(chan struct{})
	for _, p := range c {
		go func() {
			_ = p.Close()
			done <- struct{}{}
		}()
	}
	for range c {
		<-done
	}
}

// playUntil polls everyone until the condition holds for each. It fails if a player is closed short of that.
func (c crowd) playUntil(t *testing.T, what string, holds func(*player) bool) {
	t.Helper()
	stage.Await(t, what, func() bool {
		all := true
		for _, p := range c {
			p.poll(t)
			if !holds(p) {
				if all = false; p.closed {
					t.Fatalf("a player was closed with %s while waiting for %s", p.reason, what)
				}
			}
		}
		return all
	})
}

// playInWorld waits until each player has exactly so many objects, and ten ticks of their states.
func (c crowd) playInWorld(t *testing.T, objects int) {
	t.Helper()
	const ticks = 10
	for _, p := range c {
		p.states = 0
	}
	c.playUntil(t, fmt.Sprint("a moving world of ", objects), func(p *player) bool {
		return !p.closed && len(p.objects) == objects && p.states >= ticks*objects
	})
}

func (c crowd) playUntilClosed(t *testing.T, reason client.Reason) {
	t.Helper()
	c.playUntil(t, "the reason "+reason.String(), func(p *player) bool { return p.closed && p.reason == reason })
}
