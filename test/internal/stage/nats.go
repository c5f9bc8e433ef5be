package stage

import (
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/throng-relay/throng/internal/process"
)

// BuildNATS builds the NATS server that go.mod names into dir, and returns its path.
func BuildNATS(dir string) (string, error) {
	binary := filepath.Join(dir, "nats-server.exe") // Windows needs the ending
	build := exec.Command("go", "build", "-ldflags=-s -w", "-o", binary, "github.com/nats-io/nats-server/v2")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w\n%s", err, out)
	}
	return binary, nil
}

// FixedAddress is below the ephemeral ports, so that nothing takes it while its server restarts.
func FixedAddress(t *testing.T) string {
	t.Helper()
	for range 100 {
		if listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", 10000+rand.N(20000))); err == nil {
			if err := listener.Close(); err != nil {
				t.Fatal(err)
			}
			return listener.Addr().String()
		}
	}
	t.Fatal("found no free port")
	return ""
}

// A NATS is a server with JetStream, on loopback.
type NATS struct {
	*process.Process
	Address string
	binary  string
	File    string // its configuration
}

// StartNATS runs the server that BuildNATS made, with further lines of configuration, until the test ends.
func StartNATS(t *testing.T, binary, configuration string) *NATS {
	t.Helper()
	n := &NATS{Address: FixedAddress(t), binary: binary, File: filepath.Join(t.TempDir(), "nats.conf")}
	text := fmt.Sprintf("listen: %q\njetstream { store_dir: %q, max_memory_store: 4GB }\n%s", n.Address, t.TempDir(), configuration)
	if err := os.WriteFile(n.File, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	n.Start(t)
	return n
}

// Start starts the server, also after it was killed, and returns once it is ready.
func (n *NATS) Start(t *testing.T) {
	t.Helper()
	n.Process = Start(t, "NATS server", []string{n.binary, "--config", n.File})
	Await(t, "NATS to start", func() bool {
		if err := n.Err(); err != nil {
			t.Fatal(err)
		}
		return strings.Contains(n.Output(), "Server is ready")
	})
}

// Setting points a relay at the server.
func (n *NATS) Setting() string { return "cluster.url=nats://" + n.Address }
