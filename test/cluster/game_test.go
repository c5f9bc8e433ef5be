//go:build outside

package cluster_test

import (
	"encoding/binary"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/throng-relay/throng/cell"
	"github.com/throng-relay/throng/test/internal/stage"
)

const tickEvery = 50 * time.Millisecond

// A journal is what a cell or a player has been told, in words.
type journal struct {
	mu    sync.Mutex // also guards the journal's owner
	lines []string
}

func (j *journal) note(words ...any) {
	line := fmt.Sprintln(words...)
	j.lines = append(j.lines, line[:len(line)-1])
}

func (j *journal) locked(work func()) {
	j.mu.Lock()
	defer j.mu.Unlock()
	work()
}

func (j *journal) count(line string) (n int) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, other := range j.lines {
		if other == line {
			n++
		}
	}
	return n
}

func (j *journal) await(t *testing.T, lines ...string) {
	t.Helper()
	for _, line := range lines {
		stage.Await(t, fmt.Sprintf("%.100q", line), func() bool { return j.count(line) > 0 })
	}
}

func (j *journal) expect(t *testing.T, times int, lines ...string) {
	t.Helper()
	for _, line := range lines {
		if got := j.count(line); got != times {
			t.Errorf("%q came %d times, want %d", line, got, times)
		}
	}
}

// repeat calls step, with the lock held, until stop is called or the test ends.
func (j *journal) repeat(t *testing.T, name string, step func()) (stop func()) {
	quit := make(chan struct{})
	var running sync.WaitGroup
	running.Go(func() {
		for ticker := time.Tick(tickEvery); ; {
			select {
			case <-ticker:
				j.locked(step)
			case <-quit:
				return
			}
		}
	})
	stop = sync.OnceFunc(func() {
		close(quit)
		running.Wait()
	})
	t.Cleanup(func() {
		if stop(); t.Failed() {
			t.Logf("%s was last told %.80q", name, j.lines[max(len(j.lines)-12, 0):])
		}
	})
	return stop
}

// A game accepts everyone and calls Count in every tick. It fails the test if a player's own Count
// skips or repeats, or if joins and leaves do not pair up.
type game struct {
	journal
	t       *testing.T
	link    *cell.Link
	players map[cell.PlayerID]*guest
	hook    func(cell.Event, *guest)
	stop    func()
}

type guest struct {
	name   string
	counts uint32
}

func startGame(t *testing.T, at *relay) *game {
	t.Helper()
	link, err := cell.Dial(at.Cell[0], cell.Options{})
	must(t, err)
	g := &game{t: t, link: link, players: map[cell.PlayerID]*guest{}}
	stop := g.repeat(t, "the cell", g.step)
	g.stop = func() {
		stop()
		link.EndTick()
		_ = link.Close()
	}
	t.Cleanup(g.stop)
	at.awaitReady(t)
	return g
}

func (g *game) check(err error) {
	if err != nil {
		g.t.Error(err)
	}
}

func (g *game) step() {
	for event := range g.link.Poll() {
		g.handle(event)
	}
	g.check(g.link.Call("Count", 0, binary.BigEndian.AppendUint32(nil, uint32(g.link.Tick()))))
	g.link.EndTick()
}

func (g *game) handle(e cell.Event) {
	p := g.players[e.Player]
	if e.Player != 0 && (p != nil) == (e.Kind == cell.EventJoin) {
		g.t.Errorf("the cell got %v for player %d, which it has as %v", e.Kind, e.Player, p)
		return
	}
	switch e.Kind {
	case cell.EventJoin:
		p = &guest{name: string(e.Data)}
		g.players[e.Player] = p
		g.note("join", p.name)
		if len(e.Handover)+len(e.Claims) > 0 {
			g.note("brings", p.name, string(e.Handover)+string(e.Claims))
		}
		g.check(g.link.Accept(e.Player, nil))
		g.check(g.link.FocusAt(e.Player, cell.Position{}))
	case cell.EventLeave:
		delete(g.players, e.Player)
		g.note("leave", p.name, e.Reason)
	case cell.EventInput:
		if p.counts++; binary.BigEndian.Uint32(e.Payload) != p.counts {
			g.t.Errorf("input %d of %s is %v", p.counts, p.name, e.Payload)
		}
	case cell.EventTransferFailed:
		g.note("stays", p.name, e.Reason)
	case cell.EventZoneCall:
		g.note("call", e.Zone, e.Name, string(e.Payload))
	case cell.EventWarning:
		g.note("warning", e.Text)
	case cell.EventDetached:
		g.note("detached")
	}
	if g.hook != nil {
		g.hook(e, p)
	}
}

func (g *game) find(name string) (cell.PlayerID, guest) {
	for id, p := range g.players {
		if p.name == name {
			return id, *p
		}
	}
	return 0, guest{}
}

func (g *game) transfer(name, destination, handover string) {
	g.locked(func() {
		id, _ := g.find(name)
		g.check(g.link.Transfer(id, destination, []byte(handover)))
	})
}

// awaitPlay waits until each bot has had a call that is made from now on, and the cell a new input of the bot's.
func (g *game) awaitPlay(t *testing.T, bots ...*bot) {
	t.Helper()
	var tick cell.Tick
	g.locked(func() { tick = g.link.Tick() })
	for _, b := range bots {
		var sent uint32
		stage.Await(t, b.name+" to be called", func() (called bool) {
			b.locked(func() { called, sent = b.heard > uint32(tick), b.sent })
			return called
		})
		stage.Await(t, "an input of "+b.name, func() bool {
			var p guest
			g.locked(func() { _, p = g.find(b.name) })
			return p.counts > sent
		})
	}
}

// awaitLeave waits for a bot's leave, which must be its only one.
func (g *game) awaitLeave(t *testing.T, b *bot, reasons ...cell.Reason) {
	t.Helper()
	stage.Await(t, fmt.Sprint(b.name, " to leave with one of ", reasons), func() bool {
		return slices.ContainsFunc(reasons, func(r cell.Reason) bool { return g.count(fmt.Sprint("leave ", b.name, " ", r)) > 0 })
	})
	g.expect(t, 1, "join "+b.name)
}
