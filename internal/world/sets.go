package world

import (
	"cmp"
	"slices"

	"github.com/throng-relay/throng/internal/wire"
)

type objectSet map[*Object]struct{}

func (s objectSet) set(o *Object, on bool) {
	if on {
		s[o] = struct{}{}
	} else {
		delete(s, o)
	}
}

// setFor keeps an entry only for players that have something in it.
func setFor(sets map[wire.PlayerID]objectSet, player wire.PlayerID, o *Object, on bool) {
	if player == 0 {
		return
	}
	if sets[player] == nil {
		sets[player] = objectSet{}
	}
	sets[player].set(o, on)
	if len(sets[player]) == 0 {
		delete(sets, player)
	}
}

// A bag is a set whose members are a slice, in no order. The zero bag is empty.
type bag[T comparable] struct {
	members []T
	index   map[T]int
}

func (b *bag[T]) set(value T, on bool) {
	at, found := b.index[value]
	switch {
	case on && !found:
		if b.index == nil {
			b.index = map[T]int{}
		}
		b.index[value] = len(b.members)
		b.members = append(b.members, value)
	case !on && found:
		last := len(b.members) - 1
		b.members[at] = b.members[last]
		b.index[b.members[at]] = at
		b.members = slices.Delete(b.members, last, last+1)
		delete(b.index, value)
	}
}

// A list is a set in the order of addition. A copy of its items goes on saying what the list held when it was copied,
// because a member that leaves is only stamped. The zero list is empty.
type list[T comparable] struct {
	items []listed[T]
	index map[T]int
}

type listed[T any] struct {
	value      T
	removedSeq uint64 // 0 while it is a member
}

func (l listed[T]) presentAt(seq uint64) bool { return l.removedSeq == 0 || l.removedSeq > seq }

func (l *list[T]) len() int { return len(l.index) }

func (l *list[T]) add(value T) {
	if _, found := l.index[value]; found {
		return
	}
	if l.index == nil {
		l.index = map[T]int{}
	}
	l.index[value] = len(l.items)
	l.items = append(l.items, listed[T]{value: value})
}

func (l *list[T]) remove(value T, seq uint64) {
	at, found := l.index[value]
	if !found {
		return
	}
	l.items[at].removedSeq = seq
	delete(l.index, value)
	if len(l.items) > 2*l.len() {
		values := l.values()
		*l = list[T]{items: make([]listed[T], 0, len(values)), index: make(map[T]int, len(values))}
		for _, value := range values {
			l.add(value)
		}
	}
}

func (l *list[T]) values() []T {
	values := make([]T, 0, l.len())
	for _, item := range l.items {
		if item.removedSeq == 0 {
			values = append(values, item.value)
		}
	}
	return values
}

// withMember returns a sorted list with or without a value. It never changes the list that it is
// given, which calls made earlier may share.
func withMember[T cmp.Ordered](sorted []T, value T, on bool) []T {
	at, found := slices.BinarySearch(sorted, value)
	switch {
	case on && !found:
		return slices.Concat(sorted[:at], []T{value}, sorted[at:])
	case !on && found:
		return slices.Concat(sorted[:at], sorted[at+1:])
	}
	return sorted
}

func contains[T cmp.Ordered](sorted []T, value T) bool {
	_, found := slices.BinarySearch(sorted, value)
	return found
}

func overlap(a, b []wire.GroupID) bool {
	return slices.ContainsFunc(a, func(id wire.GroupID) bool { return contains(b, id) })
}

// A bitset grows when a bit is set.
type bitset []uint64

func (b bitset) has(i uint32) bool {
	var word uint64
	if int(i/64) < len(b) {
		word = b[i/64]
	}
	return word>>(i%64)&1 != 0
}

func (b *bitset) add(i uint32) {
	if missing := int(i/64) + 1 - len(*b); missing > 0 {
		*b = append(*b, make(bitset, missing)...)
	}
	(*b)[i/64] |= 1 << (i % 64)
}

func (b bitset) remove(i uint32) {
	if int(i/64) < len(b) {
		b[i/64] &^= 1 << (i % 64)
	}
}
