// Package memory hides the latency of memory. With thousands of players, each one's data has left
// the processor's caches by the time of its next turn.
package memory

import "unsafe"

// most keeps one prefetch from pushing much else out of the first-level cache.
const most = 2048

// Prefetch starts to load a value into the cache, and does not wait. It takes nil too.
func Prefetch[T any](value *T) { prefetch(uintptr(unsafe.Pointer(value)), unsafe.Sizeof(*value)) }

// PrefetchSlice is Prefetch for the elements of a slice, or for its first few kilobytes.
func PrefetchSlice[T any](values []T) {
	var element T
	prefetch(uintptr(unsafe.Pointer(unsafe.SliceData(values))), min(uintptr(len(values))*unsafe.Sizeof(element), most))
}

// PrefetchStart is Prefetch for only the first cache line of a value.
func PrefetchStart[T any](value *T) { prefetch(uintptr(unsafe.Pointer(value)), 64) }
