// Package recorder writes a relay's past to disk. The loop only copies bytes into blocks. A goroutine of its own packs and
// writes them, and if it falls behind or fails, the recording has a gap.
package recorder

import (
	"encoding/json"
	"errors"
	"strings"
	"time"

	"github.com/throng-relay/throng/internal/celllink"
	"github.com/throng-relay/throng/internal/config"
	"github.com/throng-relay/throng/internal/inspect"
	"github.com/throng-relay/throng/internal/recording"
	"github.com/throng-relay/throng/internal/replica"
	"github.com/throng-relay/throng/internal/roster"
	"github.com/throng-relay/throng/internal/session"
	"github.com/throng-relay/throng/internal/wire"
	"github.com/throng-relay/throng/internal/world"
)

const (
	// A block goes to the disk at this age or size.
	blockAge, blockSize = 250 * time.Millisecond, 1 << 20
	// retryAfter is the least length of a gap, since each new attempt costs a snapshot.
	retryAfter = 2 * time.Second
	// A segment ends early, though not within minSegment, when it holds maxSegment unpacked or its share of record.max_size.
	minSegment, maxSegment, segmentShare = time.Second, 256 << 20, 8
)

var errSlow = errors.New("more than record.buffer waits for the disk")

// A Recorder belongs to the loop.
type Recorder struct {
	cell   *replica.Replica
	roster *roster.Roster
	shared *session.Shared
	disk   *disk

	config     config.Config
	configured map[string]string
	cause      recording.Cause // of the next segment
	retryAt    time.Time
	inGap      bool
	latest     time.Time // the start of the latest segment, as in its name

	// Of the open segment.
	segment  *segment // nil if there is none
	began    time.Time
	size     int
	world    *world.World
	tapped   *celllink.Uplink
	settings recording.Settings
	players  map[wire.PlayerID]recording.Status
	block    []byte
	blockAt  time.Time
	views    []byte
	inputs   []byte
	scratch  []byte
}

// New returns a Recorder that starts at its first Step, if record.dir is set. A nil create makes real files.
func New(cfg config.Config, cell *replica.Replica, players *roster.Roster, shared *session.Shared, create Create) *Recorder {
	r := &Recorder{cell: cell, roster: players, shared: shared, disk: newDisk(shared.Monitor, create), cause: recording.CauseStart}
	players.Left = r.left
	r.Configure(cfg)
	return r
}

// Configure takes over the settings, between rounds.
func (r *Recorder) Configure(cfg config.Config) {
	if cfg.Record.Dir != r.config.Record.Dir {
		r.stop()
		r.shared.Monitor.Log.Info().Str("dir", cfg.Record.Dir).Bool("on", cfg.Record.Dir != "").Msg("recording switched")
	} else if cfg.Record != r.config.Record && r.segment != nil {
		r.end(time.Now(), recording.CauseNext)
	}
	r.config, r.configured = cfg, map[string]string{}
	for _, key := range config.Keys() {
		if key.Live && !strings.HasSuffix(key.Name, "_files") && key.Name != "record.dir" {
			r.configured[key.Name], _ = cfg.Get(key.Name) // it fails only for an unknown key
		}
	}
	r.settings.Configured = nil
	r.Step()
}

// Close ends the recording, and waits a short while for the disk.
func (r *Recorder) Close() {
	r.stop()
	r.disk.close()
}

func (r *Recorder) stop() {
	if r.segment != nil {
		r.end(time.Now(), recording.CauseStart)
	}
	r.cause, r.retryAt, r.inGap = recording.CauseStart, time.Time{}, false
	r.shared.Monitor.Record.On.Set(0)
}

// Views takes what a lane's turns have done to views.
func (r *Recorder) Views(turn *session.Turn) {
	r.takeResets()
	r.views, turn.ViewChanges = append(r.views, turn.ViewChanges...), turn.ViewChanges[:0]
}

func (r *Recorder) takeResets() {
	r.views, r.shared.ViewResets = append(r.views, r.shared.ViewResets...), r.shared.ViewResets[:0]
}

