//go:build !amd64

package memory

import "unsafe"

func prefetch(_, _ uintptr) {}

func prefetchEach(_, _ uintptr, _ unsafe.Pointer, _ uintptr, _ int) {}
