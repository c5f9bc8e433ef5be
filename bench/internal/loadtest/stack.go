package loadtest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/throng-relay/throng/bench/internal/scenario"
	"github.com/throng-relay/throng/internal/config"
	"github.com/throng-relay/throng/internal/process"
	"github.com/throng-relay/throng/internal/scrape"
	"github.com/throng-relay/throng/internal/settings"
)

const (
	loopback      = "127.0.0.1"
	startTimeout  = time.Minute
	startAttempts = 3 // another program may take a free port before the relay does
)

// A stack is a relay and a cell, as child processes on loopback.
type stack struct {
	relay, cell          *process.Process
	welcome, admin, link string
	dir                  string
	key                  string  // the relay's public one, if the scenario is encrypted
	web                  webPort // if the scenario uses one
	idleRSS              int64
	http                 http.Client
}

func startStack(ctx context.Context, o Options, usualPorts bool) (s *stack, err error) {
	s = &stack{http: http.Client{Timeout: 2 * time.Second, Transport: &http.Transport{}}}
	s.dir, err = os.MkdirTemp("", "throng")
	if err != nil {
		return nil, err
	}
	if o.Scenario.Encrypted {
		if s.key, err = s.makeKey(&o.Scenario); err != nil {
			s.stop()
			return nil, err
		}
	}
	if o.Scenario.UsesWeb() {
		if err = s.makeCertificate(&o.Scenario); err != nil {
			s.stop()
			return nil, err
		}
	}
	for attempt := 1; ; attempt++ {
		err = s.startRelay(ctx, o, usualPorts && attempt == 1)
		if err == nil || attempt == startAttempts || ctx.Err() != nil {
			break
		}
	}
	if err == nil && !o.playsWorld() {
		err = s.startCell(ctx, o)
	}
	if err != nil {
		s.stop()
		return nil, err
	}
	return s, nil
}

func (s *stack) startRelay(ctx context.Context, o Options, usualPorts bool) error {
	cfg, err := s.assignAddresses(o.Scenario, usualPorts)
	if err != nil {
		return err
	}
	cfg.Admin.Pprof = cfg.Admin.Pprof || o.CPUProfile != ""
	file := filepath.Join(s.dir, "relay.toml")
	if err := os.WriteFile(file, changedSettings(cfg), 0o600); err != nil {
		return err
	}
	env := childEnv()
	if cores := o.Scenario.RelayCores; cores > 0 {
		env = append(env, "GOMAXPROCS="+strconv.Itoa(cores))
	}
	s.relay, err = process.Start("relay", []string{cmp.Or(o.Scenario.RelayProgram, o.Executable), "run", "--config", file}, env)
	if err != nil {
		return err
	}
	if err := s.await(ctx, "/healthz", s.relay); err != nil {
		s.relay.Stop()
		return err
	}
	if usage, err := process.Measure(s.relay.PID()); err == nil {
		s.idleRSS = usage.RSS
	}
	return nil
}

// changedSettings writes TOML without the defaults, since an earlier release refuses a key that it does not know.
func changedSettings(cfg config.Config) (text []byte) {
	usual := config.Default()
	for _, field := range settings.Fields(cfg) {
		if !field.Same(cfg, usual) {
			text = fmt.Appendf(text, "%s = %s\n", field.Key, field.Text(cfg))
		}
	}
	return text
}

// childEnv leaves out the relay's variables, which would win over the scenario. Secrets stay, but for the two
// that would shut out the bots and the tester.
func childEnv() []string {
	return slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return strings.HasPrefix(name, config.EnvPrefix) && name != config.EnvCellSecret && name != config.EnvPortalSecret
	})
}

