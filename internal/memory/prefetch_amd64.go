package memory

import "unsafe"

// prefetch never faults, whatever the address.
func prefetch(start, size uintptr)

func schedulerRecord() uintptr

// firstReceiver reads a word of the runtime's channel, without its lock. Should a release of Go move
// that word, only the hint is lost, and a test says so.
//
//go:noescape
func firstReceiver(channel unsafe.Pointer) uintptr
