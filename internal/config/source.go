package config

import (
	"errors"

	"github.com/throng-relay/throng/internal/settings"
)

// EnvPrefix starts the name of every environment variable: THRONG_AOI_RADIUS sets aoi.radius.
const EnvPrefix = "THRONG_"

// A Source says where a relay's settings come from. Set wins over Env, Env over File, and File over the defaults.
type Source struct {
	File string   // a TOML file, or empty
	Set  []string // KEY=VALUE
	Env  []string // NAME=VALUE, as from os.Environ
}

// Load reads and checks the settings. Each line of an error names one fault and where it is.
func (s Source) Load() (Config, error) {
	c := Default()
	r := settings.NewReader(&c)
	var fileErr error
	if s.File != "" {
		fileErr = r.File(s.File)
	}
	if err := errors.Join(fileErr, r.Env(EnvPrefix, s.Env), r.Overrides(s.Set)); err != nil {
		return Config{}, err
	}
	if err := r.Finish(); err != nil {
		return Config{}, err
	}
	return c, nil
}

// With returns a copy of c in which key has value, written as for --set. On an error it returns c unchanged.
func (c Config) With(key, value string) (Config, error) {
	changed := c
	r := settings.NewReader(&changed)
	if err := r.Set(key, value); err != nil {
		return c, err
	}
	if err := r.Finish(); err != nil {
		return c, err
	}
	return changed, nil
}

// Validate checks a Config that was built in code as Load checks one that was read.
func (c Config) Validate() error {
	return settings.NewReader(&c).Finish()
}
