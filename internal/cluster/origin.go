package cluster

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"github.com/throng-relay/throng/internal/celllink"
	"github.com/throng-relay/throng/internal/logging"
	"github.com/throng-relay/throng/internal/wire"
)

const (
	// idBlock is how many player ids an edge is lent at a time.
	idBlock = 16384
	// idBlockGap is the least time between two blocks for one edge.
	idBlockGap = time.Second
	// maxEdges bounds the sessions that an origin keeps, and maxEdgeName the name of each.
	maxEdges, maxEdgeName = 1024, 512
	// partingTime is how long an origin that stops, or has lost its cell, waits for its last ticks to go out.
	partingTime = 2 * time.Second
)

// A session is one edge's following of one cell. It is named by the edge's feed.
type (
	attachRequest struct {
		Session  uint64 `json:"session"`
		Name     string `json:"name"`
		Protocol string `json:"protocol"`
		Version  int    `json:"version"`
	}
	attachReply struct {
		Feed     uint64        `json:"feed"` // the ticks that follow the snapshot
		Offset   uint64        `json:"offset"`
		Snapshot int           `json:"snapshot"` // its size
		FirstID  wire.PlayerID `json:"first_id"`
	}
	snapshotRequest struct {
		Session uint64 `json:"session"`
		From    int    `json:"from"`
	}
	statusRequest struct {
		Session uint64        `json:"session"`
		Player  wire.PlayerID `json:"player,omitempty"`
		NeedIDs bool          `json:"need_ids,omitempty"`
		Ended   bool          `json:"ended,omitempty"`
		Reason  wire.Reason   `json:"reason,omitempty"`
	}
	statusReply struct {
		Known     bool          `json:"known"`
		HasPlayer bool          `json:"has_player,omitempty"`
		Offset    uint64        `json:"offset"` // of the edge's events that the cell has been given
		FirstID   wire.PlayerID `json:"first_id,omitempty"`
		CellLost  bool          `json:"cell_lost,omitempty"`
		End       uint64        `json:"end,omitempty"` // of the lost cell's ticks
	}
)

// An origin publishes its cell's stream, and takes in its edges' events.
type origin struct {
	node    *Node
	log     zerolog.Logger // for what edges can cause
	changed chan struct{}  // a cell was lost, or an edge came
	claim   claim

	snapshots snapshotLimit // attach only

	mu       sync.Mutex // never held across a call that waits
	ticks    *feed
	sessions map[uint64]*session
	parting  map[uint64]uint64 // sessions of the last cell that had any, and where its ticks end
}

func newOrigin(n *Node) *origin {
	return &origin{node: n, log: logging.Limited(n.log), changed: make(chan struct{}, 1), ticks: newFeed(), sessions: map[uint64]*session{}}
}

func (o *origin) answerEdges() error {
	n := o.node
	return errors.Join(handle(n, "attach", o.attach), handle(n, "snapshot", o.snapshot), handle(n, "status", o.status))
}

func (o *origin) state() (ticks *feed, edges int) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.ticks, len(o.sessions)
}

func (o *origin) publish(stream []byte) {
	if ticks, _ := o.state(); len(stream) > 0 {
		ticks.write(stream)
	}
}

func (o *origin) cellLost() {
	o.mu.Lock()
	defer o.mu.Unlock()
	if len(o.sessions) > 0 {
		o.parting = map[uint64]uint64{}
	}
	for id := range o.sessions {
		o.parting[id] = o.ticks.end()
	}
	o.ticks, o.sessions = newFeed(), map[uint64]*session{}
}

// close lets the edges take the last ticks, and keep their players for the next origin.
func (o *origin) close() {
	o.cellLost()
	for deadline := time.Now().Add(partingTime); time.Now().Before(deadline); time.Sleep(beat / 10) {
		o.mu.Lock()
		left := len(o.parting)
		o.mu.Unlock()
		if left == 0 {
			return
		}
	}
}

// run keeps the streams going for as long as the cell has edges.
func (o *origin) run() {
	n := o.node
	for o.rest() {
		ticks, edges := o.state()
		if edges == 0 {
			continue
		}
		ctx, cancel := context.WithCancel(n.ctx)
		var streams sync.WaitGroup
		streams.Go(func() { n.send(ctx, ticks, n.ticks()) })
		streams.Go(func() { n.consume(ctx, n.events(), o.take) })
		for current := ticks; current == ticks && edges > 0 && o.rest(); current, edges = o.state() {
			o.dropSilent()
		}
		for deadline := time.Now().Add(partingTime); ticks.unconfirmed() > 0 && time.Now().Before(deadline) && pause(ctx, beat/10); {
			continue // a cell's last ticks may hold its last words
		}
		cancel()
		streams.Wait()
	}
}

