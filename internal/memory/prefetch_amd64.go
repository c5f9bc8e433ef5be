package memory

import "unsafe"

// prefetch never faults, whatever the address.
func prefetch(start, size uintptr)

//go:noescape
func prefetchEach(table, elementSize uintptr, keys unsafe.Pointer, keySize uintptr, count int)
