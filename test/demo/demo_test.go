//go:build outside

package demo

import (
	"fmt"
	"math"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-rod/rod/lib/input"
	"github.com/go-rod/rod/lib/proto"
)

const bots = 6

// A session is one tab's player. With so few bots the field is small, so the ship is never far.
type session struct {
	tab
	demo demo
	id   int
}

func (d demo) sessionOf(p tab) session {
	s := session{tab: p, demo: d}
	p.await("the relay to list the player", func() bool {
		s.id = d.named(p.MustElement("#name").MustProperty("value").Str()).ID
		return s.id != 0
	})
	return s
}

func (s session) player() (p player) {
	s.t.Helper()
	s.demo.call(http.MethodGet, fmt.Sprint("players/", s.id), &p)
	return p
}

// run goes east or west, whichever has room, until the relay has the runner 2 m further that way and no other.
func (s session) run(start func(east bool), stop func(east bool)) {
	s.t.Helper()
	from := s.player().Focus
	east := from.X < 0
	start(east)
	s.await("the runner to move", func() bool {
		at := s.player().Focus
		if math.Abs(at.Y-from.Y) > 0.01 { // it has started again elsewhere, or slid along the edge
			stop(east)
			from, east = at, at.X < 0
			start(east)
		}
		return east && at.X > from.X+2 || !east && at.X < from.X-2
	})
	stop(east)
}

func (s session) runByKeys() {
	s.t.Helper()
	keys := map[bool]input.Key{true: input.KeyD, false: input.KeyA}
	s.run(func(east bool) { s.check(s.Keyboard.Press(keys[east])) }, func(east bool) { s.check(s.Keyboard.Release(keys[east])) })
}

func (s session) runByThumb() {
	s.t.Helper()
	s.run(func(east bool) {
		s.Touch.MustStart(&proto.InputTouchPoint{X: 90, Y: 400}).MustMove(&proto.InputTouchPoint{X: map[bool]float64{true: 140, false: 40}[east], Y: 400})
	}, func(bool) { s.Touch.MustEnd() })
}

func (s session) check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

// playsOver also proves that the session has lasted, since the relay is asked for the same id.
func (s session) playsOver(shown, transport string) {
	s.t.Helper()
	s.awaitPlaying(shown)
	s.runByKeys()
	if got := s.player().Transport; got != transport {
		s.t.Fatalf("the page says %s, and the relay %s", shown, got)
	}
}

// playsOverWebTransport tries again by the page's switch, since on a busy machine WebSocket may win the race.
func (s session) playsOverWebTransport() {
	s.t.Helper()
	tried := time.Now()
	s.await("WebTransport", func() bool {
		transport := s.text("#transport")
		if transport == "WebSocket" && time.Since(tried) > 3*time.Second {
			s.click("#websocket", 0.5)
			s.click("#websocket", 0.5)
			tried = time.Now()
		}
		return transport == "WebTransport"
	})
	s.playsOver("WebTransport", "webtransport")
}

func (s session) say(text string) {
	s.Keyboard.MustType(input.Enter)
	s.MustInsertText(text)
	s.Keyboard.MustType(input.Enter)
}

// boardShip steers by where the relay says that the ship is.
func (s session) boardShip() {
	var held []input.Key
	var pressed time.Time
	hold := func(keys []input.Key) {
		if slices.Equal(keys, held) {
			return
		}
		for _, key := range held {
			s.check(s.Keyboard.Release(key))
		}
		for _, key := range keys {
			s.check(s.Keyboard.Press(key))
		}
		held = keys
	}
	s.await("the ship", func() bool {
		var ship struct {
			Fields []struct {
				Value float64 `json:",string"`
			}
		}
		s.demo.call(http.MethodGet, "objects/2", &ship)
		at := s.player().Focus
		x, y := ship.Fields[0].Value-at.X, ship.Fields[1].Value-at.Y
		var keys []input.Key
		for i, wanted := range []bool{x > 4, x < -4, y > 4, y < -4} {
			if wanted {
				keys = append(keys, []input.Key{input.KeyD, input.KeyA, input.KeyS, input.KeyW}[i])
			}
		}
		hold(keys)
		button := s.text("#board")
		if strings.Contains(button, "Ride the ship") && time.Since(pressed) > 3*time.Second { // a second press would undo the first
			s.Keyboard.MustType(input.KeyE)
			pressed = time.Now()
		}
		return strings.Contains(button, "Go ashore")
	})
	hold(nil)
}

