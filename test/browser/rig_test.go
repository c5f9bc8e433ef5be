//go:build outside

// Package browser tests the TypeScript player, as npm installs it, in headless Chromium against a whole relay.
package browser

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/go-rod/rod"
	"github.com/go-rod/rod/lib/launcher"

	"github.com/throng-relay/throng/cell"
	"github.com/throng-relay/throng/relay"
)

const patience = time.Minute

var (
	project  string // a game's directory, with the player installed
	sdk      string // a copy of sdk/js, built
	site     *httptest.Server
	chromium *rod.Browser
)

func TestMain(m *testing.M) {
	if err := setUpAndRun(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func setUpAndRun(m *testing.M) (err error) {
	if project, err = os.MkdirTemp("", "game"); err != nil {
		return err
	}
	defer os.RemoveAll(project)
	if err := install(); err != nil {
		return err
	}
	site = httptest.NewServer(http.FileServer(http.Dir(project)))
	defer site.Close()

	binary, err := exec.LookPath("chromium")
	if err != nil {
		return err
	}
	// The sandbox cannot start as root. No name resolves, so the browser talks to these tests alone.
	process := launcher.New().Bin(binary).Leakless(false).NoSandbox(true).Set("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
	control, err := process.Launch()
	if err != nil {
		return err
	}
	defer process.Cleanup()
	defer process.Kill()
	chromium = rod.New().ControlURL(control).NoDefaultDevice()
	if err := chromium.Connect(); err != nil {
		return err
	}
	m.Run()
	return nil
}

// install builds in a copy, since other tests may use the player's directory meanwhile.
func install() error {
	root, err := filepath.Abs("../..")
	if err != nil {
		return err
	}
	sdk = filepath.Join(project, "source", "sdk", "js")
	return cmp.Or(
		os.CopyFS(project, os.DirFS("testdata")),
		os.MkdirAll(sdk, 0o700),
		os.Symlink(filepath.Join(root, "testdata"), filepath.Join(project, "source", "testdata")),
		os.WriteFile(filepath.Join(project, "package.json"), []byte(`{"type": "module"}`), 0o600),
		run(filepath.Join(root, "sdk", "js"), "cp", "-r", "package.json", "package-lock.json", "tsconfig.json", "src", "test", sdk),
		run(sdk, "npm", "ci", "--prefer-offline", "--ignore-scripts", "--no-audit", "--no-fund"),
		run(sdk, "npm", "pack", "--pack-destination", project),
		run(project, "sh", "-c", "npm install --offline --no-audit --no-fund ./throng-player-*.tgz"),
	)
}

func run(dir string, argv ...string) error {
	command := exec.Command(argv[0], argv[1:]...)
	command.Dir = dir
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("%q: %w\n%s", argv, err, output)
	}
	return nil
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A zone is a relay, and a cell that echoes inputs. Its one object stands at (100, 50), and counts ticks and commands.
type zone struct {
	*relay.Relay
	t        *testing.T
	cell     *cell.Link
	tick     uint32
	commands uint8
	player   cell.PlayerID
	count    map[cell.EventKind]int
	left     cell.Reason
}

func newZone(t *testing.T, settings ...string) *zone {
	t.Helper()
	set := []string{
		"welcome.listen=127.0.0.1:0", "web.listen=127.0.0.1:0", "cell.listen=tcp://127.0.0.1:0", "admin.listen=127.0.0.1:0",
		"players.timeout=30s", "web.origins=" + site.URL,
	}
	r, err := relay.Start(relay.Options{Set: append(set, settings...)})
	must(t, err)
	t.Cleanup(func() { must(t, r.Close()) })
	z := &zone{Relay: r, t: t, count: map[cell.EventKind]int{}}
	z.cell, err = cell.Dial(r.Addrs().Cell[0], cell.Options{})
	must(t, err)
	t.Cleanup(func() { z.cell.Close() })
	must(t, z.cell.SetLayout(1, "x:f32/0.01 y:f32/0.01 tick:u32 commands:u8"))
	must(t, z.cell.Spawn(cell.Object{ID: 1, Type: 1, Scope: cell.Global, State: z.state()}))
	return z
}

func (z *zone) state() (state []byte) {
	for _, word := range []uint32{math.Float32bits(100), math.Float32bits(50), z.tick} {
		state = binary.LittleEndian.AppendUint32(state, word)
	}
	return append(state, z.commands)
}

func (z *zone) step() {
	for e := range z.cell.Poll() {
		z.count[e.Kind]++
		switch e.Kind {
		case cell.EventJoin:
			z.player = e.Player
			must(z.t, z.cell.Accept(e.Player, nil))
		case cell.EventInput:
			must(z.t, z.cell.Call(e.Name, 0, e.Payload))
		case cell.EventLeave:
			z.left = e.Reason
		}
	}
	for command := range z.cell.Commands() {
		if !command.Missing {
			z.commands += command.Payload[0]
		}
	}
	z.tick++
	must(z.t, z.cell.SetState(1, cell.Position{}, z.state()))
	z.cell.EndTick()
}

// recordFaults keeps what a user would find only in the browser's own log.
const recordFaults = `
window.faults = [];
addEventListener("error", (e) => faults.push(e.message));
addEventListener("unhandledrejection", (e) => faults.push(String(e.reason)));`

type tab struct {
	*rod.Page
	t     *testing.T
	zones []*zone // which tick while a test waits
}

func open(t *testing.T, file string, zones ...*zone) tab {
	p := tab{chromium.WithPanic(func(failure any) { t.Fatal(failure) }).MustPage().Timeout(3 * patience), t, zones}
	p.MustEvalOnNewDocument(recordFaults)
	p.MustNavigate(site.URL + "/" + file).MustWaitLoad()
	t.Cleanup(func() {
		defer p.MustClose()
		p.expect(`faults.join()`, "")
	})
	return p
}

// play returns once states flow. The options are JavaScript.
func play(t *testing.T, address, options string, zones ...*zone) tab {
	p := open(t, "game.html", zones...)
	p.eval(fmt.Sprintf("start('http://%s', %s)", address, options))
	p.flows(zones[0])
	return p
}

func (p tab) eval(expression string) string {
	return p.MustEval("() => String(" + expression + ")").Str()
}

func (p tab) expect(expression, want string) {
	p.t.Helper()
	if got := p.eval(expression); got != want {
		p.t.Errorf("%s is %q, want %q", expression, got, want)
	}
}

func (p tab) until(what string, happened func() bool) {
	p.t.Helper()
	for deadline := time.Now().Add(patience); !happened(); time.Sleep(30 * time.Millisecond) {
		for _, z := range p.zones {
			z.step()
		}
		if time.Now().After(deadline) {
			p.t.Fatalf("waited in vain until %s; the page has %s", what, p.eval("JSON.stringify([window.game, faults, document.body.innerText])"))
		}
	}
}

func (p tab) await(condition string) {
	p.t.Helper()
	p.until(condition, func() bool { return p.eval(condition) == "true" })
}

// flows waits for a state that the cell has yet to make.
func (p tab) flows(z *zone) {
	p.t.Helper()
	p.await(fmt.Sprint("game.tick > ", z.tick))
}

// A path stands between the browser and a web port, on both TCP and UDP.
type path struct {
	address string

	mu      sync.Mutex
	blocked bool // UDP is dropped
	streams []net.Conn
}

func newPath(t *testing.T, to string) *path {
	var listener net.Listener
	var front net.PacketConn
	for tries := 0; front == nil; tries++ { // the number may be taken for UDP
		var err error
		listener, err = net.Listen("tcp", "127.0.0.1:0")
		must(t, err)
		if front, err = net.ListenPacket("udp", listener.Addr().String()); err != nil {
			_ = listener.Close()
			if tries == 10 {
				t.Fatal(err)
			}
		}
	}
	p := &path{address: listener.Addr().String()}
	t.Cleanup(func() {
		must(t, errors.Join(listener.Close(), front.Close()))
		p.cutTCP()
	})
	go p.passTCP(listener, to)
	go p.passUDP(front, to)
	return p
}

func (p *path) passTCP(listener net.Listener, to string) {
	pass := func(from, to net.Conn) {
		_, _ = io.Copy(to, from)
		_ = to.Close()
	}
	for {
		front, err := listener.Accept()
		if err != nil {
			return
		}
		back, err := net.Dial("tcp", to)
		if err != nil {
			_ = front.Close()
			continue
		}
		p.mu.Lock()
		p.streams = append(p.streams, front, back)
		p.mu.Unlock()
		go pass(front, back)
		go pass(back, front)
	}
}

func (p *path) passUDP(front net.PacketConn, to string) {
	backs := map[string]net.Conn{}
	for buffer := make([]byte, 2048); ; {
		n, from, err := front.ReadFrom(buffer)
		if err != nil {
			break
		}
		back := backs[from.String()]
		if back == nil {
			if back, err = net.Dial("udp", to); err != nil {
				continue
			}
			backs[from.String()] = back
			go p.returnUDP(back, front, from)
		}
		if !p.isBlocked() {
			_, _ = back.Write(buffer[:n])
		}
	}
	for _, back := range backs {
		_ = back.Close()
	}
}

func (p *path) returnUDP(back net.Conn, front net.PacketConn, to net.Addr) {
	for buffer := make([]byte, 2048); ; {
		n, err := back.Read(buffer)
		if err != nil {
			return
		}
		if !p.isBlocked() {
			_, _ = front.WriteTo(buffer[:n], to)
		}
	}
}

func (p *path) isBlocked() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.blocked
}

func (p *path) blockUDP(on bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.blocked = on
}

func (p *path) cutTCP() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, stream := range p.streams {
		_ = stream.Close()
	}
}
