//go:build outside

// Package console drives the console in headless Chromium, and its typing in Firefox too.
package console

import (
	"log"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/go-rod/rod"
	"github.com/go-rod/rod/lib/launcher"
	"github.com/go-rod/rod/lib/proto"
)

const patience = 45 * time.Second

// recordFaults keeps what a user would find only in the browser's own log.
const recordFaults = `
window.faults = [];
addEventListener("error", (e) => faults.push(e.message));
addEventListener("unhandledrejection", (e) => faults.push(String(e.reason)));
addEventListener("securitypolicyviolation", (e) => faults.push(e.violatedDirective + " " + e.blockedURI));`

type page struct {
	*rod.Page
	t *testing.T
}

// All tests share one browser, since it is slow to start.
var chromium string

func TestMain(m *testing.M) {
	binary, err := exec.LookPath("chromium")
	if err != nil {
		log.Fatal(err)
	}
	// The sandbox cannot start as root. No name resolves, so the browser talks to the relay alone.
	process := launcher.New().Bin(binary).Leakless(false).NoSandbox(true).Set("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
	if chromium, err = process.Launch(); err != nil {
		log.Fatal(err)
	}
	defer process.Cleanup()
	defer process.Kill()
	m.Run()
}

// open shows the console of the relay at admin, and fails the test at its end if the page has had a fault.
func open(t *testing.T, admin string) page {
	t.Helper()
	browser := rod.New().ControlURL(chromium).NoDefaultDevice().WithPanic(func(failure any) { t.Fatal(failure) }).MustConnect().MustIncognito()
	t.Cleanup(browser.MustClose)
	p := page{browser.MustPage().Timeout(4*patience).MustSetViewport(1440, 900, 1, false), t}
	if err := (proto.EmulationSetFocusEmulationEnabled{Enabled: true}).Call(p); err != nil {
		t.Fatal(err)
	}
	// Drawing only at each poll leaves the CPU to the relay.
	still := proto.EmulationSetEmulatedMedia{Features: []*proto.EmulationMediaFeature{{Name: "prefers-reduced-motion", Value: "reduce"}}}
	if err := still.Call(p); err != nil {
		t.Fatal(err)
	}
	p.MustEvalOnNewDocument(recordFaults)
	p.MustNavigate("http://" + admin + "/").MustWaitLoad()
	t.Cleanup(func() {
		if faults := p.MustEval(`() => faults.join("\n")`).Str(); faults != "" {
			t.Errorf("the page had faults:\n%s", faults)
		}
	})
	return p
}

func (p page) await(what string, happened func() bool) {
	p.t.Helper()
	for deadline := time.Now().Add(patience); !happened(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			p.t.Fatalf("waited in vain for %s; the page says:\n%.1500s", what, p.text("body"))
		}
	}
}

func (p page) text(selector string) string {
	return p.MustEval(`(selector) => document.querySelector(selector)?.innerText ?? ""`, selector).Str()
}

func (p page) awaitText(selector, want string) {
	p.t.Helper()
	p.await(selector+" to say "+want, func() bool { return p.text(selector) == want })
}

func (p page) awaitPart(selector, want string) {
	p.t.Helper()
	p.await(selector+" to hold "+want, func() bool { return strings.Contains(p.text(selector), want) })
}

// pointAt moves the mouse to a share of an element's width, halfway down.
func (p page) pointAt(selector string, share float64) {
	box := p.MustElement(selector).MustShape().Box()
	p.Mouse.MustMoveTo(box.X+share*box.Width, box.Y+box.Height/2)
}
