package scenario

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/throng-relay/throng/configs"
	"github.com/throng-relay/throng/internal/config"
	"github.com/throng-relay/throng/internal/replay"
	"github.com/throng-relay/throng/internal/settings"
)

const relayPrefix = "relay."

// Names lists the built-in scenarios.
func Names() []string {
	files, _ := fs.Glob(configs.Scenarios, "scenarios/*.toml") // fails only for a bad pattern
	for i, file := range files {
		files[i] = stem(file)
	}
	return files
}

func stem(path string) string { return strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)) }

// Load reads a built-in scenario, a file or a recording's directory, and then the KEY=VALUE overrides, which may name a
// relay's settings too.
func Load(nameOrPath string, set []string) (Scenario, error) {
	return new(Loader).Load(nameOrPath, set)
}

// A Loader loads the scenarios of a series.
type Loader struct {
	key  stretchKey
	last *replay.Stretch
}

// Load is the function Load. It keeps what it has read of a recording.
func (l *Loader) Load(nameOrPath string, set []string) (Scenario, error) {
	s, err := loadOver(Default(), nameOrPath, set)
	if err != nil || s.Recording.Dir == "" {
		return s, err
	}
	stretch, err := l.stretch(s)
	if err == nil {
		s, err = recordedDefaults(s, stretch)
	}
	if err == nil {
		s, err = loadOver(s, nameOrPath, set)
	}
	if err != nil {
		return Scenario{}, err
	}
	return s, s.checkLength()
}

func loadOver(s Scenario, nameOrPath string, set []string) (Scenario, error) {
	s.Name = stem(nameOrPath)
	r := settings.NewReader(&s)
	if err := errors.Join(read(r, nameOrPath), r.Overrides(qualify(set))); err != nil {
		return Scenario{}, err
	}
	if err := r.Finish(); err != nil {
		return Scenario{}, err
	}
	return s, nil
}

func read(r *settings.Reader, nameOrPath string) error {
	if slices.Contains(Names(), nameOrPath) {
		data, err := configs.Scenarios.ReadFile("scenarios/" + nameOrPath + ".toml")
		if err != nil {
			return err
		}
		return r.TOML(nameOrPath, data)
	}
	info, err := os.Stat(nameOrPath)
	if err == nil && info.IsDir() {
		return r.Set("recording.dir", strconv.Quote(nameOrPath))
	}
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s is neither a file nor a built-in scenario (%s)", settings.Quote(nameOrPath), strings.Join(Names(), ", "))
	}
	text, err := settings.ReadText(nameOrPath)
	if err != nil {
		return err
	}
	if strings.TrimSpace(text) == "" {
		return fmt.Errorf("%s is empty; a scenario needs a key at least, such as players = 100", settings.Quote(nameOrPath))
	}
	return r.TOML(nameOrPath, []byte(text))
}

// qualify puts "relay." before each override that lies in one of the relay's tables.
func qualify(set []string) []string {
	qualified := slices.Clone(set)
	for i, pair := range set {
		pair = strings.TrimSpace(pair)
		key, _, _ := strings.Cut(pair, "=")
		table, _, dotted := strings.Cut(strings.ToLower(key), ".")
		if dotted && slices.ContainsFunc(config.Keys(), func(k config.Key) bool { return strings.HasPrefix(k.Name, table+".") }) {
			qualified[i] = relayPrefix + pair
		}
	}
	return qualified
}

// Keys lists the scenario's own keys, without the relay's.
func Keys() []settings.Field {
	return slices.DeleteFunc(settings.Fields(Default()), func(f settings.Field) bool {
		return strings.HasPrefix(f.Key, relayPrefix)
	})
}

// TOML writes the scenario as a file that Load reads back, without the password in cluster.url.
func (s Scenario) TOML() string {
	s.Relay.Cluster.URL = settings.HideCredentials(s.Relay.Cluster.URL)
	return settings.Format(s)
}

// SameServers reports whether the two scenarios ask the same of the relay and the cell, players aside.
func (s Scenario) SameServers(other Scenario) bool {
	return len(config.Diff(s.Relay, other.Relay)) == 0 && s.World == other.World && s.NPCs == other.NPCs &&
		s.IdleNPCs == other.IdleNPCs && s.Link == other.Link && s.RelayCores == other.RelayCores && s.RelayProgram == other.RelayProgram
}
