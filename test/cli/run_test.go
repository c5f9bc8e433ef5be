//go:build unix

package cli

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"
)

// A daemon is a running `throng run`.
type daemon struct {
	*exec.Cmd
	admin, logPath string
}

func freeListeners() []string {
	return []string{"run", "--set=welcome.listen=127.0.0.1:0", "--set=cell.listen=tcp://127.0.0.1:0", "--set=admin.listen="}
}

func startDaemon(t *testing.T, args ...string) *daemon {
	t.Helper()
	probe, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	d := &daemon{admin: probe.Addr().String(), logPath: t.TempDir() + "/log"}
	probe.Close()
	log, err := os.Create(d.logPath)
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	d.Cmd = command(t, nil, append(append(freeListeners(), "--set=admin.listen="+d.admin), args...)...)
	d.Stderr = log
	if err := d.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = d.Wait() }) // the end of the test's context kills it
	d.await(t, "/healthz", d.healthy)
	return d
}

func (d *daemon) healthy() bool {
	response, err := http.Get("http://" + d.admin + "/healthz")
	if err != nil {
		return false
	}
	defer response.Body.Close()
	_, err = io.Copy(io.Discard, response.Body)
	return err == nil && response.StatusCode == http.StatusOK
}

func (d *daemon) log() string {
	text, _ := os.ReadFile(d.logPath)
	return string(text)
}

func (d *daemon) await(t *testing.T, what string, happened func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !happened(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited in vain for %s; the log is:\n%s", what, d.log())
		}
	}
}

func (d *daemon) signal(t *testing.T, signal os.Signal) {
	t.Helper()
	if err := d.Process.Signal(signal); err != nil {
		t.Fatal(err)
	}
}

func TestRunStopsCleanlyOnASignal(t *testing.T) {
	for _, signal := range []os.Signal{syscall.SIGTERM, syscall.SIGINT} {
		d := startDaemon(t)
		d.signal(t, signal)
		if err := d.Wait(); err != nil {
			t.Errorf("%v: %v\n%s", signal, err, d.log())
		}
	}
}

func TestHangupReloadsAndSurvivesABadFile(t *testing.T) {
	file := tempFile(t, "throng.toml", "aoi.radius = 50")
	d := startDaemon(t, "--config", file)
	for text, want := range map[string]string{
		"aoi.radios = 25":    "throng.toml:1: aoi.radios: unknown key",
		"players.mtu = 1300": "players.mtu", // needs a restart, which the log must say
	} {
		writeFile(t, file, text)
		d.signal(t, syscall.SIGHUP)
		d.await(t, want, func() bool { return strings.Contains(d.log(), want) })
	}
	if !d.healthy() {
		t.Errorf("the relay stopped:\n%s", d.log())
	}
}

func TestRunTellsABadSettingFromATakenPort(t *testing.T) {
	if got := run(t, nil, append(freeListeners(), "--set=aoi.radius=-1")...); got.code != 2 || !strings.Contains(got.stderr, "aoi.radius") {
		t.Errorf("bad setting: got %+v", got)
	}
	taken, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer taken.Close()
	got := run(t, nil, append(freeListeners(), fmt.Sprint("--set=welcome.listen=", taken.LocalAddr()))...)
	if got.code != 1 || !strings.Contains(got.stderr, fmt.Sprint("port ", taken.LocalAddr().(*net.UDPAddr).Port)) {
		t.Errorf("taken port: got %+v", got)
	}
}
