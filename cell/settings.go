package cell

import (
	"fmt"
	"math"
	"time"

	"github.com/throng-relay/throng/internal/wire"
)

// Setting is what Tune changes. Its unit is that of the relay's setting of the same name.
type Setting uint8

const (
	// Radius is how far a player sees.
	Radius = Setting(wire.SettingRadius)
	// Sendrate is the most states a second that a player gets for one object.
	Sendrate = Setting(wire.SettingSendrate)
	// MaxVisible is how many objects a player sees at most, the nearest first. 0 is no cap.
	MaxVisible = Setting(wire.SettingMaxVisible)
	// Budget is the most bytes a second for a player. 0 is no limit.
	Budget = Setting(wire.SettingBudget)
)

// Tune changes a setting for one player. A negative value restores the default.
func (l *Link) Tune(player PlayerID, setting Setting, value float32) error {
	return l.submitOnPlayer(&wire.Op{Kind: wire.OpTune, Player: player, Setting: wire.Setting(setting), Value: value})
}

// TuneAll changes a setting for all players. A negative value restores the relay's own.
func (l *Link) TuneAll(setting Setting, value float32) error {
	return l.submitSetting(wire.Op{Kind: wire.OpTune, Setting: wire.Setting(setting), Value: value})
}

// Subscribe asks for EventEnter and EventExit if views is true, and for EventDensity at an
// interval of at least 100 ms, or with 0 never. It replaces the earlier Subscribe.
func (l *Link) Subscribe(views bool, density time.Duration) error {
	ms := density.Milliseconds()
	if density != 0 && (ms < wire.MinDensityMS || ms > math.MaxUint32) {
		return fmt.Errorf("%w: density reports every %v; give 0, or from 100 ms to 49 days", ErrInvalid, density)
	}
	return l.submitSetting(wire.Op{Kind: wire.OpSubscribe, Views: views, DensityMS: uint32(ms)})
}

// Format says how plain players get states: on which channel, and in packets that hold prefix,
// of at most 64 bytes, and then one state or, with concatenate, as many as fit a datagram.
func (l *Link) Format(channel uint8, concatenate bool, prefix []byte) error {
	return l.submitSetting(wire.Op{Kind: wire.OpFormat, Channel: channel, Concatenate: concatenate, Data: append([]byte(nil), prefix...)})
}

func (l *Link) submitSetting(op wire.Op) error {
	err := l.submit(&op)
	if err == nil {
		l.world.settings[settingKey{op.Kind, op.Setting}] = op
	}
	return err
}
