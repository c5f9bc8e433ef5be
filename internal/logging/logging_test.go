package logging_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/throng-relay/throng/internal/logging"
)

func decodeLines(t *testing.T, log *logging.Log, out *bytes.Buffer) (lines []map[string]any) {
	t.Helper()
	log.Flush()
	for text := range strings.Lines(out.String()) {
		var line map[string]any
		if err := json.Unmarshal([]byte(text), &line); err != nil {
			t.Fatalf("%v in %q", err, text)
		}
		lines = append(lines, line)
	}
	out.Reset()
	return lines
}

func TestAutoIsJSONOffATerminal(t *testing.T) {
	var out bytes.Buffer
	log := logging.New(&out, "auto", "info")
	log.Info().Int("player", 7).Msg("joined")
	line := decodeLines(t, log, &out)[0]
	stamp, _ := line["time"].(string)
	if _, err := time.Parse(time.RFC3339, stamp); err != nil || line["message"] != "joined" || line["player"] != 7.0 {
		t.Errorf("got %v, %v", line, err)
	}
}

func TestLevelChangesForDerivedLoggers(t *testing.T) {
	var out bytes.Buffer
	log := logging.New(&out, "json", "warn")
	derived := logging.Limited(log.With().Str("part", "cell").Logger())
	for range 100 {
		derived.Info().Msg("hidden, and takes none of the allowance")
	}
	log.SetLevel("debug")
	derived.Debug().Msg("shown")
	if lines := decodeLines(t, log, &out); len(lines) != 1 || lines[0]["message"] != "shown" || lines[0]["left_out"] != nil {
		t.Errorf("got %v", lines)
	}
}

func TestConsoleEscapesUsersText(t *testing.T) {
	const name = "Zoë\x1b[2J\r\nINF forged\u009b\u202e\x7f"
	var out bytes.Buffer
	log := logging.New(&out, "console", "info")
	log.Info().Str("name", name).Strs("names", []string{name}).Interface("claims", map[string]string{name: name}).
		Err(errors.New(name)).Msg("kicked " + name)
	log.Flush()
	line := strings.TrimSuffix(out.String(), "\n")
	if strings.ContainsAny(line, "\x1b\r\n\u009b\u202e\x7f") || !strings.Contains(line, `kicked Zoë\x1b[2J\r\nINF forged`) {
		t.Errorf("got %q", line)
	}
}

func TestLimitedSaysHowManyWereLeftOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out bytes.Buffer
		log := logging.New(&out, "json", "info")
		noisy, other := logging.Limited(log.Logger), logging.Limited(log.Logger)
		for range 1000 {
			noisy.Warn().Msg("bad datagram")
		}
		other.Warn().Msg("has an allowance of its own")
		if lines := decodeLines(t, log, &out); len(lines) != 11 {
			t.Errorf("got %d lines, want 11", len(lines))
		}
		time.Sleep(2 * time.Second)
		noisy.Warn().Msg("bad datagram")
		noisy.Warn().Msg("bad datagram")
		if lines := decodeLines(t, log, &out); len(lines) != 2 || lines[0]["left_out"] != 990.0 || lines[1]["left_out"] != nil {
			t.Errorf("got %v", lines)
		}
	})
}
