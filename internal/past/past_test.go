package past

import (
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/throng-relay/throng/internal/admin"
	"github.com/throng-relay/throng/internal/config"
	"github.com/throng-relay/throng/internal/recording"
	"github.com/throng-relay/throng/internal/replay"
)

func TestTimelineStepsPlaysAndSkipsDamage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		must := func(err error) {
			t.Helper()
			if err != nil {
				t.Fatal(err)
			}
		}
		dir := t.TempDir()
		must(os.CopyFS(dir, os.DirFS("../../testdata/recording-1")))
		segments, err := recording.List(dir)
		must(err)
		must(os.WriteFile(segments[1].Path, []byte("not a segment"), 0o600))
		reader, err := replay.Open(dir)
		must(err)
		defer reader.Close()
		r, err := New(reader, time.Time{}, config.Default())
		must(err)
		move := func(m admin.Move) admin.Position {
			t.Helper()
			position, err := r.Move(m)
			must(err)
			return position
		}

		from := move(admin.Move{To: "+520ms"})
		for _, step := range [][2]int{{1, 1}, {1, 2}, {-1, 1}, {-1, 0}, {-1, -1}} {
			if got := int(move(admin.Move{Step: step[0]}).Tick) - int(from.Tick); got != step[1] {
				t.Errorf("a step of %d led to tick %+d, want %+d", step[0], got, step[1])
			}
		}
		from = move(admin.Move{})
		for _, to := range []string{"+1500ms", "+1h", "noon"} {
			if _, err := r.Move(admin.Move{To: to}); err == nil || move(admin.Move{}) != from {
				t.Errorf("going to %s gave %v, and led to %+v", to, err, move(admin.Move{}))
			}
		}

		move(admin.Move{Speed: new(2.0)})
		time.Sleep(100 * time.Millisecond)
		if passed := move(admin.Move{}).At.Sub(from.At); passed != 200*time.Millisecond {
			t.Errorf("%v passed in 100 ms at twice the speed", passed)
		}
		time.Sleep(400 * time.Millisecond)
		if p := move(admin.Move{}); !p.At.Equal(segments[2].Start) || !strings.Contains(p.Note, segments[1].Path) {
			t.Errorf("playing into the damage led to %+v", p)
		}
		for range 3 {
			time.Sleep(time.Second)
			from = move(admin.Move{})
		}
		if from.Speed != 0 || !from.At.Equal(from.End) {
			t.Errorf("it has not stopped at the end: %+v", from)
		}
	})
}
