package loadtest

import (
	"time"

	"github.com/throng-relay/throng/client"
)

// A NativeBot plays a game's own part through package client.
type NativeBot interface {
	Handle(event *client.Event)
	Step(player *client.Client)
}

// A PlainBot plays a game's own part in bare ENet packets.
type PlainBot interface {
	Handle(channel uint8, packet []byte)
	Step(send func(channel uint8, reliable bool, packet []byte) error)
}

// A Meter adds a bot's own measurements to the results. It may be used only while that bot is being called.
type Meter struct{ w *worker }

// Updates counts states that were decoded.
func (m Meter) Updates(n int) { m.w.totals.updates += int64(n) }

// StateAge records the age of a state.
func (m Meter) StateAge(age time.Duration) { m.w.samples.ages.add(age, 1) }

// RoundTrip records the time from an input to its answer.
func (m Meter) RoundTrip(d time.Duration) { m.w.samples.roundTrips.add(d, 1) }

// Violation records something that must not happen.
func (m Meter) Violation(text string) { m.w.findings.Violate("game", "%s", text) }
