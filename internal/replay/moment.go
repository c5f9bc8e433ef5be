package replay

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/throng-relay/throng/internal/celllink"
	"github.com/throng-relay/throng/internal/config"
	"github.com/throng-relay/throng/internal/inspect"
	"github.com/throng-relay/throng/internal/recording"
	"github.com/throng-relay/throng/internal/replica"
	"github.com/throng-relay/throng/internal/telemetry"
	"github.com/throng-relay/throng/internal/wire"
	"github.com/throng-relay/throng/internal/world"
)

// A Moment is the relay as it was at one time. It changes as its Reader moves.
type Moment struct {
	At       time.Time
	Header   recording.Header
	Settings recording.Settings
	// Cell is for reading only. Package inspect describes its objects and rooms.
	Cell *replica.Replica

	monitor *telemetry.Monitor
	players map[wire.PlayerID]*player
	batch   celllink.Batch
}

type player struct {
	recording.Player
	viewer *world.Viewer // nil until the cell knows of it
	view   map[wire.ObjectID]struct{}
}

// noSessions ignores the ops about sessions, which a recording leaves out.
type noSessions struct{}

func (noSessions) Apply(*wire.Op) {}

func (m *Moment) apply(r recording.Record) error {
	if (r.Kind == recording.KindHeader) != (m.Cell == nil) {
		return errors.New("its header is missing or repeated")
	}
	switch r.Kind {
	case recording.KindHeader:
		return m.begin(r.Body)
	case recording.KindSettings:
		m.Settings = recording.Settings{}
		return json.Unmarshal(r.Body, &m.Settings)
	case recording.KindSnapshot, recording.KindRound:
		return m.round(r)
	case recording.KindViewers:
		return m.placeViewers(r.Body)
	case recording.KindViews:
		return m.changeViews(r.Body)
	case recording.KindPlayer:
		return m.notePlayer(r.Body)
	case recording.KindLeave:
		id, _, err := recording.ParseLeave(r.Body)
		m.Cell.Forget(id)
		delete(m.players, id)
		return err
	}
	return nil
}

func (m *Moment) begin(header []byte) error {
	if err := json.Unmarshal(header, &m.Header); err != nil {
		return err
	}
	cfg := config.Default()
	cfg.AOI.Enabled = m.Header.Spatial
	if m.Header.Plain {
		cfg.Players.Protocol = config.ProtocolPlain
	}
	m.Cell, m.players = replica.New(cfg, nil, m.monitor), map[wire.PlayerID]*player{}
	return nil
}

func (m *Moment) notePlayer(body []byte) error {
	recorded, err := recording.ParsePlayer(body)
	if err != nil {
		return err
	}
	p := m.players[recorded.ID]
	if p == nil {
		p = &player{view: map[wire.ObjectID]struct{}{}}
		m.players[recorded.ID] = p
	}
	p.Player = recorded
	if p.viewer == nil && p.Status&recording.Introduced != 0 {
		p.viewer = m.Cell.World.Add(p.ID)
	}
	if p.Status&recording.Ready == 0 {
		clear(p.view)
	}
	return nil
}

func (m *Moment) round(r recording.Record) error {
	w, b := m.Cell.World, &m.batch
	b.Stream, b.Ticks, b.At = r.Body, b.Ticks[:0], m.At
	var op wire.Op
	err := eachMessage(r.Body, func(body []byte, end int) error {
		if wire.OpKind(body[0]) != wire.OpEndTick {
			return nil
		}
		err := wire.ParseOp(body, &op)
		b.Ticks = append(b.Ticks, celllink.TickEnd{Tick: op.Tick, End: end})
		return err
	})
	w.Begin(r.Since, m.Cell.Clock.Interval())
	if err == nil && len(b.Ticks) > 0 {
		err = m.Cell.Apply(b, noSessions{}, func() {})
	}
	if r.Kind == recording.KindRound {
		m.follow()
	} else {
		m.Cell.Clock = celllink.Clock{} // a snapshot is not taken at the time of its tick
	}
	m.finish()
	return err
}

func (m *Moment) finish() {
	w := m.Cell.World
	w.Seal()
	w.Finish()
	w.Reclaim(w.Round())
}

// follow gives the viewers the limits and foci of the round.
func (m *Moment) follow() {
	w, s := m.Cell.World, &m.Settings
	settings := world.Settings{}.With(world.Radius, s.Radius).With(world.Sendrate, s.Sendrate)
	settings.MaxVisible, settings.Budget = s.MaxVisible, s.Budget
	w.Configure(settings)
	w.Restrain(world.Restraint{MaxVisible: s.GovernorMaxVisible, Radius: max(s.GovernorRadius, 0), Sendrate: max(s.GovernorSendrate, 0)})
	for _, p := range m.players {
		if p.viewer != nil {
			w.FollowRecorded(p.viewer)
		}
	}
}

