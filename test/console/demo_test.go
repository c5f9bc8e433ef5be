//go:build outside

package console

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/go-rod/rod/lib/proto"
)

func TestTheRadiusSliderCutsTheDemosTraffic(t *testing.T) {
	p := open(t, startDemo(t, "--set=players=40", "--set=npcs=400", "--duration=3m"))
	p.awaitText("#players-count", "40")
	p.await("every bot to have a name", func() bool {
		return len(regexp.MustCompile(`\t(bot|probe) \d+\t`).FindAllString(p.text("#players"), -1)) == 40
	})
	p.await("traffic", func() bool { return p.bandwidth() > 0 })
	time.Sleep(3 * time.Second) // until the burst of the joins has left the reading
	before := p.bandwidth()

	p.pointAt("#slider-radius", 0.5)
	p.Mouse.MustDown(proto.InputMouseButtonLeft)
	p.pointAt("#slider-radius", 0)
	p.Mouse.MustUp(proto.InputMouseButtonLeft)

	p.await("the change to be marked", func() bool {
		return strings.HasSuffix(p.MustElement("#chart-sent").MustProperty("ariaLabel").Str(), "changed: radius 5")
	})
	// Three seconds in a row, so that a hiccup cannot pass for a fall.
	high := time.Now()
	p.await(fmt.Sprintf("traffic to fall below half of %g bytes a second", before), func() bool {
		if now := p.bandwidth(); now == 0 || now > before/2 {
			high = time.Now()
		}
		return time.Since(high) > 3*time.Second
	})
	t.Logf("from %g to %g bytes a second", before, p.bandwidth())
	p.awaitText("#players-count", "40")
}

// bandwidth reads the chart's figure, such as "1.2 MB/s". It is 0 until there is one.
func (p page) bandwidth() float64 {
	var figure float64
	var unit string
	if _, err := fmt.Sscan(strings.ReplaceAll(p.text("#reading-sent"), ",", ""), &figure, &unit); err != nil {
		return 0
	}
	return figure * map[string]float64{"B/s": 1, "kB/s": 1e3, "MB/s": 1e6}[unit]
}

// startDemo returns the admin address that the demo prints.
func startDemo(t *testing.T, args ...string) string {
	t.Helper()
	binary := filepath.Join(t.TempDir(), "throng")
	build := exec.Command("go", "build", "-o", binary, "../../cmd/throng")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	demo := exec.Command(binary, append([]string{"demo"}, args...)...)
	demo.Stderr = t.Output()
	stdout, err := demo.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := demo.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = demo.Process.Signal(os.Interrupt) // if it has ended, Wait tells how
		_, _ = io.Copy(io.Discard, stdout)
		if err := demo.Wait(); err != nil {
			t.Errorf("the demo: %v", err)
		}
	})
	for lines := bufio.NewScanner(stdout); lines.Scan(); {
		if _, address, found := strings.Cut(lines.Text(), "http://"); found {
			address, _, _ = strings.Cut(address, "/")
			return address
		}
	}
	t.Fatal("the demo did not print the console's address")
	return ""
}
