//go:build !unix

package limits

// Descriptors is 0, because this system sets no limit on open files.
func Descriptors() int { return 0 }
