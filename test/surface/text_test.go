package surface

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/throng-relay/throng/bench/cli"
	"github.com/throng-relay/throng/cell"
	"github.com/throng-relay/throng/client"
	"github.com/throng-relay/throng/internal/config"
)

var (
	comment = regexp.MustCompile(`(?s)/\*.*?\*/|//[^\n]*`)
	spaces  = regexp.MustCompile(`\s+`)
)

func squeeze(text string) string { return strings.TrimSpace(spaces.ReplaceAllString(text, " ")) }

func settingKeys(*testing.T) (lines []string) {
	for _, key := range config.Keys() {
		lines = append(lines, "relay "+key.Name+" "+key.Type)
	}
	for key, kind := range cli.ScenarioKeys() {
		lines = append(lines, "scenario "+key+" "+kind)
	}
	return lines
}

// defaults keeps what a file means by leaving a key out, and which keys change without a restart.
func defaults(*testing.T) (lines []string) {
	for _, key := range config.Keys() {
		lines = append(lines, key.Name+" = "+key.Default)
		if key.Live {
			lines = append(lines, key.Name+" is live")
		}
	}
	return lines
}

// names keeps the words that programs match on: reasons, kinds of event and environment variables.
func names(t *testing.T) (lines []string) {
	word := regexp.MustCompile(`^[a-z_]+$`) // an unknown value is named by its number
	for n := range 256 {
		for kind, value := range map[string]fmt.Stringer{
			"cell reason": cell.Reason(n), "client reason": client.Reason(n), "cell event": cell.EventKind(n), "client event": client.EventKind(n),
		} {
			if name := value.String(); word.MatchString(name) && name != "unknown" {
				lines = append(lines, fmt.Sprint(kind, " ", n, " ", name))
			}
		}
	}
	for reader, pattern := range map[string]string{"relay": packageDir(t, "config") + "/*.go", "drop-in": "sdk/c/src/dropin/*.c"} {
		for _, found := range regexp.MustCompile(`"(THRONG_\w*)"`).FindAllStringSubmatch(strings.Join(read(t, pattern), ""), -1) {
			lines = append(lines, reader+" variable "+found[1])
		}
	}
	return lines
}

// wireVectors keeps the bytes of each vector, so that mending a vector cannot hide a break.
func wireVectors(t *testing.T) (lines []string) {
	for line := range strings.Lines(read(t, "testdata/vectors.txt")[0]) {
		if fields := strings.Fields(line); len(fields) >= 3 && !strings.HasPrefix(line, "#") {
			if len(fields[2]) >= 400 {
				fields[2] = fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(fields[2])))
			}
			lines = append(lines, strings.Join(fields[:3], " "))
		}
	}
	return lines
}
