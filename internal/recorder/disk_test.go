package recorder

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/throng-relay/throng/internal/config"
	"github.com/throng-relay/throng/internal/recording"
)

func TestPruneKeepsTheNewestThatFitAndOtherFiles(t *testing.T) {
	dir, now := t.TempDir(), time.Now()
	paths := []string{filepath.Join(dir, "notes.rec")}
	for age := range 10 {
		paths = append(paths, recording.NewSegment(dir, now.Add(-time.Duration(age)*time.Minute)).Path)
	}
	for _, path := range paths {
		if err := os.WriteFile(path, make([]byte, 1000), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if err := prune(config.Record{Dir: dir, MaxSize: 8000, MaxAge: time.Hour}, now); err != nil {
		t.Fatal(err)
	}
	for i, path := range paths { // an eighth is left for the next segment
		if _, err := os.Stat(path); (err == nil) != (i <= 7) {
			t.Errorf("file %d: %v", i, err)
		}
	}
}
