// Package past shows a recording through the admin port, as if it were a relay that can be paused and wound.
package past

import (
	"cmp"
	"errors"
	"net/netip"
	"slices"
	"sync"
	"time"

	"github.com/throng-relay/throng/internal/config"
	"github.com/throng-relay/throng/internal/inspect"
	"github.com/throng-relay/throng/internal/metrics"
	"github.com/throng-relay/throng/internal/replay"
)

var errUnreadable = errors.New("this part of the recording can no longer be read")

// A Relay is an admin.Engine, Settings and Timeline. Any goroutine may call its methods. All who look share one position.
type Relay struct {
	Metrics *metrics.Set

	base config.Config
	end  time.Time

	mu      sync.Mutex
	reader  *replay.Reader
	speed   float64
	movedAt time.Time
	note    string
}

// New starts, paused, at a time, or with zero at the first that can be read. The settings of base that a recording lacks stay.
func New(reader *replay.Reader, at time.Time, base config.Config) (*Relay, error) {
	r := &Relay{Metrics: metrics.New(), base: base, end: reader.End(), reader: reader}
	if !at.IsZero() {
		return r, reader.Seek(at)
	}
	if !r.skip() {
		return nil, errors.New("no segment of the recording can be read; " + r.note)
	}
	return r, nil
}

// look does nothing if the files of the moment have gone.
func (r *Relay) look(at func(*replay.Moment)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.reader.Cell != nil {
		at(&r.reader.Moment)
	}
}

func (r *Relay) Ready() bool                    { return r.Status().CellAttached }
func (r *Relay) DetachCell() bool               { return false }
func (r *Relay) Kick(uint32, string) bool       { return false }
func (r *Relay) WelcomeAddrs() []netip.AddrPort { return nil }
func (r *Relay) Set(map[string]string) error {
	return errors.New("the past cannot be changed; to try a setting, play the recording to a relay with --relay")
}

func (r *Relay) Config() config.Config {
	c := r.base
	r.look(func(m *replay.Moment) {
		for key, value := range m.Settings.Configured {
			if next, err := c.With(key, value); err == nil { // a later release has more settings
				c = next
			}
		}
		c.Cluster.Zone, c.AOI.Enabled = m.Header.Zone, m.Header.Spatial
		if m.Header.Edge {
			c.Cluster.Role = config.RoleEdge
		}
		if m.Header.Plain {
			c.Players.Protocol = config.ProtocolPlain
		}
	})
	return c
}

func (r *Relay) Status() (s inspect.Status) {
	r.look(func(m *replay.Moment) {
		w, limits := m.Cell.World, m.Cell.Limits()
		s = inspect.Status{
			Objects: w.Objects(), CellAttached: m.Settings.CellAttached, Tick: uint32(w.Tick()), GovernorLevel: m.Settings.GovernorLevel,
			Radius: float64(cmp.Or(limits.Radius, m.Settings.Radius)), Sendrate: float64(limits.Sendrate), MaxVisible: limits.MaxVisible, Budget: limits.Budget,
		}
		if interval := m.Cell.Clock.Interval(); interval > 0 {
			s.TickHz = 1 / interval.Seconds()
		}
		visible := 0
		for _, p := range m.Players() {
			s.Players, visible = s.Players+1, visible+p.Visible
			if p.Phase == "away" {
				s.Away++
			}
		}
		r.Metrics.Visible.Set(float64(visible))
	})
	return s
}

func (r *Relay) Players() (players []inspect.PlayerInfo) {
	r.look(func(m *replay.Moment) { players = m.Players() })
	return players
}

func (r *Relay) Player(id uint32) (info inspect.PlayerInfo, view []uint32, ok bool) {
	r.look(func(m *replay.Moment) {
		players := m.Players()
		if i := slices.IndexFunc(players, func(p inspect.PlayerInfo) bool { return p.ID == id }); i >= 0 {
			info, view, ok = players[i], m.View(id), true
		}
	})
	return info, view, ok
}

func (r *Relay) Why(player, object uint32) (why inspect.Explanation, err error) {
	err = errUnreadable
	r.look(func(m *replay.Moment) { why, err = m.Why(player, object) })
	why.Text += ". " + replay.Unknown(why)
	return why, err
}

func (r *Relay) Object(id uint32) (info inspect.ObjectInfo, err error) {
	err = errUnreadable
	r.look(func(m *replay.Moment) { info, err = inspect.Object(m.Cell, id) })
	return info, err
}

func (r *Relay) Map(room uint32, limit int) (shown inspect.Map) {
	r.look(func(m *replay.Moment) { shown = inspect.Room(m.Cell.World, room, limit) })
	return shown
}