// Round follows each round that has been fanned out. Ticks may be nil.
func (r *Recorder) Round(ticks *celllink.Batch) {
	if r.segment == nil {
		return
	}
	now := time.Now()
	var stream []byte
	if ticks != nil {
		stream = ticks.Stream
	}
	r.notePlayers(now)
	r.noteSettings(now)
	r.noteInputs(now)
	r.add(recording.KindRound, now, stream)
	if r.takeResets(); len(r.views) > 0 {
		r.add(recording.KindViews, now, r.views)
		r.views = r.views[:0]
	}
}

// Step follows each step of the loop.
func (r *Recorder) Step() {
	if r.config.Record.Dir == "" {
		return
	}
	now := time.Now()
	if r.segment != nil {
		r.tend(now)
	}
	if r.segment == nil && !now.Before(r.retryAt) && (!r.inGap || r.disk.isIdle()) {
		r.begin(now)
	}
}

func (r *Recorder) tend(now time.Time) {
	s, age, limits := r.segment, now.Sub(r.began), &r.config.Record
	written := s.written.Load()
	if err := s.failure.Load(); err != nil {
		r.abandon(now, recording.CauseError, *err)
		return
	}
	if r.inGap && written > 0 {
		r.inGap = false
		r.shared.Monitor.Record.On.Set(1)
		r.shared.Monitor.Log.Info().Msg("recording goes on after a gap")
	}
	large := r.size > maxSegment || written > int64(limits.MaxSize/segmentShare)
	switch {
	case r.world != r.cell.World:
		r.end(now, recording.CauseCell)
	case (age >= limits.Segment || large && age >= minSegment) && written > 0:
		r.end(now, recording.CauseNext)
	case now.Sub(r.blockAt) >= blockAge || len(r.block) >= min(blockSize, limits.Buffer/4):
		r.notePlayers(now)
		r.noteSettings(now)
		r.noteInputs(now)
		r.add(recording.KindMark, now, nil)
		r.send(now, false)
	default:
		r.noteSettings(now)
	}
}

func (r *Recorder) begin(now time.Time) {
	cfg, w := &r.config, r.cell.World
	r.latest = r.latest.Add(1)
	if wall := now.Round(0); wall.After(r.latest) { // names must sort even if the clock is set back
		r.latest = wall
	}
	header, _ := json.Marshal(recording.Header{ // it has only strings and booleans
		Cause: r.cause, Zone: cfg.Cluster.Zone, Edge: cfg.Cluster.URL != "" && cfg.Cluster.Role == config.RoleEdge,
		Plain: cfg.Players.Protocol == config.ProtocolPlain, Spatial: cfg.AOI.Enabled,
	})
	r.segment = &segment{Segment: recording.NewSegment(cfg.Record.Dir, r.latest), limits: cfg.Record, header: header, snapshot: r.cell.BeginSnapshot()}
	r.began, r.size, r.world, r.settings, r.players = now, 0, w, recording.Settings{}, map[wire.PlayerID]recording.Status{}
	r.shared.RecordViews = true
	r.noteSettings(now)
	r.notePlayers(now)
	var viewers, views []byte
	for _, p := range r.roster.Players() {
		if v := p.Session.Viewer(); v != nil {
			viewers, views = v.AppendViewer(viewers, v.ID), w.AppendView(views, v)
		}
	}
	r.add(recording.KindViewers, now, viewers)
	r.add(recording.KindViews, now, views)
	r.noteInputs(now)
	if r.send(now, false) && !r.inGap {
		r.shared.Monitor.Record.On.Set(1)
	}
}

// end closes the segment. Next is the cause of the one that follows.
func (r *Recorder) end(now time.Time, next recording.Cause) {
	continues := byte(1)
	if next == recording.CauseStart {
		continues = 0
	}
	r.takeInputs(now)
	r.add(recording.KindEnd, now, []byte{continues})
	if r.send(now, true) {
		r.cause = next
		r.release()
	}
}

// send hands the block to the disk, or else begins a gap.
func (r *Recorder) send(now time.Time, last bool) bool {
	size := len(r.block)
	if r.segment.lostInputs || !r.disk.offer(job{r.segment, r.block, last}, r.config.Record.Buffer) {
		r.abandon(now, recording.CauseSlow, errSlow)
		return false
	}
	r.block, r.blockAt, r.size = r.disk.spareBlock(), now, r.size+size
	return true
}

