//go:build !amd64

package memory

func prefetch(_, _ uintptr) {}
