package cluster

import (
	"context"
	"net"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/throng-relay/throng/internal/config"
	"github.com/throng-relay/throng/internal/inspect"
)

const (
	maxMatches   = 100 // from one relay
	searchAtOnce = 64
	searchTime   = 2 * requestTime
)

// Matches are what a search has found on one relay.
type Matches struct {
	Total   int                  `json:"total"`
	Players []inspect.PlayerInfo `json:"players"`

	Relay Member `json:"-"`
	Err   error  `json:"-"` // such as from a relay too old to be searched
}

// Name returns the name by which the cluster knows this relay.
func (n *Node) Name() string { return n.config.Cluster.Name }

// SetAdmin takes the bound address of the admin port, to which other relays' consoles then link.
func (n *Node) SetAdmin(address string) { n.admin.Store(&address) }

// consoleURL is empty for a port on loopback, which leads elsewhere from another machine, unless host is on loopback too.
func (n *Node) consoleURL(host string) string {
	bound := n.admin.Load()
	if bound == nil {
		return ""
	}
	ip, port, _ := net.SplitHostPort(*bound)
	switch beside := net.JoinHostPort(host, port); {
	case n.config.Admin.Advertise != "":
		return n.config.Admin.Advertise
	case net.ParseIP(ip).IsUnspecified():
		return "http://" + beside + "/"
	case config.IsLoopback(*bound) && !config.IsLoopback(beside):
		return ""
	}
	return "http://" + *bound + "/"
}

// Search asks every other relay for its players that match text.
func (n *Node) Search(ctx context.Context, text string) []Matches {
	ctx, cancel := context.WithTimeout(ctx, searchTime)
	defer cancel()
	others := slices.DeleteFunc(n.Members(), func(m Member) bool { return m.ID == n.id })
	found := make([]Matches, len(others))
	var asking errgroup.Group
	asking.SetLimit(searchAtOnce)
	for i, m := range others {
		asking.Go(func() error {
			matches, err := ask[Matches](ctx, n, m.ID, "search", text)
			matches.Relay, matches.Err = m, err
			found[i] = matches
			return nil
		})
	}
	_ = asking.Wait() // each error is in found
	return found
}

func (n *Node) answerSearches() error {
	return handle(n, "search", func(text string) (Matches, error) {
		players := inspect.Search(n.engine.Players(), text)
		return Matches{Total: len(players), Players: players[:min(len(players), maxMatches)]}, nil
	})
}
