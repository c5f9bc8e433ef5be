package client

import (
	"errors"
	"testing"
)

func TestOldRelaySaysThatItHasNoCommandsOrAbsences(t *testing.T) {
	play(t, 1, Options{}, func(s *scene) {
		s.join()
		for _, err := range []error{s.Command(nil), s.Away()} {
			if !errors.Is(err, errors.ErrUnsupported) {
				t.Errorf("got %v, want ErrUnsupported", err)
			}
		}
	})
}
