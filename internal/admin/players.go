package admin

import (
	"cmp"
	"net/http"
	"slices"
	"time"

	"github.com/throng-relay/throng/internal/inspect"
	"github.com/throng-relay/throng/internal/settings"
)

const maxKickText = 256 // bytes

// Player describes one player. Name is the player's own text: show it as text only.
type Player struct {
	ID        uint32  `json:"id"`
	Session   string  `json:"session"`
	Name      string  `json:"name"`
	Address   string  `json:"address"`
	Port      uint16  `json:"port"`
	Transport string  `json:"transport"`
	Phase     string  `json:"phase"`
	Room      uint32  `json:"room"`
	RTTMillis float64 `json:"rtt_ms"`
	Loss      float64 `json:"loss"`
	Visible   int     `json:"visible"`
	Backlog   int     `json:"backlog"`
	Radius    float64 `json:"radius"`
	Focus     *Point  `json:"focus"`
}

// A Point lies on the ground plane.
type Point struct {
	X float32 `json:"x"`
	Y float32 `json:"y"`
}

// PlayerList is the answer to GET /api/v1/players. Total counts the matches, also those past the limit.
type PlayerList struct {
	Total   int      `json:"total"`
	Players []Player `json:"players"`
}

// PlayerView is a player with the ids of the objects that it sees.
type PlayerView struct {
	Player
	View      []uint32 `json:"view"`
	OtherFoci []Point  `json:"other_foci,omitempty"`
}

// An Explanation names the rule that puts an object in a player's view or keeps it out.
type Explanation struct {
	Visible bool   `json:"visible"`
	Rule    string `json:"rule"`
	Text    string `json:"text"`
}

// Kick is the body of POST /api/v1/players/{player}/kick.
type Kick struct {
	Text    string `json:"text"`
	Session string `json:"session,omitempty"` // if it is given, no other is ended
}

// Kicked is the answer to a Kick.
type Kicked struct {
	Player uint32 `json:"kicked"`
}

func describePlayer(p inspect.PlayerInfo) Player {
	player := Player{
		ID: p.ID, Session: p.Session, Name: p.Name, Address: p.Address.String(), Port: p.Port, Transport: p.Transport, Phase: p.Phase, Room: p.Room,
		RTTMillis: float64(p.RTT) / float64(time.Millisecond), Loss: p.Loss, Visible: p.Visible, Backlog: p.Backlog, Radius: p.Radius,
	}
	if p.HasFocus {
		player.Focus = &Point{p.X, p.Y}
	}
	return player
}

func (s *Server) players(r *http.Request) (any, error) {
	limit, err := queryNumber(r, "limit")
	if err != nil {
		return nil, err
	}
	rank, err := ranking(r.URL.Query().Get("sort"))
	if err != nil {
		return nil, err
	}
	found := inspect.Search(s.options.Engine.Players(), r.URL.Query().Get("find"))
	slices.SortFunc(found, func(a, b inspect.PlayerInfo) int {
		return cmp.Or(cmp.Compare(rank(b), rank(a)), cmp.Compare(a.ID, b.ID))
	})
	list := PlayerList{Total: len(found), Players: []Player{}}
	if limit > 0 && uint64(limit) < uint64(len(found)) {
		found = found[:limit]
	}
	for _, p := range found {
		list.Players = append(list.Players, describePlayer(p))
	}
	return list, nil
}

// ranking returns the figure by which players are listed, the greatest first.
func ranking(name string) (func(inspect.PlayerInfo) float64, error) {
	switch name {
	case "", "id":
		return func(inspect.PlayerInfo) float64 { return 0 }, nil
	case "rtt":
		return func(p inspect.PlayerInfo) float64 { return float64(p.RTT) }, nil
	case "loss":
		return func(p inspect.PlayerInfo) float64 { return p.Loss }, nil
	case "visible":
		return func(p inspect.PlayerInfo) float64 { return float64(p.Visible) }, nil
	case "backlog":
		return func(p inspect.PlayerInfo) float64 { return float64(p.Backlog) }, nil
	}
	return nil, failf(http.StatusBadRequest, "sort: %s is unknown; allowed: id, rtt, loss, visible, backlog", settings.Quote(name))
}

func noSuchPlayer(id uint32) error { return failf(http.StatusNotFound, "there is no player %d", id) }

func (s *Server) player(r *http.Request) (any, error) {
	id, err := pathNumber(r, "player")
	if err != nil {
		return nil, err
	}
	info, view, ok := s.options.Engine.Player(id)
	if !ok {
		return nil, noSuchPlayer(id)
	}
	answer := PlayerView{Player: describePlayer(info), View: orEmpty(slices.Sorted(slices.Values(view)))}
	for _, at := range info.OtherFoci {
		answer.OtherFoci = append(answer.OtherFoci, Point{at[0], at[1]})
	}
	return answer, nil
}

func (s *Server) why(r *http.Request) (any, error) {
	player, err := pathNumber(r, "player")
	if err != nil {
		return nil, err
	}
	object, err := pathNumber(r, "object")
	if err != nil {
		return nil, err
	}
	why, err := s.options.Engine.Why(player, object)
	if err != nil {
		return nil, failf(http.StatusNotFound, "%v", err)
	}
	return Explanation{Visible: why.Visible, Rule: why.Rule, Text: why.Text}, nil
}

func (s *Server) kick(r *http.Request) (any, error) {
	id, err := pathNumber(r, "player")
	if err != nil {
		return nil, err
	}
	var kick Kick
	if err := readJSON(r, &kick); err != nil {
		return nil, err
	}
	if len(kick.Text) > maxKickText {
		return nil, failf(http.StatusBadRequest, "the text has %d bytes; allowed: up to %d", len(kick.Text), maxKickText)
	}
	if kick.Session != "" {
		if info, _, ok := s.options.Engine.Player(id); !ok || info.Session != kick.Session {
			return nil, failf(http.StatusNotFound, "that session of player %d has ended", id)
		}
	}
	if !s.options.Engine.Kick(id, kick.Text) {
		return nil, noSuchPlayer(id)
	}
	s.options.Log.Info().Uint32("player", id).Str("text", kick.Text).Str("operator", r.RemoteAddr).Msg("player kicked")
	return Kicked{Player: id}, nil
}
