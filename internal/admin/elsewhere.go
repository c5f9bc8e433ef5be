package admin

import (
	"net/http"

	"github.com/throng-relay/throng/internal/inspect"
)

const (
	maxMatches = 100
	maxSearch  = 256 // bytes
)

// Matches are what a search has found on another relay.
type Matches struct {
	Relay, Zone, Console string
	Answered             bool
	Total                int
	Players              []inspect.PlayerInfo
}

type match struct {
	Player
	Relay   string `json:"relay"`
	Zone    string `json:"zone"`
	Console string `json:"console"`
}

type matchList struct {
	Total      int      `json:"total"`
	Players    []match  `json:"players"`
	Unanswered []string `json:"unanswered"`
}

// elsewhere searches the cluster's other relays.
func (s *Server) elsewhere(r *http.Request) (any, error) {
	list := matchList{Players: []match{}, Unanswered: []string{}}
	text := r.URL.Query().Get("find")
	if s.options.Search == nil || len(text) > maxSearch { // longer than any name
		return list, nil
	}
	for _, found := range s.options.Search(r.Context(), text) {
		if !found.Answered {
			list.Unanswered = append(list.Unanswered, found.Relay)
		}
		list.Total += found.Total
		for _, p := range found.Players[:min(len(found.Players), maxMatches-len(list.Players))] {
			list.Players = append(list.Players, match{describePlayer(p), found.Relay, found.Zone, found.Console})
		}
	}
	return list, nil
}

// departure says how a session ended, and which one goes on from it beyond a portal.
func (s *Server) departure(r *http.Request) (any, error) {
	if s.options.Departures != nil {
		if d, found := s.options.Departures.Find(r.URL.Query().Get("session")); found {
			return map[string]string{"reason": d.Reason, "next": d.Next.String()}, nil
		}
	}
	return nil, failf(http.StatusNotFound, "no such session has ended lately")
}
