package replica

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/throng-relay/throng/internal/celllink"
	"github.com/throng-relay/throng/internal/wire"
	"github.com/throng-relay/throng/internal/world"
)

// An origin copies the cell's stream out to its edges. An edge is a relay whose cell is that copy.

// maxSnapshots is how many may be captured at once, since each change to an object is copied for each.
const maxSnapshots = 2

// keptPublished is the room for wrapping ops that is kept after a large tick.
const keptPublished = 1 << 20

// ErrSnapshotsBusy refuses an edge while others' snapshots are being captured.
var ErrSnapshotsBusy = errors.New("the origin is busy with other edges' snapshots")

// A Snapshot is the replica as it was when an edge was added.
type Snapshot struct {
	layouts   []byte
	world     *world.Snapshot
	cellState []byte
	detached  <-chan struct{}
}

// AddEdge has the stream published from now on, and begins a snapshot for it to follow.
func (r *Replica) AddEdge(edge *celllink.Edge) (*Snapshot, error) {
	if r.World.Snapshots() >= maxSnapshots {
		return nil, ErrSnapshotsBusy
	}
	r.edges = append(r.edges, edge)
	return r.BeginSnapshot(), nil
}

// Ops waits, off the loop, for the ops that build the replica. It gives up when the cell is lost or stop is closed.
func (s *Snapshot) Ops(stop <-chan struct{}) ([]byte, error) {
	select {
	case <-s.world.Done():
		ops := s.world.Ops()
		all := make([]byte, 0, 2*len(s.layouts)+len(ops)+2*len(s.cellState))
		return wire.AppendForEdges(wire.AppendForEdges(wire.AppendForEdges(all, s.layouts), ops), s.cellState), nil
	case <-s.detached:
	case <-stop:
	}
	return nil, celllink.ErrNoCell
}

func (r *Replica) appendCellState(ops []byte) []byte {
	ops = wire.AppendOp(ops, &wire.Op{Kind: wire.OpSubscribe, Views: r.Views, DensityMS: uint32(r.density.Milliseconds())})
	ops = wire.AppendOp(ops, &wire.Op{Kind: wire.OpFormat, Channel: r.Format.Channel, Concatenate: r.Format.Concatenate, Data: r.Format.Prefix})
	ops = r.appendAway(ops)
	for setting, value := range r.tuned {
		ops = wire.AppendOp(ops, &wire.Op{Kind: wire.OpTune, Setting: wire.Setting(setting), Value: value})
	}
	if r.ticking {
		ops = wire.AppendOp(ops, &wire.Op{Kind: wire.OpEndTick, Tick: r.World.Tick()})
	}
	return ops
}

// DropClosedEdges stops publishing once no edge is left.
func (r *Replica) DropClosedEdges() { r.edges = slices.DeleteFunc(r.edges, (*celllink.Edge).Closed) }

// Finish ends a round, and has the edges' copies of the world follow what that has cleared.
func (r *Replica) Finish() {
	r.World.Finish()
	r.publish(r.World.Unhides())
}

func (r *Replica) publish(ops []byte) {
	if len(ops) > 0 && len(r.edges) > 0 {
		r.published = wire.AppendForEdges(r.published[:0], ops)
		r.cluster.Publish(r.published)
		if cap(r.published) > 4*len(ops)+keptPublished {
			r.published = nil
		}
	}
}

// SendToEdges adds an op of the origin's own to the next tick that its edges get.
func (r *Replica) SendToEdges(op *wire.Op) { r.publish(wire.AppendOp(nil, op)) }

// Forget drops a player from the world, and in time from the edges' copies of it.
func (r *Replica) Forget(player wire.PlayerID) { r.World.Forget(player) }

// denseSpots adds the edges' players to the origin's own.
func (r *Replica) denseSpots() []wire.Spot {
	spots, width := r.World.DenseSpots(), float64(r.World.Settings().Radius)
	square := func(s wire.Spot) [3]float64 {
		return [3]float64{float64(s.Room), math.Floor(float64(s.X) / width), math.Floor(float64(s.Y) / width)}
	}
	for _, edge := range r.edges {
		for _, spot := range edge.Spots() {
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