func (m *Moment) placeViewers(ops []byte) error {
	var op wire.Op
	err := eachMessage(ops, func(body []byte, _ int) error {
		if err := wire.ParseOp(body, &op); err != nil {
			return err
		}
		return m.Cell.World.Apply(&op)
	})
	m.follow()
	return err
}

func (m *Moment) changeViews(list []byte) error {
	var p *player
	for len(list) > 0 {
		change, id, rest, err := wire.NextViewChange(list)
		if err != nil {
			return err
		}
		list = rest
		if change == wire.ViewOf || change == wire.ViewAnew {
			p = m.players[wire.PlayerID(id)]
		}
		switch {
		case p == nil:
		case change == wire.ViewAnew:
			clear(p.view)
		case change == wire.ViewEnter:
			p.view[wire.ObjectID(id)] = struct{}{}
		case change == wire.ViewExit:
			delete(p.view, wire.ObjectID(id))
		}
	}
	return nil
}

// eachMessage visits the bodies of a stream, each with the offset at which it ends.
func eachMessage(stream []byte, visit func(body []byte, end int) error) error {
	for rest := stream; len(rest) > 0; {
		body, after, err := wire.NextMessage(rest)
		if err == nil && body == nil {
			err = fmt.Errorf("%w: it is cut off", wire.ErrMalformed)
		}
		if err == nil {
			err = visit(body, len(stream)-len(after))
		}
		if err != nil {
			return err
		}
		rest = after
	}
	return nil
}

// Snapshot returns the ops with which a cell would build this moment's world.
func (m *Moment) Snapshot() []byte {
	snapshot := m.Cell.BeginSnapshot()
	for !snapshot.Captured() {
		m.finish()
	}
	ops, _ := snapshot.Plain(nil) // it is captured
	return recording.AppendKept(nil, ops)
}

// Players describes those that had a seat, by id. A recording has nothing of their connections.
func (m *Moment) Players() []inspect.PlayerInfo {
	players := make([]inspect.PlayerInfo, 0, len(m.players))
	for _, id := range slices.Sorted(maps.Keys(m.players)) {
		players = append(players, m.players[id].describe())
	}
	return players
}

func (p *player) describe() inspect.PlayerInfo {
	info := inspect.PlayerInfo{ID: uint32(p.ID), Name: p.Name, Phase: "waiting"}
	switch {
	case p.Status&recording.Away != 0:
		info.Phase = "away"
	case p.Status&recording.Accepted != 0:
		info.Phase = "playing"
	case p.Status&recording.Introduced != 0:
		info.Phase = "joining"
	}
	if p.viewer != nil {
		info.Locate(p.viewer)
		info.Visible = len(p.view)
	}
	return info
}

// View lists, in order, the objects that a player had in view.
func (m *Moment) View(id uint32) (view []uint32) {
	if p := m.players[wire.PlayerID(id)]; p != nil {
		for object := range p.view {
			view = append(view, uint32(object))
		}
	}
	slices.Sort(view)
	return view
}

// Why gives the answer that the relay would have given. It fails if the player or the object was not there.
func (m *Moment) Why(id, object uint32) (why inspect.Explanation, err error) {
	p := m.players[wire.PlayerID(id)]
	switch {
	case p == nil:
		return why, fmt.Errorf("player %d was not on this relay at %s; a player of another relay of the zone is in that relay's recording", id, Stamp(m.At))
	case p.viewer == nil:
		return inspect.Explanation{Rule: "not_ready", Text: "the player is waiting for a cell"}, nil
	case p.Status&recording.Away != 0:
		return inspect.Explanation{Rule: "not_ready", Text: "the player is away"}, nil
	}
	why.Visible, why.Rule, why.Text, err = m.Cell.World.WhyRecorded(p.viewer, wire.ObjectID(object), p.view, p.Status&recording.CatchingUp != 0)
	if err == nil && p.Status&recording.Ready == 0 {
		why = inspect.Explanation{Rule: "not_ready", Text: "the player has not said that it is ready"}
	}
	return why, err
}

// Unknown says what a recording cannot tell about an answer of Why.
func Unknown(why inspect.Explanation) string {
	if why.Visible {
		return "The relay had the object in this view. What the network lost or delayed, and what the game drew, are not recorded."
	}
	return "The relay had the object out of this view. The player may still have shown it, if the network delayed that news."
}
