//go:build outside

package browser

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"github.com/throng-relay/throng/cell"
	"github.com/throng-relay/throng/internal/transport/webdial"
)

func onBoth(t *testing.T, test func(t *testing.T, options, transport string)) {
	t.Parallel()
	for _, transport := range []string{"webtransport", "websocket"} {
		t.Run(transport, func(t *testing.T) {
			t.Parallel()
			test(t, "{transport: '"+transport+"'}", transport)
		})
	}
}

func TestOwnTestsPass(t *testing.T) {
	must(t, run(sdk, "sh", "-c", "node --test test/*.test.js"))
}

func TestTypesServeAStrictGame(t *testing.T) {
	tsc := filepath.Join(sdk, "node_modules", ".bin", "tsc")
	must(t, run(project, tsc, "--strict", "--noEmit", "--skipDefaultLibCheck", "--module", "nodenext", "--target", "es2022", "game.ts"))
}

func TestTheDocumentedPageJoinsAndDraws(t *testing.T) { // alone, since only the front tab gets frames
	z := newZone(t)
	guide, err := os.ReadFile("../../docs/javascript.md")
	must(t, err)
	page := regexp.MustCompile("(?s)```html\n(.*?)```").FindSubmatch(guide)[1]
	must(t, os.WriteFile(filepath.Join(project, "page.html"), bytes.ReplaceAll(page, []byte("127.0.0.1:4004"), []byte(z.Addrs().Web)), 0o600))
	p := open(t, "page.html", z)
	p.await(`[100, 120].map((x) => document.querySelector("canvas").getContext("2d").getImageData(x, 50, 1, 1).data[3]).join() === "255,0"`)
	p.expect(`document.body.innerText.trim()`, "Player 1")
	must(t, z.cell.Kick(z.player, 0, "bye"))
	p.await(`document.body.innerText.trim() === "Closed: kicked bye"`)
}

func TestPlaysGoesAwayAndLeaves(t *testing.T) {
	onBoth(t, func(t *testing.T, options, transport string) {
		z := newZone(t, "players.away=1m")
		p := play(t, z.Addrs().Web, options, z)
		p.expect("player.transport", transport)
		p.eval(`[player.input("Say", "é"), player.input("Say", "x".repeat(200_000))]`)
		p.await(`game.calls.map((text) => text.length).join() === "1,200000"`)
		p.await(`(player.inputUnreliable("Say", "loose"), game.calls.includes("loose"))`)
		p.await(`player.clock().interval > 0 && Math.abs(player.clock().now.tick - player.sample(0).at.tick) < 30`)

		must(t, z.cell.SetOwner(1, z.player))
		must(t, z.cell.Control(z.player, 1))
		p.await(`game.commands === 20 && player.unapplied().length === 0 && game.predicted === 20`)

		p.eval("player.away()")
		p.until("it is away", func() bool { return z.count[cell.EventAway] > 0 })
		p.eval("player.back()")
		p.await("game.count.reset === 1")
		p.flows(z)

		inputs := z.count[cell.EventInput]
		p.eval(`[player.input("Say", "last"), player.leave()]`)
		p.await(`game.closed === "left"`)
		p.until("it has left", func() bool { return z.count[cell.EventLeave] > 0 })
		if z.left != cell.ReasonLeft || z.count[cell.EventInput] != inputs+1 {
			t.Errorf("it ended as %v, with %d last inputs", z.left, z.count[cell.EventInput]-inputs)
		}
	})
}

func TestFallsBackAndResumesAfterACut(t *testing.T) {
	t.Parallel()
	z := newZone(t)
	way := newPath(t, z.Addrs().Web)
	way.blockUDP(true)
	p := play(t, way.address, "{}", z)
	p.expect("player.transport", "websocket")
	way.cutTCP()
	p.eval(`player.input("Say", "once")`)
	p.await(`player.stats().resumes > 0 && game.calls.length > 0`)
	p.flows(z)
	p.expect("[game.count.joined, game.count.reset, game.calls]", "1,,once")
}

func TestFallsBackFromARelayWithNoWebTransport(t *testing.T) {
	t.Parallel()
	z := newZone(t, "web.webtransport=false")
	play(t, z.Addrs().Web, "{}", z).expect("player.transport", "websocket")
}

// The browser is told to trust the certificate, which it does only over TCP.
func TestJoinsOverTLS(t *testing.T) {
	cert, key := filepath.Join(t.TempDir(), "cert.pem"), filepath.Join(t.TempDir(), "key.pem")
	_, err := webdial.WriteCertificate(cert, key)
	must(t, err)
	must(t, chromium.IgnoreCertErrors(true))
	defer chromium.MustIgnoreCertErrors(false)
	z := newZone(t, "web.cert_file="+cert, "web.key_file="+key)
	p := open(t, "game.html", z)
	p.eval("start('https://" + z.Addrs().Web + "')")
	p.flows(z)
	p.expect("player.transport", "websocket")
}

func TestResumesFromWebTransportToWebSocket(t *testing.T) {
	t.Parallel()
	z := newZone(t)
	way := newPath(t, z.Addrs().Web)
	p := open(t, "game.html", z)
	// Only the first dial is held to WebTransport, which a slow machine might otherwise give up.
	p.MustEval(`async (address) => {
		const { browserDialer } = await import("./node_modules/throng-player/dist/index.js");
		start(address, { dialer: (url, events, only) => browserDialer(url, events, window.free ? only : "webtransport") });
	}`, "http://"+way.address)
	p.flows(z)
	p.expect("(window.free = true, player.transport)", "webtransport")
	way.blockUDP(true)
	p.eval(`player.input("Say", "once")`)
	p.await(`player.transport === "websocket" && game.calls.length > 0`)
	p.flows(z)
	p.expect("[game.count.joined, game.count.reset, game.calls]", "1,,once")
}

// No timer fires for longer than the relay's timeout. Then a portal opens, with the tab still hidden.
func TestAHiddenTabStaysAndFollowsAPortal(t *testing.T) {
	secret := filepath.Join(t.TempDir(), "secret")
	must(t, os.WriteFile(secret, bytes.Repeat([]byte("secret"), 8), 0o600))
	onBoth(t, func(t *testing.T, options, _ string) {
		settings := []string{"portal.listen=127.0.0.1:0", "portal.secret_file=" + secret, "players.timeout=4s"}
		from, to := newZone(t, settings...), newZone(t, settings...)
		p := play(t, from.Addrs().Web, options, from, to)
		p.eval("(hidden = true, game.mostInAPoll = 0)")
		end := time.Now().Add(5 * time.Second)
		p.until("the timeout has passed", func() bool { return time.Now().After(end) })
		must(t, from.cell.Call("Say", 0, []byte("kept")))
		must(t, from.cell.Transfer(from.player, to.Addrs().Portal, nil))
		p.until("it is ready beyond", func() bool { return to.count[cell.EventReady] > 0 && from.count[cell.EventLeave] > 0 })
		p.expect("game.count.joined", "1")
		p.eval("hidden = false")
		p.await("game.count.transferred === 1")
		p.flows(to)
		p.expect("[game.count.joined, game.calls, game.mostInAPoll < 50]", "2,kept,true")
	})
}
