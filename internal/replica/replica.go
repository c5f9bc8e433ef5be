// Package replica is the relay's copy of the attached cell: its world, and all else that its ops have said. It belongs
// to the loop.
package replica

import (
	"time"

	"github.com/throng-relay/throng/internal/celllink"
	"github.com/throng-relay/throng/internal/config"
	"github.com/throng-relay/throng/internal/frames"
	"github.com/throng-relay/throng/internal/telemetry"
	"github.com/throng-relay/throng/internal/wire"
	"github.com/throng-relay/throng/internal/world"
)

// A Cluster is the other relays. None of its methods may wait.
type Cluster interface {
	// Publish takes a copy of the cell's stream as the origin has applied it.
	Publish(stream []byte)
	// CellLost says that the stream has ended, and that every edge is void.
	CellLost()
	// CallZone queues a call to another zone's cell.
	CallZone(zone, name string, payload []byte) error
	// OriginRTT returns an edge's round trip to its origin.
	OriginRTT() time.Duration
}

// A Replica outlives its cells, and is empty between them.
type Replica struct {
	frames.Source
	cellState

	// WantsRound is set by a change that players must hear of even if no tick comes.
	WantsRound bool

	plain, spatial, edge bool
	cluster              Cluster // nil for a relay that stands alone
	monitor              *telemetry.Monitor

	configured world.Settings
	restraint  world.Restraint
	level      int // of the governor
}

// cellState lasts for as long as one cell is attached.
type cellState struct {
	Link  *celllink.Link // nil with no cell
	Clock celllink.Clock
	Views bool // the cell has asked for Enter and Exit

	ticking   bool
	beacon    bool // the round must wake every player
	density   time.Duration
	densityAt time.Time
	tuned     map[world.Setting]float32
	edges     []*celllink.Edge
	published []byte
	detached  chan struct{} // closed when the cell is lost
	slots     slotClock
	allowAway wire.Op // the latest for all
	op        wire.Op // being applied
}

// New returns a replica that has no cell.
func New(cfg config.Config, cluster Cluster, monitor *telemetry.Monitor) *Replica {
	r := &Replica{
		plain: cfg.Players.Protocol == config.ProtocolPlain, spatial: cfg.AOI.Enabled, edge: cluster != nil && cfg.Cluster.Role == config.RoleEdge,
		cluster: cluster, monitor: monitor, configured: settingsOf(cfg),
	}
	r.Deltas = cfg.Sync.Deltas
	r.reset()
	return r
}

func (r *Replica) reset() {
	r.Source = frames.Source{World: world.New(r.configured, r.spatial), States: frames.NewStates(), Deltas: r.Deltas}
	r.cellState = cellState{tuned: map[world.Setting]float32{}, detached: make(chan struct{})}
	r.World.Restrain(r.restraint)
	if r.plain { // the first release's drop-in ends a tick only when it has output
		r.monitor.TicksWhenQuiet.Set(0)
	} else {
		r.monitor.TicksWhenQuiet.Set(1)
	}
}

// Attach starts on a cell.
func (r *Replica) Attach(link *celllink.Link) {
	r.Link = link
	if r.level > 0 {
		r.reportGovernor()
	}
}

// Detach forgets the cell and its world.
func (r *Replica) Detach() {
	close(r.detached)
	r.reset()
	if r.cluster != nil {
		r.cluster.CellLost()
	}
}

// report tells the cell of something that is about no player, if there is room.
func (r *Replica) report(event *wire.Event) {
	if r.Link != nil && !r.Link.Uplink.Report(event) {
		r.monitor.Dropped(telemetry.DropReport, 1)
	}
}

// Warn tells the cell of an op that had no effect, unless err is nil.
func (r *Replica) Warn(err error) {
	if err != nil {
		r.monitor.Dropped(telemetry.DropCellMessage, 1)
		r.monitor.Log.Warnings.Warn().Err(err).Msg("a message from the cell was ignored")
		r.report(&wire.Event{Kind: wire.EventWarning, Text: []byte(err.Error())})
	}
}

// ReportDensity tells the cell of the crowds, if it has asked and that is due.
func (r *Replica) ReportDensity(now time.Time) {
	if r.density > 0 && !now.Before(r.densityAt) {
		r.densityAt = now.Add(r.density)
		r.report(&wire.Event{Kind: wire.EventDensity, Spots: r.denseSpots()})
	}
}

// Limits implements governor.Target.
func (r *Replica) Limits() world.Limits { return r.World.Limits() }

// Restrain implements governor.Target.
func (r *Replica) Restrain(level int, restraint world.Restraint, load float64) {
	r.level, r.restraint, r.WantsRound = level, restraint, true
	r.World.Restrain(restraint)
	limits := r.Limits()
	r.monitor.Log.Info().Int("step", level).Float64("load", load).Float32("far_rate", restraint.Far()).
		Int("max_visible", limits.MaxVisible).Float32("radius", limits.Radius).Float32("sendrate", limits.Sendrate).
		Msg("governor changed its restraint")
	r.reportGovernor()
}

func (r *Replica) reportGovernor() {
	limits := r.Limits()
	r.report(&wire.Event{
		Kind: wire.EventGovernor, Level: uint32(r.level), FarRate: r.restraint.Far(), MaxVisible: uint32(limits.MaxVisible), Radius: limits.Radius,
	})
}
