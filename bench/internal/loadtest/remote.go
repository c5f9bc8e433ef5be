package loadtest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"sync"
	"time"

	"github.com/throng-relay/throng/internal/admin"
	"github.com/throng-relay/throng/internal/process"
	"github.com/throng-relay/throng/internal/scrape"
)

const (
	adminTimeout  = 10 * time.Second
	scrapeTimeout = 2 * time.Second
	leaveTimeout  = 5 * time.Second
	restoreTries  = 3
)

// A Remote is a target's admin port.
type Remote struct{ Client *admin.Client }

// call is never cancelled, so that a change cannot arrive after the one that undoes it.
func (r *Remote) call(method, path string, body, answer any) error {
	ctx, cancel := context.WithTimeout(context.Background(), adminTimeout)
	defer cancel()
	return r.Client.Call(ctx, method, path, body, answer)
}

// Setting returns one of the relay's settings.
func (r *Remote) Setting(key string) (admin.Setting, error) {
	var list admin.SettingList
	if err := r.call(http.MethodGet, "/settings?key="+url.QueryEscape(key), nil, &list); err != nil {
		return admin.Setting{}, err
	}
	if len(list.Settings) != 1 {
		return admin.Setting{}, fmt.Errorf("the relay has no setting %s", key)
	}
	return list.Settings[0], nil
}

// metrics returns nil if the relay does not answer, which leaves the figures that need it unknown.
func (r *Remote) metrics() scrape.Series {
	ctx, cancel := context.WithTimeout(context.Background(), scrapeTimeout)
	defer cancel()
	text, err := r.Client.Metrics(ctx)
	if err != nil {
		return nil
	}
	series, _ := scrape.Parse(bytes.NewReader(text))
	return series
}

// awaitPlayers gives the relay a moment to see the bots off, so that they hold no seats in the next run.
func (r *Remote) awaitPlayers(most float64) {
	for deadline := time.Now().Add(leaveTimeout); r.metrics()["throng_players"] > most && time.Now().Before(deadline); {
		time.Sleep(leaveTimeout / 50)
	}
}

func usageIn(metrics scrape.Series) usage {
	cpu, known := metrics["process_cpu_seconds_total"]
	return usage{process.Usage{CPU: time.Duration(cpu * float64(time.Second)), RSS: int64(metrics["process_resident_memory_bytes"])}, known}
}

// A SweptSetting is a live setting of a target, with the value to put back. Its methods may be called at once.
type SweptSetting struct {
	Key, Original string
	remote        *Remote

	mu              sync.Mutex
	changed, closed bool
}

// Sweep notes a setting's value. It refuses one that could not be changed, or not be put back.
func (r *Remote) Sweep(key string) (*SweptSetting, error) {
	setting, err := r.Setting(key)
	if err != nil {
		return nil, err
	}
	if !setting.Live {
		return nil, fmt.Errorf("%w: %s changes only with a restart, so it cannot be swept on a target", ErrOptions, key)
	}
	var now admin.Status
	if err := r.call(http.MethodGet, "/status", nil, &now); err != nil {
		return nil, err
	}
	// Setting one of these ends what the cell has tuned, which only the cell can tune again.
	inForce, tunable := map[string]float64{
		"aoi.radius": now.Radius, "aoi.max_visible": float64(now.MaxVisible), "sync.sendrate": now.Sendrate, "sync.budget": float64(now.Budget),
	}[key]
	if configured, _ := setting.Value.(float64); tunable && float32(inForce) != float32(configured) {
		return nil, fmt.Errorf("%w: the cell or the governor has moved %s from %s to %g, which could not be put back after a sweep; "+
			"if that may be lost, run throng ctl set %[2]s=%[3]s first", ErrOptions, key, setting.Text, float32(inForce))
	}
	return &SweptSetting{Key: key, Original: setting.Text, remote: r}, nil
}

func (s *SweptSetting) patch(value string) error {
	return s.remote.call(http.MethodPatch, "/settings", map[string]string{s.Key: value}, new(admin.SettingList))
}

// Set gives the setting a value, written as for --set. It fails after Restore.
func (s *SweptSetting) Set(value string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return errors.New("interrupted")
	}
	s.changed = true // even if the answer is lost
	return s.patch(value)
}

// Restore puts the first value back, unless that has been done.
func (s *SweptSetting) Restore() (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	for try := 0; s.changed && try < restoreTries; try++ {
		time.Sleep(time.Duration(try) * time.Second / 2)
		err = s.patch(s.Original)
		s.changed = err != nil
	}
	if err != nil {
		return fmt.Errorf("%s was not put back to %s; do that with throng ctl set: %w", s.Key, s.Original, err)
	}
	return nil
}
