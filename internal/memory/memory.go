// Package memory hides the latency of memory. With thousands of players, each one's data has left
// the processor's caches by the time of its next turn.
package memory

import "unsafe"

// Line is the size of a cache line.
const Line = 64

// most is enough for the processor to see that memory is read in order, and to go on by itself.
const most = 2048

// Prefetch starts to load a value into the cache, and does not wait. It takes nil too.
func Prefetch[T any](value *T) { prefetch(uintptr(unsafe.Pointer(value)), unsafe.Sizeof(*value)) }

// PrefetchSlice is Prefetch for the elements of a slice, or for its first few kilobytes.
func PrefetchSlice[T any](values []T) {
	var element T
	prefetch(uintptr(unsafe.Pointer(unsafe.SliceData(values))), min(uintptr(len(values))*unsafe.Sizeof(element), most))
}

// PrefetchStart is Prefetch for only the first cache line of a value.
func PrefetchStart[T any](value *T) { prefetch(uintptr(unsafe.Pointer(value)), Line) }

// mostEach covers a view that is not a crowd's. In a crowd the elements are in order, or in the cache.
const mostEach = 384

// PrefetchEach is PrefetchStart for the elements of a table that the keys name. Each key starts with a uint32 index. A
// loop that does more than this reaches too few elements ahead for their waits to overlap.
func PrefetchEach[T, K any](table []T, keys []K) {
	var element T
	var key K
	if count := min(len(keys), mostEach); count > 0 && len(table) > 0 {
		prefetchEach(uintptr(unsafe.Pointer(&table[0])), unsafe.Sizeof(element), unsafe.Pointer(&keys[0]), unsafe.Sizeof(key), count)
	}
}
