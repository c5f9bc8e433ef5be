package world

// The assembly joins an entry's flags and its body's in one word.
//
//nolint:unused // the assembly uses them
const (
	newsShift   = 16
	movingBits  = uint32(^(dirty | unsettled | pinned)) | uint32(^concealed)<<newsShift
	movingValue = uint32(inView) | uint32(changed)<<newsShift
	distantBits = uint32(^entryFlags(0)) | uint32(^(concealed|changed))<<newsShift
)

func (s *sieve) sift(entries []entry, bodies []body) (moving, distant uint64) {
	if len(entries) < 4 {
		return s.siftEach(entries, bodies)
	}
	return siftInFours(s, entries, &bodies[0])
}

// siftInFours is siftEach in SSE2, for 4 to 64 entries. It has no branch on an entry, so the processor
// waits for many bodies at once. It checks no bounds: every slot has a body, and bodies never shrinks.
//
//go:noescape
func siftInFours(s *sieve, entries []entry, bodies *body) (moving, distant uint64)
