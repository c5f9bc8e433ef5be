//go:build !amd64

package world

func (s *sieve) sift(entries []entry, bodies []body) (moving, distant uint64) {
	return s.siftEach(entries, bodies)
}
