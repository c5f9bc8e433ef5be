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

// A Goroutine is the memory that a goroutine needs in order to run again: the scheduler's record of
// it, and the frames of its next calls. It is only ever a hint, so it does no harm if they have moved.
type Goroutine struct{ record, stack uintptr }

const (
	recordSize   = 320 // the parts of the scheduler's records that waking touches
	receiverSize = 96
	stackDepth   = 1024 // covers the frames of a usual turn
)

// CurrentGoroutine returns the caller's Goroutine.
func CurrentGoroutine() Goroutine {
	var local byte
	return Goroutine{schedulerRecord(), uintptr(unsafe.Pointer(&local))}
}

// Prefetch starts to load it.
func (g Goroutine) Prefetch() {
	prefetch(g.record, recordSize)
	prefetch(g.stack-stackDepth, stackDepth+64)
}

// unknownSize is how much is loaded of a value whose type is not known here.
const unknownSize = 128

// PrefetchChannel is Prefetch for a channel's own state.
func PrefetchChannel[T any](c chan T) { prefetch(uintptr(stateOf(c)), unknownSize) }

// PrefetchReceiver is Prefetch for the scheduler's note of who waits on a channel, which must not be nil.
func PrefetchReceiver[T any](c chan T) { prefetch(firstReceiver(stateOf(c)), receiverSize) }

func stateOf[T any](c chan T) unsafe.Pointer { return *(*unsafe.Pointer)(unsafe.Pointer(&c)) }

// PrefetchInterface is Prefetch for the start of what an interface value points to.
func PrefetchInterface(value any) { prefetch((*[2]uintptr)(unsafe.Pointer(&value))[1], unknownSize) }

// PrefetchStart is Prefetch for only the first cache line of a value.
func PrefetchStart[T any](value *T) { prefetch(uintptr(unsafe.Pointer(value)), 64) }
