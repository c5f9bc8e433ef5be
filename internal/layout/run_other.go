//go:build !amd64

package layout

func applyRun(*Run, []value, []scaled, []scaled, *[2 << lookupBits]reader) int { return 0 }
