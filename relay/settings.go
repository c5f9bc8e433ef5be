package relay

import (
	"fmt"
	"maps"
	"slices"

	"github.com/throng-relay/throng/internal/config"
)

// Set changes one live setting until the next Reload. The value is written as for --set.
func (r *Relay) Set(key, value string) error {
	defer r.log.Flush()
	return liveSettings{r}.Set(map[string]string{key: value})
}

// Reload reads the settings and the key files again, and applies the live ones, which undoes any Set. A bad file
// changes nothing. The log has the outcome, and names each changed setting that needs a restart.
func (r *Relay) Reload() error {
	defer r.log.Flush()
	r.mu.Lock()
	defer r.mu.Unlock()
	next, needRestart, err := r.reread()
	if err == nil {
		err = r.apply(next)
	}
	if err != nil {
		r.log.Error().Err(err).Msg("reload failed, and nothing has changed")
		return configError{err}
	}
	if len(needRestart) > 0 {
		r.log.Warn().Strs("keys", needRestart).Msg("these settings need a restart, and keep their values until then")
	}
	r.log.Info().Msg("settings reloaded")
	return nil
}

// reread returns the settings in force with the source's live values laid over them.
func (r *Relay) reread() (next config.Config, needRestart []string, err error) {
	loaded, err := r.source.Load()
	if err != nil {
		return next, nil, err
	}
	live := map[string]string{}
	for _, key := range config.Diff(r.config, loaded) {
		if !key.Live {
			needRestart = append(needRestart, key.Name)
		} else if live[key.Name], err = loaded.Get(key.Name); err != nil {
			return next, nil, err
		}
	}
	next, err = withLive(r.config, live)
	return next, needRestart, err
}

func withLive(c config.Config, values map[string]string) (config.Config, error) {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		key, err := config.Lookup(name)
		if err != nil {
			return c, err
		}
		if !key.Live {
			return c, fmt.Errorf("%s needs a restart; change it in the file or with --set", key.Name)
		}
		if c, err = c.With(key.Name, values[name]); err != nil {
			return c, err
		}
	}
	return c, nil
}

func (r *Relay) apply(next config.Config) error {
	if err := r.applyToPlayers(next); err != nil {
		return err
	}
	for _, key := range config.Diff(r.config, next) {
		// Get fails only for an unknown key.
		from, _ := r.config.Get(key.Name)
		to, _ := next.Get(key.Name)
		r.log.Info().Str("key", key.Name).Str("from", from).Str("to", to).Msg("setting changed")
	}
	r.config = next
	r.log.SetLevel(next.Log.Level)
	return nil
}

// liveSettings gives the admin server what Relay need not export.
type liveSettings struct{ *Relay }

func (s liveSettings) Config() config.Config {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.config
}

func (s liveSettings) Set(values map[string]string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	next, err := withLive(s.config, values)
	if err == nil {
		err = s.apply(next)
	}
	if err != nil {
		return configError{err}
	}
	for name := range values {
		key, _ := config.Lookup(name) // withLive has found it
		s.engine.Retune(key.Name)     // the cell may have moved the value, even if the setting is as before
	}
	return nil
}
