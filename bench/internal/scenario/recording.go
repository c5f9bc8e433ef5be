package scenario

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/throng-relay/throng/internal/config"
	"github.com/throng-relay/throng/internal/replay"
	"github.com/throng-relay/throng/internal/settings"
)

// Recording names a relay's past, which takes the place of the sample world and of the scenario's inputs.
type Recording struct {
	Dir      string  `doc:"A relay's record.dir. It is the world, or with a target or a cell_command only the bots' inputs."`
	From     string  `doc:"The time at which to start, as throng replay takes it. Empty is when the most players were in."`
	Multiply float64 `range:">0..1000" doc:"Bots for each recorded player, unless players is set."`
}

const (
	minDuration = 100 * time.Millisecond
	maxTickRate = 240
	maxPlayers  = 100_000
)

type stretchKey struct {
	dir, from string
	length    time.Duration
}

func (s *Scenario) recordingFaults() (faults []error) {
	switch r := s.Recording; {
	case r.Dir == "" && (r.From != "" || r.Multiply != 1):
		faults = append(faults, settings.Errorf("recording.dir", "recording.from and recording.multiply need a recording"))
	case r.Dir != "" && s.World.Brawl:
		faults = append(faults, settings.Errorf("recording.dir", "a recording does not go with world.brawl, whose bots play for themselves"))
	}
	return faults
}

// stretch reads a part of a recording once, so that all runs play the same one even while the recording grows.
func (l *Loader) stretch(s Scenario) (*replay.Stretch, error) {
	key := stretchKey{s.Recording.Dir, s.Recording.From, s.Warmup + s.Duration}
	if key == l.key {
		return l.last, nil
	}
	r, err := replay.Open(key.dir)
	if err != nil {
		return nil, fmt.Errorf("recording.dir: %w", err)
	}
	defer r.Close()
	var from time.Time
	if err := r.ParseTime("recording.from", key.from, &from); err != nil {
		return nil, err
	}
	stretch, err := r.Stretch(key.dir, from, key.length)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", key.dir, err)
	}
	l.key, l.last = key, stretch
	return stretch, nil
}

// recordedDefaults returns the values of the keys that asked leaves out, as its recording has them.
func recordedDefaults(asked Scenario, stretch *replay.Stretch) (Scenario, error) {
	s := Default()
	s.Stretch = stretch
	players := math.Round(float64(len(stretch.Slots)) * asked.Recording.Multiply)
	if players > maxPlayers {
		return s, fmt.Errorf("recording.multiply: %g times %d players is more than %d", asked.Recording.Multiply, len(stretch.Slots), maxPlayers)
	}
	s.Players = max(1, int(players))
	s.TickRate = min(max(1, int(math.Round(float64(stretch.Ticks)/stretch.Length.Seconds()))), maxTickRate)
	s.Duration = max(minDuration, min(s.Duration, stretch.Length-asked.Warmup))
	s.Relay.AOI.Enabled = stretch.Header.Spatial
	if stretch.Header.Plain {
		s.Relay.Players.Protocol = config.ProtocolPlain
	}
	now, number := stretch.Settings, func(f float32) string { return strconv.FormatFloat(float64(f), 'f', -1, 32) }
	tuned := map[string]string{
		"aoi.radius": number(now.Radius), "aoi.max_visible": strconv.Itoa(now.MaxVisible),
		"sync.sendrate": number(now.Sendrate), "sync.budget": strconv.Itoa(now.Budget),
	}
	r := settings.NewReader(&s.Relay)
	var faults []error
	for _, key := range config.Keys() {
		value, recorded := tuned[key.Name]
		if !recorded {
			value, recorded = now.Configured[key.Name]
		}
		// The other tables name files, addresses and limits of the recorded machine.
		if table, _, _ := strings.Cut(key.Name, "."); recorded && (table == "aoi" || table == "sync" || table == "governor") {
			faults = append(faults, r.Set(key.Name, value))
		}
	}
	return s, errors.Join(faults...)
}

func (s *Scenario) checkLength() error {
	if s.Warmup+s.Duration > s.Stretch.Length {
		return fmt.Errorf("from %s the recording runs unbroken for %s, which is less than warmup and duration, %s and %s",
			replay.Stamp(s.Stretch.From), s.Stretch.Length.Truncate(time.Millisecond), s.Warmup, s.Duration)
	}
	return nil
}
