package world

// An object that leaves a view costs about as much as 40 states that a crowd shares. So a cap of the governor's reaches
// only so many viewers in a round, or it would stall the relay that it is meant to relieve.
const cutsPerViewer, minCuts = 16, 4096

// A Census is what the governor needs to know of the views in one round.
type Census struct {
	viewers, sharing int
	cuts             int // objects that the governor's cap takes out of views
}

// Census is complete after the round's last Prepare.
func (w *World) Census() Census { return w.census }

// Shared says that most viewers see the same objects, so that one scan and one packing serve them all.
func (c Census) Shared() bool { return 2*c.sharing > c.viewers }

// Settling says that the round pays for a change of the governor's cap.
func (c Census) Settling() bool { return c.cuts >= minCuts }

func (c *Census) add(v *Viewer) {
	c.viewers++
	c.sharing += count(v.sharesScan)
}

// applyLimits gives a viewer the limits that are now in force. It is called again in the next round if a cap must wait.
func (w *World) applyLimits(v *Viewer) {
	settings, was := w.settingsOf(v), v.limits
	limits, version := w.limit(settings), w.version
	if most := limits.MaxVisible; most == w.restraint.MaxVisible && most != was.MaxVisible && most > 0 && v.visible > most {
		if w.census.cuts < max(cutsPerViewer*len(w.viewers), minCuts) {
			w.census.cuts += v.visible - most
		} else {
			limits.MaxVisible, version = lower(was.MaxVisible, settings.MaxVisible), v.version
		}
	}
	// A new sendrate or budget needs no review of the view.
	v.rulesDirty = v.rulesDirty || v.version == 0 || limits.Radius != was.Radius || limits.MaxVisible != was.MaxVisible
	v.limits, v.version, v.pending = limits, version, true
}
