package pick_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/throng-relay/throng/internal/pick"
)

func TestSmallestAgreesWithSorting(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		keys, spread := make([]uint64, random.IntN(120)), []uint64{1, 3, 100, 1<<64 - 1}[random.IntN(4)]
		for i := range keys {
			keys[i] = random.Uint64N(spread)
		}
		sorted, k := slices.Sorted(slices.Values(keys)), random.IntN(len(keys)+2)
		if random.IntN(4) == 0 {
			copy(keys, sorted)
		}
		pick.Smallest(keys, k)
		if k = min(k, len(keys)); k < len(keys) && keys[k] != sorted[k] {
			t.Fatalf("key %d of %v is not the next", k, keys)
		}
		slices.Sort(keys[:k])
		slices.Sort(keys[k:])
		if !slices.Equal(keys, sorted) {
			t.Fatalf("the first %d of %v are not the smallest of %v", k, keys, sorted)
		}
	}
}

func TestKeysOrderByRankThenID(t *testing.T) {
	keys := []uint64{pick.Key(0, 9), pick.Key(1e-40, 0), pick.Key(1.5, 2), pick.Key(1.5, 1<<32-1), pick.Key(3e38, 0)}
	if !slices.IsSorted(keys) || pick.Rank(keys[3]) != 1.5 || keys[4]>>63 != 0 {
		t.Fatalf("%x", keys)
	}
}
