package admin

import (
	"cmp"
	"net/http"
	"time"
)

// Status is one relay at a glance. The four tuning values are those in force, which the cell or the governor may have
// moved away from the settings.
type Status struct {
	Name             string  `json:"name"`
	Version          string  `json:"version"`
	UptimeSeconds    float64 `json:"uptime_s"`
	Zone             string  `json:"zone"`
	Role             string  `json:"role"`
	Protocol         string  `json:"protocol"`
	Ready            bool    `json:"ready"`
	CellAttached     bool    `json:"cell_attached"`
	CellSilence      float64 `json:"cell_silence_s"` // since its last tick
	Draining         bool    `json:"draining"`
	Players          int     `json:"players"`
	PlayersOnOwnPort int     `json:"players_on_own_port"`
	PlayersQueued    int     `json:"players_queued"`
	PlayersAway      int     `json:"players_away"`
	Objects          int     `json:"objects"`
	Tick             uint32  `json:"tick"`
	TickHz           float64 `json:"tick_hz"`
	Radius           float64 `json:"radius"`
	Sendrate         float64 `json:"sendrate"`
	MaxVisible       int     `json:"max_visible"`
	Budget           int     `json:"budget"`
	GovernorLevel    int     `json:"governor_level"`
}

// A Zone is one cell's world and the relays that serve it.
type Zone struct {
	Name   string      `json:"name"`
	Relays []ZoneRelay `json:"relays"`
}

// A ZoneRelay is one relay of a zone.
type ZoneRelay struct {
	Name       string `json:"name"`
	Role       string `json:"role"`
	Address    string `json:"address"` // of its welcome port
	Players    int    `json:"players"`
	PlayersMax int    `json:"players_max"`
	Ready      bool   `json:"ready"`
	Draining   bool   `json:"draining"`
	Console    string `json:"console"` // its URL, or empty if that is not known
}

// ZoneList is the answer to GET /api/v1/zones.
type ZoneList struct {
	Zones []Zone `json:"zones"`
}

func (s *Server) status(*http.Request) (any, error) {
	now, c := s.options.Engine.Status(), s.options.Settings.Config()
	return Status{
		Name:             s.options.Name,
		Version:          s.options.Version,
		UptimeSeconds:    time.Since(s.started).Round(time.Millisecond).Seconds(),
		Zone:             c.Cluster.Zone,
		Role:             c.Cluster.Role,
		Protocol:         c.Players.Protocol,
		Ready:            s.unready() == nil,
		CellAttached:     now.CellAttached,
		CellSilence:      now.CellSilence.Round(time.Millisecond).Seconds(),
		Draining:         now.Draining,
		Players:          now.Players,
		PlayersOnOwnPort: now.OnOwnPort,
		PlayersQueued:    now.Queued,
		PlayersAway:      now.Away,
		Objects:          now.Objects,
		Tick:             now.Tick,
		TickHz:           now.TickHz,
		Radius:           now.Radius,
		Sendrate:         now.Sendrate,
		MaxVisible:       now.MaxVisible,
		Budget:           now.Budget,
		GovernorLevel:    now.GovernorLevel,
	}, nil
}

func (s *Server) zones(*http.Request) (any, error) {
	if s.options.Zones == nil {
		return ZoneList{Zones: []Zone{s.ownZone()}}, nil
	}
	zones, err := s.options.Zones()
	if err != nil {
		return nil, failf(http.StatusServiceUnavailable, "the cluster cannot be listed: %v", err)
	}
	return ZoneList{Zones: orEmpty(zones)}, nil
}

func (s *Server) ownZone() Zone {
	now, c := s.options.Engine.Status(), s.options.Settings.Config()
	address := c.Welcome.Listen
	if bound := s.options.Engine.WelcomeAddrs(); len(bound) > 0 {
		address = bound[0].String()
	}
	return Zone{Name: c.Cluster.Zone, Relays: []ZoneRelay{{
		Name:       s.options.Name,
		Role:       c.Cluster.Role,
		Address:    cmp.Or(c.Welcome.Advertise, address),
		Players:    now.Players,
		PlayersMax: c.Players.Max,
		Ready:      s.options.Engine.Ready(),
		Draining:   now.Draining,
	}}}
}

// orEmpty makes an empty list [] in JSON rather than null.
func orEmpty[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}
