package roster

import (
	"github.com/throng-relay/throng/internal/admission"
	"github.com/throng-relay/throng/internal/session"
	"github.com/throng-relay/throng/internal/wire"
)

// accounts carries out token.one_session. The desk knows this relay's accounts. An origin sees every Join of its zone,
// and so it also keeps those of its edges' players.
type accounts struct {
	roster    *Roster
	onEdges   map[string]wire.PlayerID // the latest
	accountOf map[wire.PlayerID]string
}

func newAccounts(r *Roster) *accounts {
	return &accounts{roster: r, onEdges: map[string]wire.PlayerID{}, accountOf: map[wire.PlayerID]string{}}
}

// joinedOnEdge takes the Join of an edge's player.
func (a *accounts) joinedOnEdge(id wire.PlayerID, account string) {
	if account != "" {
		a.replace(a.roster.Desk.Holder(account))
		a.replaceOnEdge(account)
		a.onEdges[account], a.accountOf[id] = id, account
	}
}

// leftOnEdge takes its Leave.
func (a *accounts) leftOnEdge(id wire.PlayerID) {
	if account := a.accountOf[id]; a.onEdges[account] == id {
		delete(a.onEdges, account)
	}
	delete(a.accountOf, id)
}

func (a *accounts) forgetEdges() {
	clear(a.onEdges)
	clear(a.accountOf)
}

// replace ends a member, unless that is nil.
func (a *accounts) replace(old *admission.Member[*Player]) {
	if old != nil {
		a.roster.scheduleClose(old.Player, session.Ending{Reason: wire.ReasonReplaced})
	}
}

// replaceOnEdge sends a Kick, which an edge of any release carries out. One that knows the code gives the true reason.
func (a *accounts) replaceOnEdge(account string) {
	if id := a.onEdges[account]; id != 0 && a.roster.config.Token.OneSession {
		delete(a.onEdges, account)
		a.roster.cell.SendToEdges(&wire.Op{Kind: wire.OpKick, Player: id, Code: wire.ReasonReplaced.Code(), Text: []byte("the account has joined elsewhere")})
	}
}