func (o *origin) rest() bool {
	select {
	case <-o.changed:
	case <-time.After(beat):
	case <-o.node.ctx.Done():
	}
	return o.node.ctx.Err() == nil
}

// admit says why an edge may not attach now.
func (o *origin) admit(request attachRequest) error {
	protocol := o.node.config.Players.Protocol
	since, _ := o.claim.state()
	_, edges := o.state()
	switch {
	case request.Version != wire.Version || request.Protocol != protocol:
		return fmt.Errorf("the origin speaks version %d with players.protocol = %q, and so must its edges", wire.Version, protocol)
	case len(request.Name) > maxEdgeName:
		return fmt.Errorf("an edge's name may have %d bytes", maxEdgeName)
	case since == 0:
		return errors.New("the origin does not hold its zone")
	case edges >= maxEdges || o.find(request.Session) != nil:
		return fmt.Errorf("the origin has this edge already, or has %d", maxEdges)
	case !o.snapshots.allows(request.Name, o.snapshotBytes(), time.Now()):
		return errBusy
	}
	return nil
}

func (o *origin) snapshotBytes() (sum int) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, s := range o.sessions {
		sum += int(s.snapshotBytes.Load())
	}
	return sum
}

func (o *origin) attach(request attachRequest) (reply attachReply, err error) {
	if err := o.admit(request); err != nil {
		return reply, err
	}
	n, began := o.node, time.Now()
	s := &session{name: request.Name, heardAt: began, lentAt: began}
	snapshot, err := n.engine.AddEdge(func(edge *celllink.Edge) {
		o.mu.Lock()
		defer o.mu.Unlock()
		s.edge, o.sessions[request.Session], reply.Feed = edge, s, o.ticks.id
		reply.Offset = o.ticks.end()
	})
	if err != nil {
		return reply, err
	}
	o.snapshots.charge(s.name, began, time.Now())
	s.keepSnapshot(snapshot)
	select {
	case o.changed <- struct{}{}:
	default:
	}
	reply.Snapshot, reply.FirstID = len(snapshot), n.engine.LendIDs(idBlock)
	o.log.Info().Str("edge", s.name).Int("snapshot_bytes", len(snapshot)).Msg("edge attached")
	return reply, nil
}

func (o *origin) find(id uint64) *session {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.sessions[id]
}

func (o *origin) snapshot(request snapshotRequest) ([]byte, error) {
	s := o.find(request.Session)
	if s == nil {
		return nil, errors.New("the origin does not know this edge")
	}
	return s.snapshotPiece(request.From, o.node.pieceSize())
}

func (o *origin) status(request statusRequest) (statusReply, error) {
	if request.Ended {
		o.drop(request.Session, request.Reason, errors.New("it has left"))
	}
	o.mu.Lock()
	s := o.sessions[request.Session]
	reply := statusReply{Known: s != nil}
	reply.End, reply.CellLost = o.parting[request.Session]
	o.mu.Unlock()
	if s == nil {
		return reply, nil
	}
	s.mu.Lock()
	reply.Offset, reply.HasPlayer = s.offset, s.edge.Has(request.Player)
	s.mu.Unlock()
	if request.NeedIDs && s.mayBorrowIDs(time.Now()) {
		reply.FirstID = o.node.engine.LendIDs(idBlock)
	}
	return reply, nil
}

func (o *origin) take(c chunk) {
	if s := o.find(c.feed); s != nil {
		if err := s.take(c); err != nil {
			o.drop(c.feed, wire.ReasonStreamGap, err)
		}
	}
}

func (o *origin) dropSilent() {
	o.mu.Lock()
	var silent []uint64
	for id, s := range o.sessions {
		if s.mu.TryLock() { // if it is busy, it is not silent
			if time.Since(s.heardAt) > o.node.patience() {
				silent = append(silent, id)
			}
			s.mu.Unlock()
		}
	}
	o.mu.Unlock()
	for _, id := range silent {
		o.drop(id, wire.ReasonRelayLost, errors.New("it has been silent for players.timeout"))
	}
}

func (o *origin) dropAll(why error) {
	o.mu.Lock()
	ids := slices.Collect(maps.Keys(o.sessions))
	o.mu.Unlock()
	for _, id := range ids {
		o.drop(id, wire.ReasonRelayLost, why)
	}
}

func (o *origin) drop(id uint64, reason wire.Reason, why error) {
	o.mu.Lock()
	s := o.sessions[id]
	delete(o.sessions, id)
	delete(o.parting, id)
	o.mu.Unlock()
	if s != nil {
		s.edge.Close(reason)
		o.log.Warn().Str("edge", s.name).Err(why).Msg("edge lost")
	}
}
