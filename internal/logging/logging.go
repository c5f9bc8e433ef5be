// Package logging makes the relay's log: readable on a terminal, JSON elsewhere, never flooded by a peer, and never
// a reason to wait.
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

// A Log is a logger that any goroutine may use, and that never waits for its reader.
type Log struct {
	zerolog.Logger
	gate  levelGate
	queue queue
}

// New returns a log that writes to w. The format is "console", "json" or "auto". An unknown level is taken as "info".
func New(w io.Writer, format, level string) *Log {
	l := &Log{queue: queue{out: w}}
	l.queue.caughtUp = func(dropped uint64) {
		l.Error().Uint64("lines", dropped).Msg("log lines were dropped, because their reader was behind")
	}
	var out io.Writer = &l.queue
	if terminal := isTerminal(w); format == "console" || format == "auto" && terminal {
		out = zerolog.ConsoleWriter{
			Out:           out,
			NoColor:       !terminal || os.Getenv("NO_COLOR") != "",
			TimeFormat:    "15:04:05.000",
			FormatPrepare: escapeControls,
		}
	}
	l.SetLevel(level)
	l.Logger = zerolog.New(out).Sample(&l.gate).Hook(zerolog.HookFunc(stamp))
	return l
}

// SetLevel changes the level of this logger and of all that derive from it.
func (l *Log) SetLevel(level string) { l.gate.set(level) }

// Flush waits for the reader to take all lines: for half a second at most, and not for a reader that has been stuck as long.
func (l *Log) Flush() { l.queue.flush() }

// Dropped returns how many lines did not fit the queue, or could not be written.
func (l *Log) Dropped() uint64 {
	l.queue.mu.Lock()
	defer l.queue.mu.Unlock()
	return l.queue.dropped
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
