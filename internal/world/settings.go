package world

import (
	"cmp"
	"math"

	"github.com/throng-relay/throng/internal/wire"
)

// Settings apply to every viewer that has no value of its own.
type Settings struct {
	Radius     float32
	Sendrate   float32
	MaxVisible int // 0 is no cap
	Budget     int // bytes a second; 0 is none
	Rings      []Ring
}

// A Ring gives objects beyond a share of the radius a share of the updates.
type Ring struct{ Beyond, Rate float32 }

// A Restraint is the governor's ceiling on every viewer. A zero field restrains nothing.
type Restraint struct {
	Rate       float32 // of all objects, as a share
	Sendrate   float32 // what that share comes to
	FarRate    float32 // beyond half the radius, as a share of that
	MaxVisible int
	Radius     float32
}

// Far returns the share of their updates that far objects get.
func (r Restraint) Far() float32 { return cmp.Or(r.Rate, 1) * cmp.Or(r.FarRate, 1) }

// Limits are the settings in force for one viewer.
type Limits struct {
	Radius     float32 // 0 with interest off
	Sendrate   float32
	MaxVisible int
	Budget     int
}

// A Setting is one that the cell can tune, numbered as on the wire.
type Setting uint8

// The settings.
const (
	Radius Setting = iota
	Sendrate
	MaxVisible
	Budget
	settingCount
)

type override struct {
	value float32
	set   bool
}

// With returns the settings with one changed. A value out of range is taken as the nearest in it.
func (s Settings) With(setting Setting, value float32) Settings {
	switch setting {
	case Radius:
		s.Radius = min(max(value, math.SmallestNonzeroFloat32), 1e6)
	case Sendrate:
		s.Sendrate = min(max(value, 0.1), 1000)
	case MaxVisible:
		s.MaxVisible = int(min(value, 1e6))
	case Budget:
		s.Budget = int(min(value, 1<<30))
	}
	return s
}

// Get returns one setting.
func (s Settings) Get(setting Setting) float32 {
	return [...]float32{s.Radius, s.Sendrate, float32(s.MaxVisible), float32(s.Budget)}[setting]
}

// A tuning is what the operator, the cell and the governor have set for all viewers.
type tuning struct {
	spatial   bool // interest is on
	settings  Settings
	restraint Restraint
	rings     rings  // merged from settings and restraint
	version   uint32 // counts the changes to settings and restraint
}

// Settings returns the settings for all, before any restraint.
func (w *World) Settings() Settings { return w.settings }

// Configure replaces the settings for all.
func (w *World) Configure(settings Settings) {
	w.settings, w.rings = settings, mergeRings(settings.Rings, w.restraint.FarRate)
	w.version++
}

// Restrain replaces the governor's ceilings.
func (w *World) Restrain(restraint Restraint) {
	w.restraint, w.rings = restraint, mergeRings(w.settings.Rings, restraint.FarRate)
	w.version++
}

// Limits returns what applies to a viewer that has no values of its own.
func (w *World) Limits() Limits { return w.limit(w.settings) }

// Limits returns what applied to the viewer in its latest round.
func (v *Viewer) Limits() Limits { return v.limits }

func (v *Viewer) tune(setting Setting, value float32) {
	v.overrides[setting] = override{value, value >= 0}
	v.version = 0
}

func (t *tuning) settingsOf(v *Viewer) Settings {
	s := t.settings
	for setting, o := range v.overrides {
		if o.set {
			s = s.With(Setting(setting), o.value)
		}
	}
	return s
}

func (t *tuning) limit(s Settings) Limits {
	if !t.spatial {
		return Limits{Sendrate: s.Sendrate, Budget: s.Budget}
	}
	r := &t.restraint
	return Limits{lower(s.Radius, r.Radius), lower(s.Sendrate, r.Sendrate), lower(s.MaxVisible, r.MaxVisible), s.Budget}
}

func (t *tuning) slack() float32 { return t.settings.Radius * objectSlack }

func (t *tuning) unbounded(o *Object) bool { return o.Scope == wire.Global || !t.spatial }

// lower returns the tighter of two limits, where zero is none.
func lower[T int | float32](a, b T) T {
	if a == 0 || b == 0 {
		return a + b
	}
	return min(a, b)
}
