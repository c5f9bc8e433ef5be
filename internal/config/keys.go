package config

import "github.com/throng-relay/throng/internal/settings"

// A Key describes one setting.
type Key struct {
	Name    string // such as "aoi.radius"
	Type    string // boolean, integer, number, size, duration, string or list
	Default string // as in TOML
	Range   string // in words; empty if the type says it all
	Live    bool   // a change takes effect without a restart
	Doc     string
}

// Keys lists every setting.
func Keys() []Key {
	var keys []Key
	for _, f := range settings.Fields(Config{}) {
		keys = append(keys, describe(f))
	}
	return keys
}

// Lookup finds a setting by its name in any letter case. The error names the nearest one.
func Lookup(name string) (Key, error) {
	f, err := settings.Lookup(Config{}, name)
	if err != nil {
		return Key{}, err
	}
	return describe(f), nil
}

// Diff lists the settings in which a and b differ.
func Diff(a, b Config) []Key {
	var keys []Key
	for _, f := range settings.Fields(a) {
		if !f.Same(a, b) {
			keys = append(keys, describe(f))
		}
	}
	return keys
}

func describe(f settings.Field) Key {
	return Key{
		Name:    f.Key,
		Type:    f.Type(),
		Default: f.Text(Default()),
		Range:   f.Allowed(),
		Live:    f.Tag.Get("live") == "true",
		Doc:     f.Tag.Get("doc"),
	}
}

// Get returns a setting's value as TOML, which With takes back. Credentials in cluster.url are hidden.
func (c Config) Get(key string) (string, error) {
	f, err := settings.Lookup(c, key)
	if err != nil {
		return "", err
	}
	return f.Text(c.shown()), nil
}

// Values returns every setting by name, ready for JSON: durations are strings, and sizes numbers of bytes.
// Credentials in cluster.url are hidden.
func (c Config) Values() map[string]any {
	shown, values := c.shown(), map[string]any{}
	for _, f := range settings.Fields(c) {
		values[f.Key] = f.Value(shown)
	}
	return values
}

// TOML writes every setting as a file would. Credentials in cluster.url are hidden.
func (c Config) TOML() string { return settings.Format(c.shown()) }

func (c Config) shown() Config {
	c.Cluster.URL = c.Cluster.String()
	return c
}

// String returns the URL without its credentials, for logs and messages.
func (c Cluster) String() string { return settings.HideCredentials(c.URL) }
