//go:build outside

package web

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/go-rod/rod"
	"github.com/go-rod/rod/lib/launcher"
	"github.com/go-rod/rod/lib/proto"

	"github.com/throng-relay/throng/cell"
	"github.com/throng-relay/throng/internal/wire"
)

func numbers(data []byte) (list []int) {
	for _, b := range data {
		list = append(list, int(b))
	}
	return list
}

func TestChromiumJoinsWithNoFlagAndNoAuthority(t *testing.T) {
	binary, err := exec.LookPath("chromium")
	must(t, err)
	script, err := os.ReadFile("testdata/join.js")
	must(t, err)
	_, join, _ := strings.Cut(string(script), "\n") // after its comment
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte("<!doctype html>")) }))
	defer site.Close()
	// The sandbox cannot start as root. No name resolves, so the browser talks to this test alone.
	chromium := launcher.New().Bin(binary).Leakless(false).NoSandbox(true).Set("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
	control, err := chromium.Launch()
	must(t, err)
	defer chromium.Cleanup()
	defer chromium.Kill()
	browser := rod.New().Context(t.Context()).ControlURL(control).WithPanic(func(failure any) { t.Fatal(failure) }).MustConnect()
	page := browser.MustPage(site.URL).MustWaitLoad()

	for transport, way := range map[string]string{"websocket": "stream", "webtransport": "datagrams"} {
		z := newZone(t, "web.origins="+site.URL)
		var got *proto.RuntimeRemoteObject
		failed := make(chan error, 1)
		go func() {
			hello := wire.AppendHello(nil, &wire.Hello{Purpose: wire.PurposeJoin, Attempt: 1, Secret: wire.Secret{1}})
			var err error
			got, err = page.Eval(strings.TrimSpace(join), "http://"+z.Addrs().Web, transport, numbers(hello))
			failed <- err
		}()
		z.until("it joins", func() bool { return len(z.seen[cell.EventJoin])+len(failed) > 0 })
		if len(failed) > 0 {
			t.Fatalf("%s: %v", transport, <-failed)
		}
		z.until("the cell's Accept has arrived", func() bool { return z.describe(z.seen[cell.EventJoin][0].Player).Phase == "playing" })
		page.MustEval("(bytes) => { sendPacket(bytes) }", numbers(wire.AppendRequest([]byte{wire.PacketStream}, &wire.Request{Kind: wire.RequestReady})))
		z.until("it has played and left", func() bool { return len(failed) > 0 && len(z.seen[cell.EventLeave]) > 0 })
		must(t, <-failed)
		if reason := z.seen[cell.EventLeave][0].Reason; got.Value.Get(way).Int() < 10 || reason != cell.ReasonLeft {
			t.Errorf("%s: it got %v, and ended as %v", transport, got.Value, reason)
		}
	}
}
