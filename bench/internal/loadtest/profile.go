package loadtest

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"time"
)

// maxProfile is the longest that a relay takes one.
const maxProfile = 300 * time.Second

// startProfile saves a CPU profile of the relay, for the whole seconds of the window.
func (r *run) startProfile(ctx context.Context) (await func() error) {
	if r.CPUProfile == "" {
		return func() error { return nil }
	}
	done := make(chan error, 1)
	go func() {
		done <- r.stack.saveProfile(ctx, r.CPUProfile, min(max(r.Scenario.Duration, time.Second), maxProfile))
	}()
	return func() error {
		if err := <-done; err != nil && ctx.Err() == nil {
			return fmt.Errorf("no CPU profile: %w", err)
		}
		return nil
	}
}

func (s *stack) saveProfile(ctx context.Context, path string, length time.Duration) error {
	url := fmt.Sprintf("http://%s/debug/pprof/profile?seconds=%d", s.admin, length/time.Second)
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	patient := s.http
	patient.Timeout = length + answerTimeout
	response, err := patient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("the relay answered %s", response.Status)
	}
	profile, err := io.ReadAll(response.Body)
	if err != nil {
		return err
	}
	return os.WriteFile(path, profile, 0o666)
}
