package report

import (
	"math"
	"strconv"
)

const missing = "–"

// plain writes about three digits.
func plain(f Figure) string {
	v := float64(f)
	switch {
	case !f.Known():
		return missing
	case v == math.Trunc(v) || math.Abs(v) >= 100:
		return strconv.FormatFloat(v, 'f', 0, 64)
	default:
		rounded, _ := strconv.ParseFloat(strconv.FormatFloat(v, 'g', 3, 64), 64)
		return strconv.FormatFloat(rounded, 'f', -1, 64)
	}
}

func scaled(f Figure, gap, unit string) string {
	if !f.Known() {
		return missing
	}
	for _, prefix := range []string{"", "k", "M"} {
		if f < 999.5 {
			return plain(f) + gap + prefix + unit
		}
		f /= 1000
	}
	return plain(f) + gap + "G" + unit
}

func in(unit string) func(Figure) string {
	return func(f Figure) string {
		if !f.Known() {
			return missing
		}
		return plain(f) + " " + unit
	}
}

func count(f Figure) string    { return scaled(f, "", "") }
func size(f Figure) string     { return scaled(f, " ", "B") }
func byteRate(f Figure) string { return scaled(f, " ", "B/s") }
func millis(f Figure) string   { return in("ms")(f) }
func cores(f Figure) string    { return in("cores")(Figure(math.Round(float64(f)*1000) / 1000)) }

// percent rounds down, so that 100% means all.
func percent(f Figure) string {
	if !f.Known() {
		return missing
	}
	return strconv.FormatFloat(math.Floor(float64(f)*1e4+1e-6)/100, 'f', -1, 64) + "%"
}
