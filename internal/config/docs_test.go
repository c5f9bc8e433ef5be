package config_test

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/throng-relay/throng/internal/config"
)

var update = flag.Bool("update", false, "rewrite the tables in docs/configuration.md")

const (
	manualPath   = "../../docs/configuration.md"
	tablesMarker = "<!-- The rest is written by: go test ./internal/config -update -->\n"
)

func settingTables() string {
	var b strings.Builder
	current := ""
	for _, key := range config.Keys() {
		if section, _, _ := strings.Cut(key.Name, "."); section != current {
			current = section
			fmt.Fprintf(&b, "\n### %s\n\n| Setting | Type | Default | Allowed | Change | Meaning |\n|---|---|---|---|---|---|\n", section)
		}
		change := "restart"
		if key.Live {
			change = "live"
		}
		fmt.Fprintf(&b, "| `%s` | %s | `%s` | %s | %s | %s |\n", key.Name, key.Type, key.Default, cmp.Or(key.Range, "–"), change, key.Doc)
	}
	return b.String()
}

// Settings are promised for good, so a change to one must show as a change to the manual.
func TestManualListsEverySetting(t *testing.T) {
	manual, err := os.ReadFile(manualPath)
	if err != nil {
		t.Fatal(err)
	}
	prose, tables, _ := strings.Cut(strings.ReplaceAll(string(manual), "\r\n", "\n"), tablesMarker)
	if *update {
		if err := os.WriteFile(manualPath, []byte(prose+tablesMarker+settingTables()), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if tables != settingTables() {
		t.Error("docs/configuration.md differs from the code; run `go test ./internal/config -update` and read the diff")
	}
}

func TestEverySettingIsDescribedAndTakesItsDefault(t *testing.T) {
	for _, key := range config.Keys() {
		cfg, err := config.Source{Env: []string{
			config.EnvPrefix + strings.ToUpper(strings.Replace(key.Name, ".", "_", 1)) + "=" + key.Default,
		}}.Load()
		if err != nil || key.Doc == "" || config.Diff(cfg, config.Default()) != nil {
			t.Errorf("%+v: %v", key, err)
		}
	}
}