func TestPlayingTheDemo(t *testing.T) {
	network, listen := startProxy(t)
	d := startDemo(t, fmt.Sprint("--set=players=", bots), "--set=web.listen="+listen, "--set=web.advertise="+network.tcp.Addr().String(), "--set=aoi.radius=90")
	browser := startBrowser(t)

	t.Log("the console links to the game")
	console := open(t, browser, d.console, 1200, 700)
	console.awaitText("#play", "Play")
	if link := console.MustElement("#play").MustProperty("href").Str(); link != d.game {
		t.Errorf("the console links to %s, and the game is at %s", link, d.game)
	}
	console.MustNavigate("about:blank")

	t.Log("WebTransport, beside bots on UDP")
	laptop := d.sessionOf(open(t, browser, d.game, 720, 640))
	laptop.playsOverWebTransport()
	laptop.await("the bots", func() bool {
		return len(slices.DeleteFunc(d.players(), func(p player) bool { return p.Transport != "udp" })) == bots
	})
	laptop.await("deltas to save bytes", func() bool {
		return laptop.figure("#states") > 0 && laptop.figure("#states") < laptop.figure("#whole") && laptop.figure("#in-view") > bots
	})

	t.Log("the switches")
	laptop.await("predicted commands", func() bool { return laptop.figure("#ahead") > 0 })
	laptop.click("#delay", 0.99)
	laptop.click("#loss", 0.15)
	laptop.await("the ping to rise", func() bool { return laptop.figure("#ping") > 300 })
	laptop.await("states to go on", func() bool { return laptop.figure("#whole") > 2 })
	laptop.click("#prediction", 0.5)
	laptop.click("#interpolation", 0.5)
	laptop.await("no prediction", func() bool { return laptop.text("#ahead") == "0" })
	laptop.runByKeys()
	for selector, share := range map[string]float64{"#delay": 0.01, "#loss": 0.01, "#prediction": 0.5, "#interpolation": 0.5} {
		laptop.click(selector, share)
	}

	t.Log("UDP is blocked, so the session moves to WebSocket")
	laptop.playsOverWebTransport()
	network.block(false, true)
	laptop.playsOver("WebSocket", "websocket")

	t.Log("the connection is cut")
	network.block(true, true)
	laptop.awaitText("#status", "Reconnecting")
	network.block(false, true)
	laptop.playsOver("WebSocket", "websocket")

	t.Log("the ship")
	laptop.boardShip()

	t.Log("a phone falls back as it joins, and the two chat in markup that stays text")
	phone := d.sessionOf(open(t, browser, d.game, 360, 640))
	phone.awaitPlaying("WebSocket")
	phone.runByThumb()
	const name, line = "<i>Ada</i>", `<img src=x onerror="faults.push('markup')"> é👋`
	phone.MustElement("#name").MustSelectAllText()
	phone.MustInsertText(name)
	phone.Keyboard.MustType(input.Enter)
	phone.say(line)
	phone.awaitText("#lines", name+" "+line)
	laptop.MustActivate()
	laptop.awaitText("#lines", name+" "+line)
	laptop.say("heard you")
	phone.MustActivate()
	phone.awaitText("#lines", "heard you")

	t.Log("a kick is told, and the player may join again")
	d.call(http.MethodPost, fmt.Sprintf("players/%d/kick", phone.id), new(any))
	phone.awaitText("#status", "Disconnected")
	phone.MustElement("#rejoin").MustTap()
	phone.awaitPlaying("WebSocket")
	if again := d.named(name); again.ID == 0 || again.ID == phone.id {
		t.Errorf("player %d came back as %+v", phone.id, again)
	}
	phone.MustNavigate("about:blank")

	t.Log("shots by mouse kill a bot")
	laptop.MustActivate()
	laptop.Mouse.MustMoveTo(400, 320).MustDown(proto.InputMouseButtonLeft)
	laptop.await("a kill", func() bool {
		laptop.aimAtABot()
		return laptop.figure("#kills") > 0
	})
}

// aimAtABot points the mouse at the nearest.
func (s session) aimAtABot() {
	me, nearest, way := s.player().Focus, math.Inf(1), 0.0
	for _, p := range s.demo.players() {
		if x, y := p.Focus.X-me.X, p.Focus.Y-me.Y; p.Transport == "udp" && math.Hypot(x, y) < nearest {
			nearest, way = math.Hypot(x, y), math.Atan2(y, x)
		}
	}
	s.Mouse.MustMoveTo(360+80*math.Cos(way), 320+80*math.Sin(way))
}
