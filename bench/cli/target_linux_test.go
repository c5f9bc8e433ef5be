package cli_test

import (
	"bufio"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/throng-relay/throng/bench/internal/loadtest/report"
	"github.com/throng-relay/throng/internal/transport/webdial"
)

func TestInterruptedSweepPutsTheSettingBack(t *testing.T) {
	t.Parallel()
	r := startTarget(t, "aoi.radius=41.5")
	for _, signal := range []os.Signal{os.Interrupt, syscall.SIGTERM} {
		bench := throng(t, benchOn(r, append(few("duration=1h"), "--sweep", "aoi.radius=20,30")...)...)
		progress, err := bench.StderrPipe()
		if err == nil {
			err = bench.Start()
		}
		if err != nil {
			t.Fatal(err)
		}
		awaitLine(t, bufio.NewScanner(progress), report.PhaseMeasuring)
		wantRadius(t, r, "20")
		progress.Close() // as Ctrl-C ends tee
		if err := bench.Process.Signal(signal); err != nil {
			t.Fatal(err)
		}
		if bench.Wait() == nil {
			t.Error("an interrupted sweep passed")
		}
		wantRadius(t, r, "41.5")
	}
}

func TestTargetOnHTTPSMustBeTrusted(t *testing.T) {
	t.Parallel()
	cert, key := filepath.Join(t.TempDir(), "cert.pem"), filepath.Join(t.TempDir(), "key.pem")
	if _, err := webdial.WriteCertificate(cert, key); err != nil {
		t.Fatal(err)
	}
	r := startTarget(t, "aoi.radius=50", "web.listen=127.0.0.1:0", "web.cert_file="+cert, "web.key_file="+key)
	for _, transport := range []string{"websocket", "webtransport"} {
		args := append([]string{"bench", "zone", "--target", "https://" + r.Addrs().Web}, few("transport="+transport, "duration=200ms")...)
		trusting := throng(t, args...)
		trusting.Env = append(os.Environ(), "SSL_CERT_FILE="+cert)
		if out, err := trusting.CombinedOutput(); err != nil {
			t.Errorf("%s: %v:\n%s", transport, err, out)
		}
		if out, err := throng(t, args...).CombinedOutput(); err == nil || !strings.Contains(string(out), "unknown authority") {
			t.Errorf("%s: %v, want the certificate's fault:\n%s", transport, err, out)
		}
	}
}
