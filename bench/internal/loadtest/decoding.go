package loadtest

import (
	"time"

	"github.com/throng-relay/throng/client"
)

// timeEvery is how many polls there are to one that is timed. It is prime, so that all bots have their turn.
const timeEvery = 61

// heldStates are those of a timed poll, which the bot checks once the clock has stopped.
type heldStates struct {
	states []heldState
	bytes  []byte
}

type heldState struct {
	object      client.ObjectID
	tick        client.Tick
	index, size int
}

// timePoll is poll, with a measure of what it would cost a game that copies each state.
func (n *nativeSession) timePoll() {
	held, updates := &n.w.held, n.w.totals.updates
	var spent time.Duration
	start := time.Now()
	for e := range n.client.Poll() {
		if e.Kind == client.EventState {
			held.states = append(held.states, heldState{e.Object, e.Tick, e.Index, len(e.State)})
			held.bytes = append(held.bytes, e.State...)
			continue
		}
		spent += time.Since(start)
		n.handleHeld()
		n.handle(e)
		start = time.Now()
	}
	spent += time.Since(start)
	n.handleHeld()
	if updates = n.w.totals.updates - updates; updates > 0 {
		n.w.samples.decodings.add(spent*1e6/time.Duration(updates), updates)
	}
}

func (n *nativeSession) handleHeld() {
	held := &n.w.held
	e, rest := client.Event{Kind: client.EventState}, held.bytes
	for _, s := range held.states {
		e.Object, e.Tick, e.Index, e.State, rest = s.object, s.tick, s.index, rest[:s.size], rest[s.size:]
		n.handle(&e)
	}
	held.states, held.bytes = held.states[:0], held.bytes[:0]
}
