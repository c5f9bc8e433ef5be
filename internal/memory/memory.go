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

// A Stack is where a goroutine's next calls will put their frames. It is only ever a hint, so it
// does no harm if the stack has moved.
type Stack uintptr

// stackDepth covers the frames of a usual turn.
const stackDepth = 1024

// CurrentStack returns the caller's Stack.
func CurrentStack() Stack {
	var local byte
	return Stack(uintptr(unsafe.Pointer(&local)))
}

// Prefetch starts to load the frames.
func (s Stack) Prefetch() { prefetch(uintptr(s)-stackDepth, stackDepth+64) }

// unknownSize is how much is loaded of a value whose type is not known here.
const unknownSize = 128

// PrefetchChannel is Prefetch for a channel's own state.
func PrefetchChannel[T any](c chan T) { prefetch(*(*uintptr)(unsafe.Pointer(&c)), unknownSize) }

// PrefetchInterface is Prefetch for the start of what an interface value points to.
func PrefetchInterface(value any) { prefetch((*[2]uintptr)(unsafe.Pointer(&value))[1], unknownSize) }

// PrefetchStart is Prefetch for only the first cache line of a value.
func PrefetchStart[T any](value *T) { prefetch(uintptr(unsafe.Pointer(value)), 64) }
