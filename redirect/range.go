// Package redirect has the two parts that move a player from a welcome port to a port of its own:
// a pool that hands out ports, and single-use tickets that identify the player on its new port.
//
// It opens no socket and reads no clock. Nothing in it is safe for concurrent use.
package redirect

import (
	"fmt"
	"strconv"
	"strings"
)

// A Range is the ports from First to Last, both included. Port 0 is in no range.
type Range struct{ First, Last uint16 }

// ParseRange reads a range such as "20000-29999", or a single port.
func ParseRange(text string) (Range, error) {
	firstText, lastText, isPair := strings.Cut(text, "-")
	if !isPair {
		lastText = firstText
	}
	first, firstErr := strconv.ParseUint(strings.TrimSpace(firstText), 10, 16)
	last, lastErr := strconv.ParseUint(strings.TrimSpace(lastText), 10, 16)
	if firstErr != nil || lastErr != nil || first == 0 || last == 0 {
		return Range{}, fmt.Errorf(`%q is not a range of ports from 1 to 65535; write it as "20000-29999"`, text)
	}
	if last < first {
		return Range{}, fmt.Errorf(`%q ends before it starts; write it as "%d-%d"`, text, last, first)
	}
	return Range{uint16(first), uint16(last)}, nil
}

// Len is the number of ports in the range.
func (r Range) Len() int { return max(0, int(r.Last)-int(max(r.First, 1))+1) }

// String is the form that ParseRange reads.
func (r Range) String() string { return fmt.Sprintf("%d-%d", r.First, r.Last) }
