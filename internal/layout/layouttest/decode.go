package layouttest

import "github.com/throng-relay/throng/internal/layout"

// noisy returns a window's bytes that start with b and go on with bits that must not matter.
func noisy(b []byte, size int) []byte {
	window := make([]byte, size)
	for i := copy(window, b); i < size; i++ {
		window[i] = 0xff - byte(i)
	}
	return window
}

func stateWindow(b []byte) *layout.StateWindow {
	return (*layout.StateWindow)(noisy(b, len(layout.StateWindow{})))
}

// ApplyDelta returns the rounded state, and the size of the delta at the start of b.
func ApplyDelta(l *layout.Layout, baseline, b []byte) (rounded []byte, size int) {
	state := stateWindow(nil)
	size = l.ApplyDelta(state, stateWindow(baseline), len(baseline), (*layout.DeltaWindow)(noisy(b, len(layout.DeltaWindow{}))))
	return state[:len(baseline)], size
}

// Restore returns a rounded state as the game reads it.
func Restore(l *layout.Layout, rounded []byte) []byte {
	state := stateWindow(nil)
	l.Restore(state, stateWindow(rounded), len(rounded))
	return state[:len(rounded)]
}
