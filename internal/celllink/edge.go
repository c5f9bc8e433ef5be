package celllink

import (
	"cmp"
	"errors"
	"slices"
	"sync"

	"github.com/throng-relay/throng/internal/wire"
)

// An Edge merges the events of another relay's players into the origin's uplink. It is safe for concurrent use.
type Edge struct {
	uplink  *Uplink
	queue   Queue
	watcher EdgeWatcher

	mu      sync.Mutex
	players map[wire.PlayerID]struct{} // nil once closed
	spots   []wire.Spot
}

// An EdgeWatcher hears of each Join and Leave that an edge has passed on. It must not block, nor keep the claims.
type EdgeWatcher interface {
	Joined(player wire.PlayerID, claims []byte)
	Left(player wire.PlayerID)
}

// NewEdge returns an Edge that has no players.
func NewEdge(uplink *Uplink, watcher EdgeWatcher) *Edge {
	return &Edge{uplink: uplink, watcher: watcher, players: map[wire.PlayerID]struct{}{}}
}

// Deliver passes whole events from the edge to the cell. After an error the edge must be closed.
func (e *Edge) Deliver(events []byte) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	defer e.uplink.Flush()
	var event wire.Event
	for len(events) > 0 && e.players != nil {
		body, rest, err := wire.NextMessage(events)
		if body == nil {
			return cmp.Or(err, wire.ErrMalformed)
		}
		if err := wire.ParseEvent(body, &event); err != nil {
			return err
		}
		if err := e.deliver(&event, events[:len(events)-len(rest)]); err != nil {
			return err
		}
		events = rest
	}
	return nil
}

func (e *Edge) deliver(event *wire.Event, message []byte) error {
	if event.Kind == wire.EventDensity {
		e.spots = slices.Clone(event.Spots)
		return nil
	}
	if _, present := e.players[event.Player]; present == (event.Kind == wire.EventJoin) || event.Player == 0 {
		return nil // the edge's own warnings and governor are not the cell's business
	}
	if taken, _ := e.uplink.Forward(&e.queue, message, e.uplink.limit/2, false); !taken {
		return errors.New("the cell has left too many of its events unread")
	}
	switch event.Kind {
	case wire.EventJoin:
		e.players[event.Player] = struct{}{}
		e.watcher.Joined(event.Player, event.Claims)
	case wire.EventLeave:
		delete(e.players, event.Player)
		e.watcher.Left(event.Player)
	}
	return nil
}

// Has says whether the cell has been told of a player's Join, and not of its Leave.
func (e *Edge) Has(player wire.PlayerID) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	_, present := e.players[player]
	return present
}

// Spots returns the edge's latest report of density.
func (e *Edge) Spots() []wire.Spot {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.spots
}

// Close tells the cell that each of the edge's players has left.
func (e *Edge) Close(reason wire.Reason) {
	e.mu.Lock()
	defer e.mu.Unlock()
	defer e.uplink.Flush()
	for player := range e.players {
		e.uplink.Send(&e.queue, &wire.Event{Kind: wire.EventLeave, Player: player, Reason: reason})
		e.watcher.Left(player)
	}
	e.players, e.spots = nil, nil
}

// Closed says whether Close has been called.
func (e *Edge) Closed() bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.players == nil
}
