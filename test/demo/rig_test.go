//go:build outside

// Package demo plays `throng demo` in headless Chromium.
package demo

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/go-rod/rod"
	"github.com/go-rod/rod/lib/launcher"
	"github.com/go-rod/rod/lib/proto"
)

const patience = time.Minute

// A demo has the two links that the command prints.
type demo struct {
	t             *testing.T
	console, game string
}

func startDemo(t *testing.T, args ...string) demo {
	binary := filepath.Join(t.TempDir(), "throng")
	build := exec.Command("go", "build", "-o", binary, "../../cmd/throng")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	command := exec.Command(binary, append([]string{"demo", "--duration=8m"}, args...)...)
	command.Stderr = t.Output()
	stdout, err := command.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = command.Process.Signal(os.Interrupt) // if it has ended, Wait tells how
		_, _ = io.Copy(io.Discard, stdout)
		if err := command.Wait(); err != nil {
			t.Errorf("the demo: %v", err)
		}
	})
	d := demo{t: t}
	for lines := bufio.NewScanner(stdout); d.game == "" && lines.Scan(); {
		if link, found := strings.CutPrefix(lines.Text(), "Console"); found {
			d.console = strings.TrimSpace(link)
		} else if link, found := strings.CutPrefix(lines.Text(), "Play at"); found {
			d.game = strings.TrimSpace(link)
		}
	}
	if d.game == "" {
		t.Fatal("the demo printed no link")
	}
	return d
}

// A player is as the relay knows it.
type player struct {
	ID              int
	Name, Transport string
	Focus           struct{ X, Y float64 }
}

func (d demo) call(method, path string, answer any) {
	d.t.Helper()
	request, err := http.NewRequest(method, d.console+"api/v1/"+path, strings.NewReader("{}"))
	if err != nil {
		d.t.Fatal(err)
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		d.t.Fatal(err)
	}
	defer response.Body.Close()
	if err := json.NewDecoder(response.Body).Decode(answer); err != nil || response.StatusCode != http.StatusOK {
		d.t.Fatalf("%s: %s, %v", path, response.Status, err)
	}
}

func (d demo) players() []player {
	var list struct{ Players []player }
	d.call(http.MethodGet, "players", &list)
	return list.Players
}

// named returns the zero player if there is none.
func (d demo) named(name string) player {
	for _, p := range d.players() {
		if p.Name == name {
			return p
		}
	}
	return player{}
}

func startBrowser(t *testing.T) *rod.Browser {
	binary, err := exec.LookPath("chromium")
	if err != nil {
		t.Fatal(err)
	}
	// The sandbox cannot start as root. No name resolves, so the browser talks to the demo alone.
	chromium := launcher.New().Bin(binary).Leakless(false).NoSandbox(true).Set("disable-gpu").Set("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
	control, err := chromium.Launch()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		chromium.Kill()
		chromium.Cleanup()
	})
	return rod.New().ControlURL(control).NoDefaultDevice().WithPanic(func(failure any) { t.Fatal(failure) }).MustConnect()
}

// recordFaults keeps what a user would find only in the browser's own log.
const recordFaults = `
window.faults = [];
addEventListener("error", (e) => faults.push(e.message));
addEventListener("unhandledrejection", (e) => faults.push(String(e.reason)));
addEventListener("securitypolicyviolation", (e) => faults.push(e.violatedDirective + " " + e.blockedURI));`

type tab struct {
	*rod.Page
	t *testing.T
}

// open fails the test at its end if the page has had a fault.
func open(t *testing.T, browser *rod.Browser, link string, width, height int) tab {
	p := tab{browser.MustPage().Timeout(6*patience).MustSetViewport(width, height, 1, width < height), t}
	if err := (proto.EmulationSetTouchEmulationEnabled{Enabled: width < height}).Call(p); err != nil {
		t.Fatal(err)
	}
	p.MustEvalOnNewDocument(recordFaults)
	p.MustNavigate(link).MustWaitLoad()
	t.Cleanup(func() {
		if faults := p.MustEval(`() => faults.join("\n")`).Str(); faults != "" {
			t.Errorf("the page had faults:\n%s", faults)
		}
	})
	return p
}

func (p tab) await(what string, happened func() bool) {
	p.t.Helper()
	for deadline := time.Now().Add(patience); !happened(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			p.t.Fatalf("waited in vain for %s; the page says:\n%.1500s", what, p.text("body"))
		}
	}
}

// text is empty for what is not shown.
func (p tab) text(selector string) string {
	return p.MustEval(`(selector) => { const e = document.querySelector(selector); return e?.checkVisibility() ? e.innerText : ""; }`, selector).Str()
}

func (p tab) awaitText(selector, part string) {
	p.t.Helper()
	p.await(selector+" to say "+part, func() bool { return strings.Contains(p.text(selector), part) })
}

// figure is 0 until the page has one.
func (p tab) figure(selector string) (figure float64) {
	_, _ = fmt.Sscan(p.text(selector), &figure)
	return figure
}

func (p tab) awaitPlaying(transport string) {
	p.t.Helper()
	p.await("play over "+transport, func() bool { return p.text("#transport") == transport && p.text("#status") == "" })
}

// click takes a share of the element's width.
func (p tab) click(selector string, share float64) {
	box := p.MustElement(selector).MustShape().Box()
	p.Mouse.MustMoveTo(box.X+share*box.Width, box.Y+box.Height/2).MustClick(proto.InputMouseButtonLeft)
}
