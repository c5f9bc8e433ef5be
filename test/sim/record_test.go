package sim

import (
	"errors"
	"io"
	"os"
	"runtime"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/throng-relay/throng/cell"
	"github.com/throng-relay/throng/internal/engine"
	"github.com/throng-relay/throng/internal/recorder"
	"github.com/throng-relay/throng/internal/recording"
	"github.com/throng-relay/throng/internal/replay"
)

type faultyFile struct {
	io.WriteCloser
	fault func() error
}

func (f faultyFile) Write(b []byte) (int, error) {
	if err := f.fault(); err != nil {
		return 0, err
	}
	return f.WriteCloser.Write(b)
}

func TestBadDiskLeavesAGapAndDelaysNoTick(t *testing.T) {
	for reason, full := range map[string]bool{"too slow": false, "full or failed": true} {
		t.Run(reason, func(t *testing.T) {
			var broken atomic.Bool
			fault := func() error {
				for broken.Load() {
					if full {
						return syscall.ENOSPC
					}
					time.Sleep(tick)
				}
				return nil
			}
			dir := t.TempDir()
			simulate(t, func(t *testing.T, r *rig) {
				defer broken.Store(false)
				p := r.join(clean())
				r.cell.spawnMany(100)
				play := func(ticks int) time.Time {
					r.ticks(ticks, func(int) { r.cell.moveMany(100) })
					return time.Now()
				}
				before := play(10)
				play(10)
				broken.Store(true)
				during := play(100)
				r.within(3*tick, "the player is up to date", p.hasWorld)
				broken.Store(false)
				after := play(60)
				play(10)
				reader := r.openReplay(dir)
				r.must(errors.Join(reader.Seek(before), reader.Seek(after)))
				equal(t, "the view after the gap", len(reader.View(uint32(p.ID()))), 100)
				if err := reader.Seek(during); !errors.Is(err, replay.ErrNotRecorded) || !strings.Contains(err.Error(), reason) {
					t.Errorf("in the gap: %v", err)
				}
				equal(t, "gaps", value(r.count.Record.Gaps), 1)
				equal(t, "lines in the log", strings.Count(r.log.String(), "has a gap"), 1)
			}, set("record.dir="+dir, "record.buffer=64KiB"), func(o *engine.Options) {
				o.Create = func(path string) (io.WriteCloser, error) {
					file, err := recorder.CreateFile(path)
					return faultyFile{file, fault}, err
				}
			})
		})
	}
}

func TestOldSegmentsGoAndADamagedOneIsNamed(t *testing.T) {
	dir := t.TempDir()
	simulate(t, func(t *testing.T, r *rig) {
		r.cell.spawn(1, cell.Local, 0)
		r.run(95 * time.Second)
		segments, err := recording.List(dir)
		r.must(err)
		between(t, "segments of 10 s in a minute", len(segments), 6, 7)
		if info, err := os.Stat(segments[0].Path); err != nil || runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
			t.Errorf("the file is not its owner's alone: %v %v", info, err)
		}
		data, err := os.ReadFile(segments[2].Path)
		r.must(err)
		data[40] ^= 0x55
		r.must(os.WriteFile(segments[2].Path, data, 0o600))
		reader := r.openReplay(dir)
		between(t, "ms that a kill would lose", int(time.Since(reader.End()).Milliseconds()), 0, 500)
		for i, s := range segments {
			err := reader.Seek(s.Start.Add(time.Second))
			equal(t, "it is named", err != nil && strings.Contains(err.Error(), s.Path), i == 2)
			equal(t, "it opens", err == nil && reader.Cell.World.Objects() == 1, i != 2)
		}
	}, set("record.dir="+dir, "record.segment=10s", "record.max_age=1m"))
}
