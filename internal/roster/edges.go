package roster

import (
	"github.com/throng-relay/throng/internal/celllink"
	"github.com/throng-relay/throng/internal/token"
	"github.com/throng-relay/throng/internal/wire"
)

// An edgeWatcher brings the comings and goings of an edge's players to the origin's loop.
type edgeWatcher struct {
	roster *Roster
	link   *celllink.Link
}

// WatchEdge returns the watcher for a new edge of the attached cell.
func (r *Roster) WatchEdge() celllink.EdgeWatcher { return edgeWatcher{r, r.cell.Link} }

func (w edgeWatcher) Joined(player wire.PlayerID, claims []byte) {
	account := token.Subject(claims)
	w.post(func() { w.roster.accounts.joinedOnEdge(player, account) })
}

func (w edgeWatcher) Left(player wire.PlayerID) {
	w.post(func() {
		w.roster.accounts.leftOnEdge(player)
		w.roster.cell.Forget(player)
	})
}

func (w edgeWatcher) post(work func()) {
	w.roster.mailbox.Post(func() {
		if w.roster.cell.Link == w.link {
			work()
		}
	})
}
