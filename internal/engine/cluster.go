package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"net"
	"slices"
	"sync"

	"github.com/throng-relay/throng/internal/portal"
	"github.com/throng-relay/throng/internal/wire"
	"github.com/throng-relay/throng/internal/world"
)

// This is all that the engine knows of a cluster. An origin copies the cell's stream out, and merges
// its edges' events into the uplink. An edge is a relay whose cell is that copy.

// A Cluster is the other relays. Only AwaitLeave may wait.
type Cluster interface {
	// Publish takes a copy of the cell's stream as the origin has applied it.
	Publish(stream []byte)
	// CellLost says that the stream has ended, and that every Edge is void.
	CellLost()
	// CallZone queues a call to another zone's cell.
	CallZone(zone, name string, payload []byte) error
	// Destinations returns a zone's relays that take players, those with room first.
	Destinations(zone string) []portal.Destination
	// Peers returns the other relays of this zone that have room.
	Peers() []portal.Destination
	// AwaitLeave waits until a player's Leave has reached the origin, and says whether it has.
	AwaitLeave(ctx context.Context, player wire.PlayerID) bool
}

// ErrNoCell is returned for what needs a cell.
var ErrNoCell = errors.New("no cell is attached")

// An Edge is another relay's players, at the origin.
type Edge struct {
	e      *Engine
	uplink *uplink
	queue  queue
	spots  []wire.Spot // the loop's

	mu      sync.Mutex
	players map[wire.PlayerID]struct{} // nil once closed
}

// AddEdge returns a new Edge, and the ops that build the world as it is. Before any further Publish
// it calls begin, on the loop.
func (e *Engine) AddEdge(begin func(*Edge)) (snapshot []byte, err error) {
	err = ErrNoCell
	e.ask(func() {
		if e.cell == nil {
			return
		}
		edge := &Edge{e: e, uplink: e.cell.uplink, players: map[wire.PlayerID]struct{}{}}
		e.cellState.edges = append(e.cellState.edges, edge)
		snapshot, err = e.appendCellState(e.world.AppendSnapshot(nil)), nil
		begin(edge)
	})
	return snapshot, err
}

func (e *Engine) appendCellState(ops []byte) []byte {
	s := &e.cellState
	ops = wire.AppendOp(ops, &wire.Op{Kind: wire.OpSubscribe, Views: s.views, DensityMS: uint32(s.density.Milliseconds())})
	ops = wire.AppendOp(ops, &wire.Op{Kind: wire.OpFormat, Channel: s.format.channel, Concatenate: s.format.concatenate, Data: s.format.prefix})
	for setting, value := range s.tuned {
		ops = wire.AppendOp(ops, &wire.Op{Kind: wire.OpTune, Setting: wire.Setting(setting), Value: value})
	}
	if s.ticking {
		ops = wire.AppendOp(ops, &wire.Op{Kind: wire.OpEndTick, Tick: e.world.Tick()})
	}
	return ops
}

// Deliver passes whole events from the edge to the cell. After an error the edge must be closed.
func (edge *Edge) Deliver(events []byte) error {
	edge.mu.Lock()
	defer edge.mu.Unlock()
	defer edge.uplink.flush()
	var event wire.Event
	for len(events) > 0 && edge.players != nil {
		body, rest, err := wire.NextMessage(events)
		if body == nil {
			return cmp.Or(err, wire.ErrMalformed)
		}
		if err := wire.ParseEvent(body, &event); err != nil {
			return err
		}
		if err := edge.deliver(&event, events[:len(events)-len(rest)]); err != nil {
			return err
		}
		events = rest
	}
	return nil
}

func (edge *Edge) deliver(event *wire.Event, message []byte) error {
	e := edge.e
	if event.Kind == wire.EventDensity {
		spots := slices.Clone(event.Spots)
		e.mailbox.post(func() { edge.spots = spots })
		return nil
	}
	if _, present := edge.players[event.Player]; present == (event.Kind == wire.EventJoin) || event.Player == 0 {
		return nil // the edge's own warnings and governor are not the cell's business
	}
	if !edge.uplink.offer(&edge.queue, message, math.MaxInt, false) {
		return errors.New("the cell has left too many events unread")
	}
	switch event.Kind {
	case wire.EventJoin:
		edge.players[event.Player] = struct{}{}
	case wire.EventLeave:
		edge.remove(event.Player)
	}
	return nil
}

func (edge *Edge) remove(player wire.PlayerID) {
	delete(edge.players, player)
	edge.e.mailbox.post(func() { edge.e.forget(player) })
}

// Has says whether the cell has been told of a player's Join, and not of its Leave.
func (edge *Edge) Has(player wire.PlayerID) bool {
	edge.mu.Lock()
	defer edge.mu.Unlock()
	_, present := edge.players[player]
	return present
}

