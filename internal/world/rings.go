package world

import (
	"cmp"
	"slices"
)

const (
	// farShare is the share of the radius beyond which the governor lowers the rate.
	farShare = 0.5
	// everyTurn is a rate of 1, in fixed point.
	everyTurn = 1 << 16
)

// rings are the operator's and the governor's together, nearest first.
type rings []ring

type ring struct {
	beyond2 float32 // a squared share of the radius
	change  uint32  // from the rate of the ring inside it; it wraps when that is higher
}

func mergeRings(configured []Ring, farRate float32) (merged rings) {
	all := slices.Clone(configured)
	if farRate > 0 {
		far := Ring{farShare, 1}
		for _, r := range configured {
			if r.Beyond <= farShare {
				far.Rate = r.Rate
			}
		}
		all = append(all, far)
		slices.SortStableFunc(all, func(a, b Ring) int { return cmp.Compare(a.Beyond, b.Beyond) })
	}
	inner := uint32(everyTurn)
	for _, r := range all {
		if r.Beyond >= farShare {
			r.Rate = lower(r.Rate, farRate)
		}
		rate := max(uint32(r.Rate*everyTurn), 1)
		merged, inner = append(merged, ring{r.Beyond * r.Beyond, rate - inner}), rate
	}
	return merged
}

// isTurn gives an object its ring's share of the turns, evenly spaced. It has no branch on the
// distance, which the processor could not predict.
func (rs rings) isTurn(d2, radius2 float32, turn uint32) bool {
	rate := uint32(everyTurn)
	for _, r := range rs {
		rate += r.change * uint32(count(d2 > r.beyond2*radius2))
	}
	return turn*rate%everyTurn < rate
}
