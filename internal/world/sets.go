package world

import (
	"cmp"
	"maps"
	"slices"

	"github.com/throng-relay/throng/internal/wire"
)

type objectSet map[*Object]struct{}

// oldestFirst gives the set an order, for when it shows on the wire.
func (s objectSet) oldestFirst() []*Object {
	return slices.SortedFunc(maps.Keys(s), func(a, b *Object) int {
		return cmp.Or(cmp.Compare(a.bornRound, b.bornRound), cmp.Compare(a.bornSeq, b.bornSeq))
	})
}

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
