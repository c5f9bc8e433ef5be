package world

// Suspend stops the world for a ready viewer until its next Admit, and holds every reliable call for it meanwhile. It comes
// between rounds, after RemainingCalls.
func (w *World) Suspend(v *Viewer) {
	w.exitRoom(v)
	w.poster.behind.set(v, false)
	w.calls.holding.set(v, true)
	v.entries, v.visible, v.inbox, v.offers, v.known = nil, 0, nil, nil, nil
	v.backlog, v.deferred, v.suspended = nil, false, true
}

// Suspended says whether the viewer's world has stopped, and not started again.
func (v *Viewer) Suspended() bool { return v.suspended }

// HeldCalls takes the calls that wait for a suspended viewer, whose world will not start again.
func (u *Update) HeldCalls(v *Viewer) {
	u.Items, u.States = u.Items[:0], u.States[:0]
	for _, h := range v.held {
		u.Items = append(u.Items, Item{Kind: Deliver, Call: h.Call})
	}
	v.held, v.heldBytes = nil, 0
}
