package replica

import (
	"github.com/throng-relay/throng/internal/config"
	"github.com/throng-relay/throng/internal/world"
)

func settingsOf(cfg config.Config) world.Settings {
	settings := world.Settings{
		Radius: float32(cfg.AOI.Radius), Sendrate: float32(cfg.Sync.Sendrate),
		MaxVisible: cfg.AOI.MaxVisible, Budget: cfg.Sync.Budget,
	}
	for _, ring := range cfg.Sync.Rings {
		settings.Rings = append(settings.Rings, world.Ring{Beyond: float32(ring.Beyond), Rate: float32(ring.Rate)})
	}
	return settings
}

// Configure takes over the operator's settings. What the cell has tuned stays, unless that very setting has changed.
func (r *Replica) Configure(cfg config.Config) {
	before, after, settings := r.configured, settingsOf(cfg), r.World.Settings()
	for setting := world.Radius; setting <= world.Budget; setting++ {
		if after.Get(setting) != before.Get(setting) {
			settings = settings.With(setting, after.Get(setting))
		}
	}
	settings.Rings = after.Rings
	r.World.Configure(settings)
	r.configured, r.Deltas, r.WantsRound = after, cfg.Sync.Deltas, true
}

// Retune makes a setting that the cell can also change take the configured value. It ignores other keys.
func (r *Replica) Retune(key string) {
	setting, ok := map[string]world.Setting{
		"aoi.radius": world.Radius, "sync.sendrate": world.Sendrate,
		"aoi.max_visible": world.MaxVisible, "sync.budget": world.Budget,
	}[key]
	if ok {
		r.tune(setting, -1)
	}
}

// tune changes a setting for every player. A negative value means the configured one.
func (r *Replica) tune(setting world.Setting, value float32) {
	if value < 0 {
		value = r.configured.Get(setting)
	}
	r.World.Configure(r.World.Settings().With(setting, value))
	r.WantsRound = true
}
