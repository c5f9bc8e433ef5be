package config_test

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/throng-relay/throng/internal/config"
)

func writeFile(t testing.TB, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func load(t *testing.T, source config.Source) config.Config {
	t.Helper()
	cfg, err := source.Load()
	if err != nil {
		t.Fatal(err)
	}
	return cfg
}

func TestNoSourceGivesTheDefaults(t *testing.T) {
	if got := load(t, config.Source{}); !reflect.DeepEqual(got, config.Default()) {
		t.Errorf("got %+v", got)
	}
}

func TestFlagBeatsVariableBeatsFile(t *testing.T) {
	cfg := load(t, config.Source{
		File: writeFile(t, "aoi.radius = 1\naoi.max_visible = 1\nplayers.max = 1"),
		Env:  []string{"THRONG_AOI_RADIUS=2", "THRONG_AOI_MAX_VISIBLE=2"},
		Set:  []string{"aoi.radius=3"},
	})
	if cfg.AOI.Radius != 3 || cfg.AOI.MaxVisible != 2 || cfg.Players.Max != 1 || cfg.Players.MTU != 1200 {
		t.Errorf("got %+v", cfg)
	}
}

func TestOtherVariablesAreLeftAlone(t *testing.T) {
	var env []string
	for _, name := range []string{
		"THRONG_RELAY", config.EnvCellSecret, config.EnvAdminToken, config.EnvPortalSecret, config.EnvTokenSecret,
		// Kubernetes sets these for services named throng, throng-admin and so on.
		"THRONG_PORT", "THRONG_SERVICE_HOST", "THRONG_ADMIN_PORT", "THRONG_CELL_PORT", "THRONG_PLAYERS_PORT",
	} {
		env = append(env, name+"=x")
	}
	if diff := config.Diff(load(t, config.Source{Env: env}), config.Default()); diff != nil {
		t.Errorf("changed %v", diff)
	}
}

func TestAddressesAsPeopleWriteThem(t *testing.T) {
	for _, test := range []struct{ key, written, want string }{
		{"welcome.listen", `5000`, `":5000"`},
		{"welcome.listen", `5000.0`, `":5000"`},
		{"welcome.listen", `"*:0"`, `":0"`},
		{"welcome.listen", `" LocalHost : 5000 "`, `"localhost:5000"`},
		{"welcome.listen", `"relay.example.com"`, `"relay.example.com:4001"`},
		{"welcome.listen", `"[0:0::1]:5000"`, `"[::1]:5000"`},
		{"welcome.listen", `"::"`, `"[::]:4001"`},
		{"welcome.listen", `"[fe80::1%eth0.5]"`, `"[fe80::1%eth0.5]:4001"`},
		{"welcome.advertise", `"2001:DB8::1"`, `"[2001:db8::1]:4001"`},
		{"admin.advertise", `"https://ops.example.com/n1/"`, `"https://ops.example.com/n1/"`},
		{"admin.listen", `9000`, `"127.0.0.1:9000"`},
		{"admin.listen", `"OFF"`, `""`},
		{"cell.listen", `5002`, `["udp://127.0.0.1:5002", "tcp://127.0.0.1:5002"]`},
		{"cell.listen", `["TCP://5002/", "udp://[::1]", "Unix:///run/Cell"]`, `["tcp://127.0.0.1:5002", "udp://[::1]:4002", "unix:///run/Cell"]`},
		{"redirect.ports", `"21000 – 21010"`, `"21000-21010"`},
		{"redirect.ports", `21000`, `"21000-21000"`},
		{"redirect.advertise", `30000`, `":30000"`},
		{"cluster.url", `"a.example, TLS://[::1]:4222"`, `"nats://a.example,tls://[::1]:4222"`},
		{"players.urgent", `[0, "Fire"]`, `["0", "Fire"]`},
	} {
		cfg, err := config.Source{File: writeFile(t, test.key+" = "+test.written)}.Load()
		if got, _ := cfg.Get(test.key); err != nil || got != test.want {
			t.Errorf("%s = %s: got %s, %v; want %s", test.key, test.written, got, err, test.want)
		}
	}
}

func TestImpossibleValuesNameTheirLine(t *testing.T) {
	for text, want := range map[string]string{
		`welcome.listen = 70000`:                      `:1: welcome.listen: "70000" is not a port; allowed: 0 to 65535`,
		`welcome.listen = ""`:                         `:1: welcome.listen: must not be empty`,
		`welcome.listen = "::1:4001"`:                 `as in "[::1]:4001"`,
		`welcome.listen = "udp://:4001"`:              `with no scheme or path`,
		`welcome.listen = "10.0.0.256:1"`:             `neither an IP address nor a host name`,
		`welcome.advertise = "0.0.0.0:4001"`:          `:1: welcome.advertise: others cannot connect`,
		`portal.listen = "localhost"`:                 `:1: portal.listen: "localhost" has no port`,
		"\nredirect.ports = '29999-20000'":            `:2: redirect.ports: "29999-20000" ends before it starts`,
		`redirect.ports = "0-10"`:                     `:1: redirect.ports: `,
		`redirect.advertise = ":60000"`:               `the 10000 ports of redirect.ports do not fit`,
		`cell.listen = ["http://a:1"]`:                `:1: cell.listen: "http://a:1" is not a cell link`,
		`cell.listen = [4002, "tcp://4002"]`:          `is listed twice`,
		`cell.listen = []`:                            `:1: cell.listen: must not be empty`,
		`players.mtu = 100`:                           `:1: players.mtu: 100 is out of range; allowed: 576 to 4096`,
		`sync.rings = [{beyond = 0.5}]`:               `:1: sync.rings[1]: rate is missing`,
		`sync.rings = [0.5]`:                          `:1: sync.rings[1]: needs a table with beyond or rate`,
		`cluster.role = "edge"`:                       `:1: cluster.role: an edge needs cluster.url`,
		`cluster.zone = "a.*"`:                        `:1: cluster.zone: "a.*" is not a name`,
		`cluster.tls_cert_file = "a"`:                 `needs cluster.tls_key_file`,
		"[players]\nprotocol='plain'\nurgent='Fire'":  `:3: players.urgent: "Fire" is not a channel`,
		"players.protocol='plain'\ntoken.key_files=1": `:2: token.key_files: plain players cannot`,

		"[sync]\nrings = [\n{beyond = 0.8, rate = 1},\n{beyond = 0.5, rate = 1},\n]": `:4: sync.rings[2].beyond: 0.5 is not above the 0.8`,
	} {
		if _, err := (config.Source{File: writeFile(t, text)}).Load(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestAdvertised(t *testing.T) {
	for text, want := range map[string][2]any{
		"":                   {"", uint16(0)},
		"play.example":       {"play.example", uint16(0)},
		"2001:db8::1":        {"2001:db8::1", uint16(0)},
		"[2001:db8::1:4433]": {"2001:db8::1:4433", uint16(0)},
		"192.0.2.1:30000":    {"192.0.2.1", uint16(30000)},
		":30000":             {"", uint16(30000)},
	} {
		host, port := load(t, config.Source{Set: []string{"redirect.advertise=" + text}}).Redirect.Advertised()
		if [2]any{host, port} != want {
			t.Errorf("%q: got %q, %d", text, host, port)
		}
	}
}

func TestWithChangesOnlyTheCopy(t *testing.T) {
	source := config.Source{Set: []string{"sync.rings=[{beyond=0.5, rate=0.5}]"}}
	before := load(t, source)
	after, err := before.With("Sync.Rings", "[{beyond=0.8, rate=0.25}]")
	if diff := config.Diff(before, after); err != nil || len(diff) != 1 || diff[0].Name != "sync.rings" || !diff[0].Live {
		t.Errorf("got %v, %v", diff, err)
	}
	if same, err := before.With("aoi.radius", "-1"); err == nil || !reflect.DeepEqual(same, before) {
		t.Errorf("a bad value gave %v and changed %v", err, config.Diff(same, before))
	}
	if !reflect.DeepEqual(before, load(t, source)) {
		t.Error("the original changed")
	}
}

func TestValidateChecksValuesSetInCode(t *testing.T) {
	cfg := config.Default()
	cfg.Sync.Rings = []config.Ring{{Beyond: 0.5}}
	if err := cfg.Validate(); err == nil || !strings.Contains(err.Error(), "sync.rings[1].rate: 0 is out of range") {
		t.Error(err)
	}
}

func TestSampleConfigurations(t *testing.T) {
	for name, holds := range map[string]func(config.Config) bool{
		"shooter":       func(c config.Config) bool { return !c.AOI.Enabled && c.Players.MaxMessage == 16384 },
		"mmo-zone":      func(c config.Config) bool { return c.Sync.Rings[1] == config.Ring{Beyond: 0.8, Rate: 0.25} },
		"crowded-city":  func(c config.Config) bool { return c.Governor.Enabled && c.Sync.Budget == 48<<10 },
		"deploy/throng": func(c config.Config) bool { return reflect.DeepEqual(c, config.Default()) },
	} {
		cfg := load(t, config.Source{File: "../../configs/" + name + ".toml"})
		if _, err := cfg.Secrets(nil); err != nil || !holds(cfg) {
			t.Errorf("%s: got %+v, %v", name, cfg, err)
		}
	}
}

// FuzzLoad covers package settings too. Whatever is accepted must print as a file that means the same.
func FuzzLoad(f *testing.F) {
	f.Add(config.Default().TOML(), "aoi.radius=25")
	f.Add("[[sync.rings]]\r\nbeyond = 0.5\r\nrate = '1' # “x”", "cell.listen=[unix:///a, 5, udp://[::1]]")
	f.Add("\xff\xfea\x00=\x001\x00", "sync.rings=[{beyond=0,5}]")
	f.Add(`cluster = {url = """tls://a:1, b""", ROLE = "Edge"}`, "redirect.advertise=[fe80::1%a]")
	path := writeFile(f, "")
	reload := func(t *testing.T, text string, set ...string) (config.Config, error) {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		return config.Source{File: path, Set: set}.Load()
	}
	f.Fuzz(func(t *testing.T, text, pair string) {
		cfg, err := reload(t, text, pair)
		if err != nil {
			if strings.ContainsAny(err.Error(), "\x1b\r") {
				t.Fatalf("control character in %q", err)
			}
			return
		}
		if cfg.Cluster.String() != cfg.Cluster.URL {
			return // hidden credentials cannot be read back
		}
		if again, err := reload(t, cfg.TOML()); err != nil || !reflect.DeepEqual(again, cfg) {
			t.Fatalf("%v after\n%s", err, cfg.TOML())
		}
	})
}
