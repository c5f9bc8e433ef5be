package scenario

import (
	"time"

	"github.com/throng-relay/throng/internal/settings"
)

// Kinds of spell.
const (
	SpellPause       = "pause"
	SpellThrottle    = "throttle"
	SpellBlockLog    = "block_log"
	SpellJoin        = "join"
	SpellLeave       = "leave"
	SpellDestroyIdle = "destroy_idle"
)

// A Spell is a disturbance during the measured window.
type Spell struct {
	Kind  string        `enum:"pause,throttle,block_log,join,leave,destroy_idle" required:"true" doc:"What happens."`
	At    time.Duration `range:"0s..1h" doc:"When it starts, from the start of the window."`
	For   time.Duration `range:"0s..1h" doc:"How long it lasts."`
	Every time.Duration `range:"0s..1h" doc:"From one start to the next. 0 is once."`
	Share float64       `range:"0..1" doc:"Of the time that a throttle takes, or of the players, probes aside, that join or leave."`
}

// NeedsRelayProcess reports whether the spell acts on the relay's process, and so cannot be used with a target.
func (s Spell) NeedsRelayProcess() bool {
	return s.Kind == SpellPause || s.Kind == SpellThrottle || s.Kind == SpellBlockLog
}

func (s *Scenario) spellFaults() (faults []error) {
	joins := 0
	for i, spell := range s.Spells {
		require := func(holds bool, text string) {
			if !holds {
				faults = append(faults, settings.Errorf("spells", "number %d (%s) %s", i+1, spell.Kind, text))
			}
		}
		require(spell.At < s.Duration && spell.At+spell.For <= s.Duration, "does not fit in the window; raise duration")
		require(spell.Every == 0 || spell.Every >= spell.For+time.Second, "needs `every` to be at least a second more than `for`")
		require(spell.For > 0 || spell.Kind == SpellJoin || spell.Kind == SpellDestroyIdle, "needs a length in `for`")
		require(spell.Share > 0 == (spell.Kind == SpellThrottle || spell.Kind == SpellJoin || spell.Kind == SpellLeave),
			"must have a share above 0 if it is a throttle, a join or a leave, and none otherwise")
		switch spell.Kind {
		case SpellJoin:
			joins++
			require(joins == 1 && spell.Every == 0, "can happen only once")
		case SpellDestroyIdle:
			require(s.IdleNPCs > 0, "needs idle_npcs")
		}
	}
	return faults
}
