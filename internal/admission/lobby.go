package admission

import (
	"net/netip"
	"sync"

	"github.com/throng-relay/throng/internal/config"
)

const (
	// LobbyLimit is how many proved connections may be without a session at once.
	LobbyLimit = 16384
	// One address may have lobbyPerSession of those for each session that it may have, and lobbySpare more.
	lobbyPerSession, lobbySpare = 2, 16
)

// A Lobby bounds the connections that wait for a session. It is safe for concurrent use, and its zero value is empty.
type Lobby struct {
	mu       sync.Mutex
	players  config.Players
	total    int
	bySource sourceCounts
}

// Configure takes over the limits on addresses.
func (l *Lobby) Configure(players config.Players) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.players = players
}

// Enter says whether there is room for a connection. If so, Leave must follow.
func (l *Lobby) Enter(from netip.AddrPort) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	source := sourceOf(from)
	limit := sessionLimit(&l.players, source)
	if l.total >= LobbyLimit || limit > 0 && l.bySource[source] >= lobbyPerSession*limit+lobbySpare {
		return false
	}
	l.total++
	l.bySource.add(source, 1)
	return true
}

// Leave gives a connection's place back.
func (l *Lobby) Leave(from netip.AddrPort) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.total--
	l.bySource.add(sourceOf(from), -1)
}

// sourceOf returns what limits per address count: one host has a whole IPv6 /64.
func sourceOf(remote netip.AddrPort) netip.Addr {
	addr := remote.Addr()
	if addr.Is6() && !addr.IsLoopback() {
		return netip.PrefixFrom(addr, 64).Masked().Addr()
	}
	return addr
}

// sessionLimit returns how many sessions a source may have, or 0 for any number.
func sessionLimit(players *config.Players, source netip.Addr) int {
	if source.IsLoopback() && !players.LimitLoopback {
		return 0
	}
	return players.MaxPerAddress
}

// sourceCounts has no entry for a count of zero.
type sourceCounts map[netip.Addr]int

func (c *sourceCounts) add(source netip.Addr, n int) {
	if *c == nil {
		*c = sourceCounts{}
	}
	(*c)[source] += n
	if (*c)[source] == 0 {
		delete(*c, source)
	}
}
