package replay

import (
	"fmt"
	"strings"
	"time"

	"github.com/throng-relay/throng/internal/settings"
)

// ParseTime reads a time of the recording as people write it, for a flag or a key. It leaves at alone if the text is empty.
func (r *Reader) ParseTime(flag, text string, at *time.Time) error {
	if text == "" {
		return nil
	}
	moment, ok := parseTime(text, r.Start(), r.End)
	if !ok {
		return fmt.Errorf("%s: %s is not a time; write it as 14:03, 2027-01-31T14:03:00, +90s or -5m", flag, settings.Quote(text))
	}
	*at = moment
	return nil
}

func parseTime(text string, start time.Time, end func() time.Time) (time.Time, bool) {
	if offset, err := time.ParseDuration(text); err == nil && text[0] == '+' {
		return start.Add(offset), true
	} else if err == nil && text[0] == '-' {
		return end().Add(offset), true
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04"} {
		if at, err := time.ParseInLocation(layout, strings.Replace(text, " ", "T", 1), time.Local); err == nil {
			return at, true
		}
	}
	for _, layout := range []string{time.TimeOnly, "15:04"} {
		if clock, err := time.Parse(layout, text); err == nil {
			last := end().Local()
			at := time.Date(last.Year(), last.Month(), last.Day(), clock.Hour(), clock.Minute(), clock.Second(), clock.Nanosecond(), time.Local)
			if before := at.AddDate(0, 0, -1); at.After(last) && !before.Before(start) {
				return before, true
			}
			return at, true
		}
	}
	return time.Time{}, false
}
