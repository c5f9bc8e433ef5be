// Package logging makes the relay's log: readable on a terminal, JSON elsewhere, and never flooded by a peer.
package logging

import (
	"io"
	"os"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"
	"golang.org/x/term"
)

const timeLayout = "2006-01-02T15:04:05.000Z07:00"

// New returns a logger that writes to w from any goroutine, and a function that changes the level of that logger and
// of all that derive from it. The format is "console", "json" or "auto". An unknown level is taken as "info".
func New(w io.Writer, format, level string) (log zerolog.Logger, setLevel func(string)) {
	if terminal := isTerminal(w); format == "console" || format == "auto" && terminal {
		w = zerolog.ConsoleWriter{
			Out:           w,
			NoColor:       !terminal || os.Getenv("NO_COLOR") != "",
			TimeFormat:    "15:04:05.000",
			FormatPrepare: escapeControls,
		}
	}
	gate := new(levelGate)
	gate.set(level)
	return zerolog.New(zerolog.SyncWriter(w)).Sample(gate).Hook(zerolog.HookFunc(stamp)), gate.set
}

// stamp adds the time to the millisecond, which zerolog itself does only through a global.
func stamp(e *zerolog.Event, _ zerolog.Level, _ string) {
	e.Str(zerolog.TimestampFieldName, time.Now().Format(timeLayout))
}

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// A levelGate is a level that copies of a logger share. As a sampler, it is asked before a line is built.
type levelGate struct{ least atomic.Int32 }

func (g *levelGate) Sample(level zerolog.Level) bool { return int32(level) >= g.least.Load() }

func (g *levelGate) set(name string) {
	level, err := zerolog.ParseLevel(name)
	if err != nil || level == zerolog.NoLevel {
		level = zerolog.InfoLevel
	}
	g.least.Store(int32(level))
}

// escapeControls keeps users' text from moving the cursor or forging a line. The console writer quotes the values of
// fields by itself, but not the message, nor what JSON leaves unescaped inside lists and objects.
func escapeControls(fields map[string]any) error {
	for name, value := range fields {
		if _, isText := value.(string); !isText || name == zerolog.MessageFieldName {
			fields[name] = escapeValue(value)
		}
	}
	return nil
}

func escapeValue(value any) any {
	switch v := value.(type) {
	case string:
		return Escape(v)
	case []any:
		for i := range v {
			v[i] = escapeValue(v[i])
		}
	case map[string]any:
		escaped := make(map[string]any, len(v))
		for name, inner := range v {
			escaped[Escape(name)] = escapeValue(inner)
		}
		return escaped
	}
	return value
}

// Escape makes text safe for a terminal, by writing each character that does not print as a Go escape.
func Escape(text string) string {
	var b strings.Builder
	for _, r := range text {
		if strconv.IsPrint(r) {
			b.WriteRune(r)
		} else {
			b.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return b.String()
}