func (r *Recorder) abandon(now time.Time, cause recording.Cause, err error) {
	if monitor := r.shared.Monitor; !r.inGap {
		monitor.Record.Gaps.Inc()
		monitor.Record.On.Set(0)
		monitor.Log.Error().Err(err).Str("dir", r.config.Record.Dir).Msg("the recording has a gap, until the disk takes it again")
	}
	r.inGap, r.cause, r.retryAt, r.block = true, cause, now.Add(retryAfter), nil
	r.release()
}

func (r *Recorder) release() {
	if r.tapped != nil {
		r.tapped.Tap(0)
	}
	r.segment, r.world, r.tapped, r.players, r.views = nil, nil, nil, nil, nil
	r.shared.RecordViews, r.shared.ViewResets = false, nil
}

func (r *Recorder) add(kind recording.Kind, now time.Time, body []byte) {
	r.block = recording.AppendRecord(r.block, kind, now.Sub(r.began), body)
}

func (r *Recorder) noteSettings(now time.Time) {
	s, restraint, had := r.cell.World.Settings(), r.cell.World.Restraint(), &r.settings
	inForce := recording.InForce{
		CellAttached: r.cell.Link != nil, Radius: s.Radius, Sendrate: s.Sendrate, MaxVisible: s.MaxVisible, Budget: s.Budget,
		GovernorLevel: r.cell.GovernorLevel(), GovernorFarRate: restraint.FarRate, GovernorMaxVisible: restraint.MaxVisible, GovernorRadius: restraint.Radius,
		GovernorSendrate: restraint.Sendrate,
	}
	if had.Configured != nil && had.InForce == inForce {
		return
	}
	r.settings = recording.Settings{InForce: inForce, Configured: r.configured}
	body, _ := json.Marshal(&r.settings) // its numbers are finite
	r.add(recording.KindSettings, now, body)
}

func (r *Recorder) notePlayers(now time.Time) {
	for _, p := range r.roster.Players() {
		r.notePlayer(p, now)
	}
}

func (r *Recorder) notePlayer(p *roster.Player, now time.Time) {
	player := recording.Player{ID: p.ID(), Status: statusOf(p)}
	if had, known := r.players[player.ID]; player.ID == 0 || known && had == player.Status {
		return
	}
	if r.config.Record.Names {
		player.Name = inspect.Name(p)
	}
	r.players[player.ID], r.scratch = player.Status, player.Append(r.scratch[:0])
	r.add(recording.KindPlayer, now, r.scratch)
}

func statusOf(p *roster.Player) (status recording.Status) {
	set := func(bit recording.Status, on bool) {
		if on {
			status |= bit
		}
	}
	set(recording.Away, p.Session.Away())
	set(recording.Accepted, p.Playing())
	if v := p.Session.Viewer(); v != nil {
		status |= recording.Introduced
		set(recording.Ready, v.Ready())
		set(recording.CatchingUp, v.CatchingUp())
	}
	return status
}

func (r *Recorder) left(p *roster.Player, reason wire.Reason) {
	if r.segment == nil || p.ID() == 0 {
		return
	}
	now := time.Now()
	r.notePlayer(p, now)
	r.takeInputs(now)
	delete(r.players, p.ID())
	r.scratch = recording.AppendLeave(r.scratch[:0], p.ID(), reason)
	r.add(recording.KindLeave, now, r.scratch)
}

func (r *Recorder) noteInputs(now time.Time) {
	if link := r.cell.Link; r.config.Record.Inputs && r.tapped == nil && link != nil {
		r.tapped = link.Uplink
		r.tapped.Tap(r.config.Record.Buffer)
	}
	r.takeInputs(now)
}

func (r *Recorder) takeInputs(now time.Time) {
	if r.tapped == nil {
		return
	}
	r.inputs, r.segment.lostInputs = r.tapped.TakeTapped(r.inputs)
	if len(r.inputs) > 0 {
		r.add(recording.KindInputs, now, r.inputs)
	}
}
