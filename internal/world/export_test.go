package world

// SetBudgets lets a small world show what happens in a large one.
func (w *World) SetBudgets(round, viewer, least int) {
	w.budgets = budgets{round, viewer, least, least}
}

// The default budgets.
var RoundBudget, ViewerBudget = defaultBudgets.round, defaultBudgets.viewer

// LoopWork returns what the round has posted so far, and how many objects wait to be indexed.
func (w *World) LoopWork() (posted, moved int) { return w.poster.loopWork, len(w.rooms.moved) }

// Candidates returns how many objects the viewer scans.
func (v *Viewer) Candidates() int { return len(v.entries) }
