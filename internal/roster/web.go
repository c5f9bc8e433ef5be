package roster

import (
	"cmp"

	"github.com/throng-relay/throng/internal/portal"
	"github.com/throng-relay/throng/internal/transport"
	"github.com/throng-relay/throng/internal/wire"
)

// webScheme returns how a player has reached the web port, or "" if it has not.
func webScheme(peer transport.Peer) string {
	switch {
	case peer.Transport == transport.UDP:
		return ""
	case peer.Sealing == transport.Sealed:
		return portal.HTTPS
	}
	return portal.HTTP
}

// reserveForWeb keeps a seat for a web player, if it can reach this relay as it did the last.
func (ps *Portals) reserveForWeb(request portal.Request) portal.Reply {
	network, ok := ps.roster.network.(transport.WebNetwork)
	if !ok {
		return portal.Refusal(wire.ReasonUnreachable)
	}
	host, port, secure := network.WebAddr()
	if request.Web == portal.HTTPS && !secure {
		return portal.Refusal(wire.ReasonEncryptionRequired)
	}
	reply := ps.ask(request).Reply
	if !reply.Refused {
		welcomeHost, _ := ps.PublicAddr()
		reply.Host, reply.Port, reply.Web, reply.Key = cmp.Or(host, welcomeHost), port, true, nil
	}
	return reply
}
