package logging_test

import (
	"bytes"
	"io"
	"testing"
	"testing/synctest"
	"time"

	"github.com/throng-relay/throng/internal/logging"
)

// A stuckWriter takes nothing until resume is closed.
type stuckWriter struct {
	resume chan struct{}
	out    bytes.Buffer
}

func (w *stuckWriter) Write(line []byte) (int, error) {
	<-w.resume
	return w.out.Write(line)
}

func TestStuckReaderCostsCountedLinesAndNoTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const total = 30000
		w := &stuckWriter{resume: make(chan struct{})}
		log, start := logging.New(w, "json", "info"), time.Now()
		for i := range total {
			log.Info().Int("i", i).Msg("x")
		}
		dropped := int(log.Dropped())
		if dropped == 0 || time.Since(start) != 0 {
			t.Fatalf("dropped %d lines in %s", dropped, time.Since(start))
		}
		log.Flush()
		log.Flush()
		if waited := time.Since(start); waited != 500*time.Millisecond {
			t.Errorf("two flushes took %s", waited)
		}

		close(w.resume)
		synctest.Wait()
		if size := w.out.Len(); size < 1000<<10 || size > 1025<<10 {
			t.Errorf("%d bytes were kept, want 1 MiB", size)
		}
		lines := decodeLines(t, log, &w.out)
		if last := lines[len(lines)-1]; len(lines) != total-dropped+1 || last["lines"] != float64(dropped) {
			t.Fatalf("dropped %d, and wrote %d that end with %v", dropped, len(lines), last)
		}
		for i, line := range lines[:len(lines)-1] {
			if line["i"] != float64(i) {
				t.Fatalf("line %d is %v", i, line)
			}
		}
	})
}

func TestReaderThatKeepsUpLosesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out bytes.Buffer
		log := logging.New(&out, "json", "info")
		for range 10 {
			for range 5000 {
				log.Info().Msg("x")
			}
			time.Sleep(time.Millisecond)
		}
		if lines := decodeLines(t, log, &out); len(lines) != 50000 || log.Dropped() != 0 {
			t.Errorf("wrote %d lines and dropped %d", len(lines), log.Dropped())
		}
	})
}

func TestLinesForAReaderThatIsGoneAreCounted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, w := io.Pipe()
		r.Close()
		log := logging.New(w, "console", "info")
		log.Info().Msg("lost")
		log.Flush()
		if log.Dropped() != 1 {
			t.Errorf("dropped %d", log.Dropped())
		}
	})
}
