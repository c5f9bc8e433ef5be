package world

import "github.com/throng-relay/throng/internal/wire"

// Forget drops all that is kept for a player, who need not have a viewer here. Its objects stay. What is hidden from it is
// cleared over the rounds that follow, which is safe because ids are not reused.
func (w *World) Forget(id wire.PlayerID) {
	if len(w.rules.hidden[id]) > 0 {
		w.rules.forgotten = append(w.rules.forgotten, id)
	}
	v := w.viewers[id]
	if v == nil {
		return
	}
	w.exitRoom(v)
	w.poster.behind.set(v, false)
	w.calls.holding.set(v, false)
	for _, group := range v.groups {
		w.rules.group(group).members.set(v, false)
		w.rules.releaseGroup(group)
	}
	delete(w.viewers, id)
}

// Unhides returns the ops with which a copy of this world can follow what the last Finish cleared for forgotten players.
func (w *World) Unhides() []byte { return w.rules.unhides }

// clearForgottenHides spends a share of a round's budget.
func (t *ruleTable) clearForgottenHides(budget int) {
	t.unhides = nil
	for left := budget / 8; len(t.forgotten) > 0; t.forgotten = t.forgotten[1:] {
		id := t.forgotten[0]
		for o := range t.hidden[id] {
			if left <= 0 {
				return
			}
			left -= 1 + len(o.hides.players)/unitBytes
			t.snapshots.preserve(o)
			o.hides.players = withMember(o.hides.players, id, false)
			setFor(t.hidden, id, o, false)
			t.unhides = wire.AppendOp(t.unhides, &wire.Op{Kind: wire.OpHide, Object: o.ID, Player: id})
		}
	}
}
