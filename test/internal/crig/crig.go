// Package crig builds the C libraries and runs C programs against real relay processes, on loopback.
package crig

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// A Rig is a temporary directory with the relay and the libraries built into it.
type Rig struct {
	Root string // of the repository
	Dir  string
}

// New builds the relay. The caller removes Dir.
func New(ctx context.Context) (*Rig, error) {
	root, err := Run(ctx, "go", "list", "-m", "-f", "{{.Dir}}")
	if err != nil {
		return nil, err
	}
	return NewFrom(ctx, strings.TrimSpace(root))
}

// NewFrom is New for another tree of the project, such as a release's.
func NewFrom(ctx context.Context, root string) (*Rig, error) {
	dir, err := os.MkdirTemp("", "throng-c")
	if err != nil {
		return nil, err
	}
	r := &Rig{Root: root, Dir: dir}
	if _, err := Run(ctx, "env", "CGO_ENABLED=0", "go", "build", "-C", r.Root, "-o", dir, "./cmd/throng"); err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	return r, nil
}

// Run runs a command to its end, and returns all that it printed.
func Run(ctx context.Context, args ...string) (string, error) {
	out, err := exec.CommandContext(ctx, args[0], args[1:]...).CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", strings.Join(args, " "), err, out)
	}
	return string(out), nil
}

// Path names a file in Dir.
func (r *Rig) Path(parts ...string) string { return filepath.Join(r.Dir, filepath.Join(parts...)) }

// Make runs sdk/c's Makefile, with everything going into the folder of Dir that is named.
func (r *Rig) Make(ctx context.Context, folder string, args ...string) (string, error) {
	into := r.Path(folder)
	return Run(ctx, append([]string{"make", "-s", "-j2", "-C", filepath.Join(r.Root, "sdk", "c"), "BIN=" + into, "BUILD=" + into}, args...)...)
}

// Compile builds a program into Dir from a source file, named from the repository's root.
func (r *Rig) Compile(ctx context.Context, name, source string, flags ...string) error {
	_, err := Run(ctx, append([]string{
		"cc", "-std=c99", "-D_GNU_SOURCE", "-Wall", "-Wextra", "-Werror", "-g", "-I" + filepath.Join(r.Root, "sdk", "c", "include"),
		"-o", r.Path(name), filepath.Join(r.Root, source),
	}, flags...)...)
	return err
}

// FreePort returns a loopback port that was free for both UDP and TCP.
func FreePort(ctx context.Context) (string, error) {
	var config net.ListenConfig
	for range 100 {
		stream, err := config.Listen(ctx, "tcp4", "127.0.0.1:0")
		if err != nil {
			return "", err
		}
		address := stream.Addr().String()
		packets, err := config.ListenPacket(ctx, "udp4", address)
		if err == nil {
			_, port, splitErr := net.SplitHostPort(address)
			return port, errors.Join(splitErr, packets.Close(), stream.Close())
		}
		if err := stream.Close(); err != nil {
			return "", err
		}
	}
	return "", errors.New("no port is free for both UDP and TCP")
}

// A Relay is where a relay listens, whether or not it runs now.
type Relay struct {
	Port, CellPort string
	Socket         string // a Unix socket for cells
	Env            []string
	Settings       []string // KEY=VALUE
	Binary         string

	admin string
}

// Relay picks free ports for a relay.
func (r *Rig) Relay(ctx context.Context, settings ...string) (*Relay, error) {
	relay := &Relay{Settings: settings, Binary: r.Path("throng")}
	for _, port := range []*string{&relay.Port, &relay.CellPort, &relay.admin} {
		var err error
		if *port, err = FreePort(ctx); err != nil {
			return nil, err
		}
	}
	relay.Socket = r.Path(relay.CellPort + ".sock")
	return relay, nil
}

// URL is the relay's TCP address for cells.
func (r *Relay) URL() string { return "tcp://127.0.0.1:" + r.CellPort }

// Admin is the address of the admin port.
func (r *Relay) Admin() string { return "127.0.0.1:" + r.admin }

// Start starts the relay, and waits until it answers.
func (r *Relay) Start(ctx context.Context) (*Process, error) {
	args := []string{r.Binary, "run"}
	for _, setting := range append([]string{
		"welcome.listen=127.0.0.1:" + r.Port,
		"admin.listen=127.0.0.1:" + r.admin,
		fmt.Sprintf("cell.listen=[%q, %q, %q]", r.URL(), "udp://127.0.0.1:"+r.CellPort, "unix://"+r.Socket),
		"redirect.enabled=false",
	}, r.Settings...) {
		args = append(args, "--set", setting)
	}
	p, err := Start(ctx, r.Env, args...)
	if err != nil {
		return nil, err
	}
	if err := p.until("answer /healthz", func() bool { return r.healthy(ctx) }); err != nil {
		p.Kill()
		return nil, err
	}
	return p, nil
}

func (r *Relay) healthy(ctx context.Context) bool {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://127.0.0.1:"+r.admin+"/healthz", http.NoBody)
	if err != nil {
		return false
	}
	response, err := http.DefaultClient.Do(request)
	return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
}
