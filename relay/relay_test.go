package relay

import (
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/throng-relay/throng/cell"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type fixture struct {
	*Relay
	t             *testing.T
	file, logFile string
}

func freePorts(more ...string) []string {
	return append([]string{"welcome.listen=127.0.0.1:0", "cell.listen=tcp://127.0.0.1:0", "admin.listen=127.0.0.1:0"}, more...)
}

func start(t *testing.T, settings string) *fixture {
	t.Helper()
	f := &fixture{t: t, file: filepath.Join(t.TempDir(), "throng.toml"), logFile: filepath.Join(t.TempDir(), "log")}
	f.write(settings)
	log, err := os.Create(f.logFile)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { log.Close() })
	if f.Relay, err = Start(Options{File: f.file, Set: freePorts(), Log: log}); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := errors.Join(f.Close(), f.Close()); err != nil {
			t.Error(err)
		}
	})
	return f
}

func (f *fixture) write(settings string) {
	if err := os.WriteFile(f.file, []byte(settings), 0o600); err != nil {
		f.t.Fatal(err)
	}
}

func (f *fixture) logged(text string) bool {
	log, _ := os.ReadFile(f.logFile)
	return strings.Contains(string(log), text)
}

func (f *fixture) wantRadius(want float64) {
	f.t.Helper()
	if inForce, set := f.engine.Status().Radius, (liveSettings{f.Relay}).Config().AOI.Radius; inForce != want || set != want {
		f.t.Errorf("the radius is %g, and set to %g; want %g", inForce, set, want)
	}
}

func TestStartLogsTheBoundAddresses(t *testing.T) {
	f := start(t, "")
	addrs := f.Addrs()
	if want := `"welcome":["` + addrs.Welcome[0] + `"],"cell":["` + addrs.Cell[0] + `"],"admin":"` + addrs.Admin + `"`; !f.logged(want) {
		t.Errorf("the log lacks %s", want)
	}
}

func TestReloadAppliesLiveKeysAndNamesTheOthers(t *testing.T) {
	f := start(t, "aoi.radius = 50")
	f.write("aoi.radius = 25\nplayers.mtu = 1300\nsync.rings = [{beyond = 0.5, rate = 0.5}]\nsync.budget = \"8KiB\"")
	if err := f.Reload(); err != nil {
		t.Fatal(err)
	}
	f.wantRadius(25)
	if c := f.config; c.Players.MTU != 1200 || len(c.Sync.Rings) != 1 || c.Sync.Budget != 8192 || !f.logged(`"keys":["players.mtu"]`) {
		t.Errorf("got %+v and %+v, or the log does not name players.mtu", c.Players, c.Sync)
	}
}

func TestABadFileChangesNothing(t *testing.T) {
	f := start(t, "aoi.radius = 50")
	for fault, cause := range map[string]string{
		"sync.sendrate = -1":                "sync.sendrate",
		`token.key_files = ["missing.pem"]`: "missing.pem",
		"[":                                 "throng.toml:2",
	} {
		f.write("aoi.radius = 25\n" + fault)
		if err := f.Reload(); !errors.Is(err, ErrConfig) || !strings.Contains(err.Error(), cause) || !f.logged(cause) {
			t.Errorf("%s: got %v, or the log lacks it", fault, err)
		}
		f.wantRadius(50)
	}
}

func TestSetLastsUntilAReload(t *testing.T) {
	f := start(t, "aoi.radius = 50")
	if err := f.Set("AOI.Radius", "10"); err != nil {
		t.Fatal(err)
	}
	if err := (liveSettings{f.Relay}).Set(map[string]string{"aoi.radius": "20", "sync.sendrate": "fast"}); !errors.Is(err, ErrConfig) {
		t.Errorf("got %v", err)
	}
	f.wantRadius(10)
	if err := f.Reload(); err != nil {
		t.Fatal(err)
	}
	f.wantRadius(50)
}

func TestSetOverridesTheCellEvenWithTheSameValue(t *testing.T) {
	f := start(t, "aoi.radius = 50")
	link, err := cell.Dial(f.Addrs().Cell[0], cell.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer link.Close()
	for deadline := time.Now().Add(time.Minute); f.engine.Status().Radius != 30; time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the cell's radius never took effect")
		}
		for event := range link.Poll() {
			if event.Kind != cell.EventAttached {
				continue
			}
			if err := link.TuneAll(cell.Radius, 30); err != nil {
				t.Fatal(err)
			}
		}
		link.EndTick()
	}
	if err := f.Set("aoi.radius", "50"); err != nil {
		t.Fatal(err)
	}
	f.wantRadius(50)
}

func TestStartTellsBadSettingsFromATakenPort(t *testing.T) {
	for _, bad := range []string{"aoi.radius=0", "admin.listen=0.0.0.0:0", "token.key_files=missing.pem"} {
		if _, err := Start(Options{Set: freePorts(bad)}); !errors.Is(err, ErrConfig) {
			t.Errorf("%s: got %v", bad, err)
		}
	}
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer taken.Close()
	_, err = Start(Options{Set: freePorts("admin.listen=" + taken.Addr().String())})
	if err == nil || errors.Is(err, ErrConfig) || !strings.Contains(err.Error(), "admin.listen") {
		t.Errorf("got %v", err)
	}
}

func TestLinesThatNobodyReadsShowInTheMetrics(t *testing.T) {
	unread, log := io.Pipe()
	defer unread.Close()
	r, err := Start(Options{Set: freePorts(), Log: log})
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	for range 12 {
		r.log.Info().Msg(strings.Repeat("x", 100<<10)) // ten fit
	}
	response, err := http.Get("http://" + r.Addrs().Admin + "/metrics")
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if page, _ := io.ReadAll(response.Body); !strings.Contains(string(page), "\nthrong_log_lines_dropped_total 2\n") {
		t.Errorf("want 2 dropped lines in:\n%s", page)
	}
}
