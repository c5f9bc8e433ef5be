package memory

import "unsafe"

// A Trail remembers where some work's memory lies, so that all of it can be asked for at once, however many pointers lead
// there. It keeps nothing alive and does no harm when it is out of date, so it need only be marked now and then.
type Trail struct {
	count uint8
	sizes [trailLength]uint16
	// Addresses are only ever prefetched.
	starts [trailLength]uintptr
}

const trailLength = 16

// A Marker knows the memory that its next work will touch.
type Marker interface{ Mark(t *Trail) }

// Mark adds a value to a trail. It takes nil too.
func Mark[T any](t *Trail, value *T) { t.add(unsafe.Pointer(value), unsafe.Sizeof(*value)) }

// MarkStart is Mark for only the first cache lines of a value.
func MarkStart[T any](t *Trail, value *T, lines uintptr) { t.add(unsafe.Pointer(value), lines*Line) }

// MarkSlice adds the start of a slice's memory: its elements, and as many more of its capacity.
func MarkSlice[T any](t *Trail, values []T, more int) {
	var element T
	t.add(unsafe.Pointer(unsafe.SliceData(values)), uintptr(min(len(values)+more, cap(values)))*unsafe.Sizeof(element))
}

func (t *Trail) add(start unsafe.Pointer, size uintptr) {
	if start != nil && size > 0 && t.count < trailLength {
		t.starts[t.count], t.sizes[t.count] = uintptr(start), uint16(min(size, most))
		t.count++
	}
}

// Prefetch starts to load all that has been marked.
func (t *Trail) Prefetch() {
	for i := range t.count {
		prefetch(t.starts[i], uintptr(t.sizes[i]))
	}
}