// Close tells the cell that each of the edge's players has left.
func (edge *Edge) Close(reason wire.Reason) {
	edge.mu.Lock()
	defer edge.mu.Unlock()
	for player := range edge.players {
		edge.uplink.tell(&edge.queue, &wire.Event{Kind: wire.EventLeave, Player: player, Reason: reason})
		edge.remove(player)
	}
	edge.players = nil
	e := edge.e
	e.mailbox.post(func() {
		e.cellState.edges = slices.DeleteFunc(e.cellState.edges, func(other *Edge) bool { return other == edge })
	})
}

// forget drops a player from the world, and from the edges' copies of it.
func (e *Engine) forget(player wire.PlayerID) {
	if len(e.cellState.edges) > 0 {
		e.cluster.Publish(e.world.AppendForget(nil, player))
	}
	e.world.Forget(player)
}

// denseSpots adds the edges' players to the origin's own.
func (e *Engine) denseSpots() []wire.Spot {
	spots, width := e.world.DenseSpots(), float64(e.world.Settings().Radius)
	square := func(s wire.Spot) [3]float64 {
		return [3]float64{float64(s.Room), math.Floor(float64(s.X) / width), math.Floor(float64(s.Y) / width)}
	}
	for _, edge := range e.cellState.edges {
		for _, spot := range edge.spots {
			at := slices.IndexFunc(spots, func(s wire.Spot) bool { return square(s) == square(spot) })
			if at < 0 {
				spots = append(spots, spot)
				continue
			}
			s := &spots[at]
			s.Players += spot.Players
			weight := float32(spot.Players) / float32(max(s.Players, 1))
			s.X, s.Y = s.X+(spot.X-s.X)*weight, s.Y+(spot.Y-s.Y)*weight
		}
	}
	slices.SortStableFunc(spots, func(a, b wire.Spot) int { return cmp.Compare(b.Players, a.Players) })
	return spots[:min(len(spots), wire.MaxSpots)]
}

// LendIDs sets aside, at the origin, player ids for an edge, and returns the first.
func (e *Engine) LendIDs(count int) (first wire.PlayerID) {
	e.ask(func() {
		r := &e.roster
		if r.lastID > math.MaxUint32-wire.PlayerID(count) {
			r.lastID = 0
		}
		first, r.lastID = r.lastID+1, r.lastID+wire.PlayerID(count)
	})
	return first
}

// UseIDs has an edge number its next players from a block that the origin has lent.
func (e *Engine) UseIDs(first wire.PlayerID, count int) {
	e.ask(func() {
		e.roster.lastID = first - 1
		e.roster.idsLeft.Store(int64(count))
	})
}

// IDsLeft returns how many ids an edge has left.
func (e *Engine) IDsLeft() int { return int(e.roster.idsLeft.Load()) }

// Follow makes a stream, which needs no handshake, an edge's cell. It returns when that has ended.
func (e *Engine) Follow(stream net.Conn) {
	defer stream.Close()
	cell := newCellLink(e, stream)
	if e.attached.CompareAndSwap(nil, cell) {
		e.mailbox.post(func() { e.attach(cell) })
		cell.run()
	}
}

// Abandon ends every player that the cell has been told of.
func (e *Engine) Abandon(reason wire.Reason) {
	e.ask(func() {
		for _, p := range slices.Clone(e.roster.players) {
			if p.viewer != nil {
				e.end(p, ending{reason: reason})
			}
		}
	})
}

// DeliverZoneCall passes another zone's call to the cell.
func (e *Engine) DeliverZoneCall(zone, name string, payload []byte) error {
	cell := e.attached.Load()
	if cell == nil {
		return ErrNoCell
	}
	defer cell.uplink.flush()
	message := wire.AppendEvent(nil, &wire.Event{Kind: wire.EventZoneCall, Zone: []byte(zone), Text: []byte(name), Payload: payload})
	if !cell.uplink.offer(&cell.uplink.reports, message, 16*wire.MaxMessage, false) {
		return errors.New("its cell is too far behind")
	}
	return nil
}

// Warn tells the cell that something which it asked for has failed.
func (e *Engine) Warn(err error) { e.ask(func() { e.warn(err) }) }

func (e *Engine) callZone(op *wire.Op) error {
	switch {
	case e.edge: // the origin makes the call
	case e.cluster == nil:
		return fmt.Errorf("a call to zone %q needs cluster.url", op.Zone)
	default:
		return e.cluster.CallZone(string(op.Zone), string(op.Text), op.Payload)
	}
	return nil
}

// tuneForCell remembers what the cell has tuned, for edges that come later.
func (e *Engine) tuneForCell(setting world.Setting, value float32) {
	if e.cellState.tuned == nil {
		e.cellState.tuned = map[world.Setting]float32{}
	}
	e.cellState.tuned[setting] = value
	e.tuneAll(setting, value)
}