// assignAddresses moves every address that the scenario left alone to a free port on loopback.
func (s *stack) assignAddresses(sc scenario.Scenario, usualPorts bool) (config.Config, error) {
	cfg, usual := sc.Relay, config.Default()
	var faults []error
	free := func(network string, port int) string {
		if !usualPorts {
			port = 0
		}
		address, err := freeAddress(network, port)
		if err != nil {
			address, err = freeAddress(network, 0)
		}
		faults = append(faults, err)
		return address
	}
	if cfg.Welcome.Listen == usual.Welcome.Listen {
		cfg.Welcome.Listen = free("udp", 4001)
	}
	if cfg.Admin.Listen == usual.Admin.Listen || cfg.Admin.Listen == "" {
		cfg.Admin.Listen = free("tcp", 4003)
	}
	if (sc.UsesWeb() || len(cfg.Web.Origins) > 0) && cfg.Web.Listen == "" {
		cfg.Web.Listen = free("tcp", 4004)
	}
	s.web.address = reachable(cfg.Web.Listen)
	switch {
	case !slices.Equal(cfg.Cell.Listen, usual.Cell.Listen) && len(cfg.Cell.Listen) > 0:
	case sc.Link == "unix":
		cfg.Cell.Listen = []string{"unix://" + filepath.Join(s.dir, "cell.sock")}
	default:
		cfg.Cell.Listen = []string{sc.Link + "://" + free(sc.Link, 4002)}
	}
	if cfg.Redirect.Ports == usual.Redirect.Ports && !usualPorts {
		// Below the ephemeral range. The relay skips ports that are taken.
		const first, last = 10000, 32000
		size := min(2*sc.Players+256, last-first)
		from := first + rand.IntN(last-first-size+1)
		cfg.Redirect.Ports = fmt.Sprintf("%d-%d", from, from+size-1)
	}
	if cfg.Players.Max == usual.Players.Max {
		cfg.Players.Max = max(cfg.Players.Max, 2*sc.Players+sc.Stalled)
	}
	s.welcome, s.admin, s.link = reachable(cfg.Welcome.Listen), reachable(cfg.Admin.Listen), cfg.Cell.Listen[0]
	return cfg, errors.Join(faults...)
}

func reachable(listen string) string {
	if host, port, err := net.SplitHostPort(listen); err == nil && (host == "" || net.ParseIP(host).IsUnspecified()) {
		return net.JoinHostPort(loopback, port)
	}
	return listen
}

func freeAddress(network string, port int) (string, error) {
	address := net.JoinHostPort(loopback, strconv.Itoa(port))
	if network == "udp" {
		conn, err := net.ListenPacket(network, address)
		if err != nil {
			return "", err
		}
		return conn.LocalAddr().String(), conn.Close()
	}
	listener, err := net.Listen(network, address)
	if err != nil {
		return "", err
	}
	return listener.Addr().String(), listener.Close()
}

func (s *stack) startCell(ctx context.Context, o Options) (err error) {
	sc := o.Scenario
	file := filepath.Join(s.dir, "scenario.toml")
	if err := os.WriteFile(file, []byte(sc.TOML()), 0o600); err != nil {
		return err
	}
	argv := []string{o.Executable, "sample-cell", "{scenario}", "--relay", "{relay}"}
	if len(sc.CellCommand) > 0 {
		argv = slices.Clone(sc.CellCommand)
	}
	fill := strings.NewReplacer("{relay}", s.link, "{scenario}", file)
	for i := range argv {
		argv[i] = fill.Replace(argv[i])
	}
	s.cell, err = process.Start("cell", argv, childEnv())
	if err != nil {
		return err
	}
	return s.await(ctx, "/readyz", s.cell)
}

func (s *stack) await(ctx context.Context, path string, p *process.Process) error {
	for deadline := time.Now().Add(startTimeout); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		if err := errors.Join(ctx.Err(), s.relay.Err()); err != nil {
			return err
		} else if err := p.Err(); err != nil {
			return err
		}
		if response, err := s.http.Get("http://" + s.admin + path); err == nil {
			response.Body.Close()
			if response.StatusCode == http.StatusOK {
				return nil
			}
		}
	}
	return fmt.Errorf("the relay's %s did not answer OK within %s:\n%s", path, startTimeout, p.Output())
}

// metrics returns nil if the relay does not answer, which leaves the figures that need it unknown.
func (s *stack) metrics() scrape.Series {
	series, _ := scrape.Get(context.Background(), &s.http, s.admin)
	return series
}

// stop ends the cell first, so that the relay has nothing to wait for.
func (s *stack) stop() {
	s.http.CloseIdleConnections()
	for _, p := range []*process.Process{s.cell, s.relay} {
		if p != nil {
			p.Stop()
		}
	}
	os.RemoveAll(s.dir)
}
