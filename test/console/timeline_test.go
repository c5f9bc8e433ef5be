//go:build outside

package console

import (
	"strings"
	"testing"
	"time"

	"github.com/go-rod/rod/lib/input"
	"github.com/rs/zerolog"

	"github.com/throng-relay/throng/internal/admin"
	"github.com/throng-relay/throng/internal/config"
	"github.com/throng-relay/throng/internal/past"
	"github.com/throng-relay/throng/internal/replay"
)

func serveRecording(t *testing.T) (address string) {
	t.Helper()
	reader, err := replay.Open("../../testdata/recording-1")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(reader.Close)
	cfg := config.Default()
	cfg.Admin.Listen = "127.0.0.1:0"
	relay, err := past.New(reader, time.Time{}, cfg)
	if err != nil {
		t.Fatal(err)
	}
	server, err := admin.Start(admin.Options{Engine: relay, Settings: relay, Metrics: relay.Metrics, Log: zerolog.Nop()})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { server.Close() })
	return server.Addr()
}

func TestTheTimelineExplainsAPlayerWhoHasLeft(t *testing.T) {
	t.Parallel()
	p := open(t, serveRecording(t))
	enter := func(selector, text string) {
		p.MustElement(selector).MustSelectAllText().MustInput(text).MustType(input.Enter)
	}

	p.MustElement("#timeline-play").MustClick()
	p.awaitText("#players-count", "1") // player 2 has been kicked
	p.awaitText("#timeline-play", "Play")
	p.awaitText("#objects", "1") // of the second cell

	enter("#timeline-to", "+1s")
	p.awaitPart("#timeline-now", "tick 45")
	p.awaitPart("#players", "Player 2")
	p.MustElement("#players tr:nth-child(2)").MustClick()
	p.MustElement("#why-id").MustWaitVisible()
	enter("#why-id", "9")
	p.awaitPart("#why", "rides on object 3")
	p.awaitPart("#why", "network")
	if facts := p.text("#selection"); strings.Contains(facts, "Kick") || strings.Contains(facts, "Address") || !strings.Contains(facts, "In view") {
		t.Errorf("the card says:\n%s", facts)
	}

	p.MustElement("#timeline-on").MustClick()
	p.awaitPart("#timeline-now", "tick 46")
	p.MustElement("#timeline-back").MustClick()
	p.awaitPart("#timeline-now", "tick 45")
	enter("#timeline-to", "+1h")
	p.awaitPart("#timeline-note", "the recording ends at")
	p.pointAt("#timeline-range", 0.98)
	p.Mouse.MustClick("left")
	p.awaitText("#timeline-note", "")
	p.awaitPart("#selection-fate", "no longer on this relay")
}
