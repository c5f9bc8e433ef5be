//go:build outside

package console

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/throng-relay/throng/internal/admin"
	"github.com/throng-relay/throng/internal/config"
	"github.com/throng-relay/throng/relay"
)

// An operated relay is also asked and set as throng ctl does it.
type operated struct {
	*relay.Relay
	t   *testing.T
	ctl *admin.Client
}

func startRelay(t *testing.T, set ...string) operated {
	t.Helper()
	r, err := relay.Start(relay.Options{Set: append([]string{
		"welcome.listen=127.0.0.1:0", "cell.listen=tcp://127.0.0.1:0", "admin.listen=127.0.0.1:0", "redirect.enabled=false", "players.timeout=60s",
	}, set...)})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { r.Close() })
	ctl, err := admin.NewClient(r.Addrs().Admin, config.Secret{})
	if err != nil {
		t.Fatal(err)
	}
	return operated{r, t, ctl}
}

func (r operated) set(key, text string) error {
	return r.ctl.Call(r.t.Context(), http.MethodPatch, "/settings", map[string]string{key: text}, new(any))
}

func (r operated) status() (status admin.Status) {
	if err := r.ctl.Call(r.t.Context(), http.MethodGet, "/status", nil, &status); err != nil {
		r.t.Fatal(err)
	}
	return status
}

func (r operated) await(tuning string) {
	r.t.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(50 * time.Millisecond) {
		s := r.status()
		got := fmt.Sprintf("radius %g, sendrate %g, cap %d, budget %d", s.Radius, s.Sendrate, s.MaxVisible, s.Budget)
		if got == tuning {
			return
		} else if time.Now().After(deadline) {
			r.t.Fatalf("the relay has %s, want %s", got, tuning)
		}
	}
}
