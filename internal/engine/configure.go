package engine

import (
	"errors"
	"fmt"

	"golang.org/x/time/rate"

	"github.com/throng-relay/throng/internal/config"
	"github.com/throng-relay/throng/internal/world"
)

// ErrClosed is returned by an Engine that has been closed.
var ErrClosed = errors.New("the relay has stopped")

// Apply takes over the settings that can change while the relay runs, and reads the token keys
// again. After an error nothing has changed.
func (e *Engine) Apply(cfg config.Config) error {
	err := ErrClosed
	e.ask(func() { err = e.configure(cfg) })
	return err
}

// Retune makes a setting that the cell can also change take the configured value, even if that is
// the same as before. It ignores other keys.
func (e *Engine) Retune(key string) {
	setting, ok := map[string]world.Setting{
		"aoi.radius": world.Radius, "sync.sendrate": world.Sendrate,
		"aoi.max_visible": world.MaxVisible, "sync.budget": world.Budget,
	}[key]
	if ok {
		e.ask(func() { e.tuneAll(setting, -1) })
	}
}

func (e *Engine) configure(cfg config.Config) error {
	keys, err := cfg.Token.Keys(e.secrets.Token)
	if err != nil {
		return err
	}
	if e.plain && keys.Len() > 0 {
		return fmt.Errorf("token.key_files: plain players cannot present a token; use players.protocol = %q", config.ProtocolNative)
	}
	e.verifier.SetKeys(keys)
	e.useTokens = keys.Len() > 0

	// What the cell has tuned stays, unless the operator changes that very setting.
	before, after, settings := settingsOf(e.config), settingsOf(cfg), e.world.Settings()
	for setting := world.Radius; setting <= world.Budget; setting++ {
		if after.Get(setting) != before.Get(setting) {
			settings = settings.With(setting, after.Get(setting))
		}
	}
	settings.Rings = after.Rings
	e.world.Configure(settings)
	e.schedule.roundWanted = true

	if cfg.Governor != e.config.Governor {
		e.releaseGovernor()
	}
	e.config = cfg
	e.admission.pace.SetLimit(rate.Limit(cfg.Players.JoinRate))
	e.admission.pace.SetBurst(max(cfg.Players.JoinRate/joinBatches, 1))
	e.door.limitAddresses(cfg.Players)
	e.publishGauges()
	return nil
}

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

// tuneAll changes a setting for every player. A negative value means the configured one.
func (e *Engine) tuneAll(setting world.Setting, value float32) {
	if value < 0 {
		value = settingsOf(e.config).Get(setting)
	}
	e.world.Configure(e.world.Settings().With(setting, value))
	e.schedule.roundWanted = true
}
