package layout

//go:noescape
func applyRun(r *Run, values []value, angles, floats []scaled, readers *[2 << lookupBits]reader) int
