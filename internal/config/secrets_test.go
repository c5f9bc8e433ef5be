package config_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/throng-relay/throng/internal/config"
)

const secret = "sesame-0123456789"

func TestSecretsComeFromFilesAndVariables(t *testing.T) {
	cfg := config.Default()
	cfg.Cell.SecretFile = writeFile(t, "\ufeff "+secret+"\r\n")
	cfg.Admin.TokenFile = writeFile(t, "the variable wins over this")
	s, err := cfg.Secrets([]string{config.EnvAdminToken + "=" + secret + "\n", config.EnvCellSecret + "="})
	if err != nil || string(s.Cell.Bytes()) != secret || string(s.Admin.Bytes()) != secret || s.Portal.IsSet() || s.Token.Bytes() != nil {
		t.Errorf("got %q, %q, %v", s.Cell.Bytes(), s.Admin.Bytes(), err)
	}
}

func TestUnusableSecretsAreRefused(t *testing.T) {
	for path, want := range map[string]string{
		writeFile(t, "sesame\n"): "has 6 bytes; allowed: 16",
		writeFile(t, ""):         "has 0 bytes",
		t.TempDir() + "/absent":  "cell.secret_file: open ",
	} {
		cfg := config.Default()
		cfg.Cell.SecretFile = path
		if _, err := cfg.Secrets(nil); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "sesame") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestOpenListenersNeedTheirSecret(t *testing.T) {
	for pair, variable := range map[string]string{
		"cell.listen=tcp://:4002":                  config.EnvCellSecret,
		"cell.listen=4002,udp://192.0.2.1":         config.EnvCellSecret,
		"cell.listen=localhost.example":            config.EnvCellSecret,
		"cell.listen=localhost,::1,unix:///a.sock": "",
		"admin.listen=[::]:4003":                   config.EnvAdminToken,
		"admin.listen=4003":                        "",
		"admin.listen=":                            "",
		"portal.listen=127.0.0.1:4004":             config.EnvPortalSecret,
	} {
		cfg := load(t, config.Source{Set: []string{pair}})
		if _, err := cfg.Secrets(nil); (err != nil) != (variable != "") || err != nil && !strings.Contains(err.Error(), variable) {
			t.Errorf("%s without a secret: %v", pair, err)
		}
		if _, err := cfg.Secrets([]string{variable + "=" + secret}); err != nil {
			t.Errorf("%s with its secret: %v", pair, err)
		}
	}
}

func TestSecretsAreNeverPrinted(t *testing.T) {
	s := config.Secrets{Cell: config.NewSecret(secret)}
	for _, verb := range []string{"%v", "%+v", "%#v", "%s", "%q", "%x", "%d"} {
		if got := fmt.Sprintf(verb, s.Cell); got != "[hidden]" {
			t.Errorf("%s gave %s", verb, got)
		}
		if got := fmt.Sprintf(verb, struct{ unexported config.Secrets }{s}); strings.Contains(got, "sesame") {
			t.Errorf("%s gave %s", verb, got)
		}
	}
	if got, err := json.Marshal(s); err != nil || !strings.Contains(string(got), `"Cell":"[hidden]"`) {
		t.Errorf("JSON gave %s, %v", got, err)
	}
}

func TestClusterPasswordIsNeverPrinted(t *testing.T) {
	for _, urls := range []string{
		"nats://ann:sesame@a:4222,tls://sesame@b", "ann:sesame@a", "nats://ann:x@sesame@a", "nats://ann:sesame@a:port",
		"http://ann:sesame@a", "nats://ann:12/sesame@a", "nats://ann:sesame%@a", "nats://ann:x,sesame@a",
	} {
		for _, source := range []config.Source{
			{Set: []string{"cluster.url=" + urls}},
			{Set: []string{"cluster.url:" + urls}},
			{Set: []string{"cell.listen=" + urls}},
			{File: writeFile(t, "cluster.url = '"+urls+"'")},
			{File: writeFile(t, "cluster.url = "+urls)},
			{File: writeFile(t, "cluster = '"+urls+"'")},
		} {
			cfg, err := source.Load()
			value, _ := cfg.Get("cluster.url")
			if shown := fmt.Sprintf("%v %+v %s %s %v", err, cfg, value, cfg.TOML(), cfg.Values()); strings.Contains(shown, "sesame") {
				t.Errorf("%s: %s", urls, shown)
			}
		}
	}
	cfg := load(t, config.Source{Set: []string{"cluster.url=nats://ann:sesame@a"}})
	if cfg.Cluster.URL != "nats://ann:sesame@a" || cfg.Cluster.String() != "nats://[hidden]@a" {
		t.Errorf("got %q, shown as %q", cfg.Cluster.URL, cfg.Cluster)
	}
}
