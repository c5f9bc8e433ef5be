//go:build !amd64

package memory

import "unsafe"

func prefetch(_, _ uintptr) {}

func schedulerRecord() uintptr { return 0 }

func firstReceiver(unsafe.Pointer) uintptr { return 0 }
