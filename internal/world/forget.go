package world

import "github.com/throng-relay/throng/internal/wire"

// Forget drops all that is kept for a player, who need not have a viewer here. Its objects stay. What is hidden from it is
// cleared over the rounds that follow, which is safe because ids are not reused.
func (w *World) Forget(id wire.PlayerID) {
	if len(w.hidden[id]) > 0 {
		w.forgotten = append(w.forgotten, id)
	}
	v := w.viewers[id]
	if v == nil {
		return
	}
	w.exitRoom(v)
	w.behind.set(v, false)
	w.holding.set(v, false)
	for _, group := range v.groups {
		w.group(group).members.set(v, false)
		w.releaseGroup(group)
	}
	delete(w.viewers, id)
}

// Unhides returns the ops with which a copy of this world can follow what the last Finish cleared for forgotten players.
func (w *World) Unhides() []byte { return w.unhides }

// clearForgottenHides spends a share of a round's budget.
func (w *World) clearForgottenHides() {
	w.unhides = nil
	for left := w.budgets.round / 8; len(w.forgotten) > 0; w.forgotten = w.forgotten[1:] {
		id := w.forgotten[0]
		for o := range w.hidden[id] {
			if left <= 0 {
				return
			}
			left -= 1 + len(o.hides.players)/unitBytes
			w.preserve(o)
			o.hides.players = withMember(o.hides.players, id, false)
			setFor(w.hidden, id, o, false)
			w.unhides = wire.AppendOp(w.unhides, &wire.Op{Kind: wire.OpHide, Object: o.ID, Player: id})
		}
	}
}
