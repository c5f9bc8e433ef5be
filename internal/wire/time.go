package wire

import "math"

// Time is a moment on the cell's clock: Fraction of the way from the end of Tick to the end of the next. It wraps as
// ticks do.
type Time struct {
	Tick     Tick
	Fraction float64 // from 0 to below 1
}

// Add returns the time so many ticks later, or for a negative number earlier.
func (t Time) Add(ticks float64) Time {
	sum := t.Fraction + ticks
	whole := math.Floor(sum)
	return Time{t.Tick + Tick(int64(whole)), min(sum-whole, 1-0x1p-53)}
}

// Sub returns how many ticks t is after other.
func (t Time) Sub(other Time) float64 {
	return float64(int32(t.Tick-other.Tick)) + t.Fraction - other.Fraction
}
