package enet

import "slices"

// fifo is a queue whose contents are always one slice.
type fifo[T any] struct {
	items []T
	head  int32
	peak  int32 // the greatest length since the last trim
}

func (q *fifo[T]) len() int { return len(q.items) - int(q.head) }
func (q *fifo[T]) all() []T { return q.items[q.head:] }

// extend adds n items, for the caller to overwrite.
func (q *fifo[T]) extend(n int) []T {
	if len(q.items)+n > cap(q.items) {
		if int(q.head) >= q.len() {
			q.items, q.head = q.items[:copy(q.items, q.all())], 0
		}
		q.items = slices.Grow(q.items, n)
	}
	end := len(q.items)
	q.items = q.items[:end+n]
	q.peak = max(q.peak, int32(q.len()))
	return q.items[end:]
}

func (q *fifo[T]) drop(n int) {
	q.head += int32(n)
	if q.len() == 0 {
		q.clear()
	}
}

func (q *fifo[T]) clear() { q.items, q.head = q.items[:0], 0 }

// trim gives back room for more than keep items, if little of it was used since the last trim.
func (q *fifo[T]) trim(keep int) {
	if cap(q.items) > max(keep, 8*int(q.peak)) {
		q.items, q.head = append([]T(nil), q.all()...), 0
	}
	q.peak = int32(q.len())
}
