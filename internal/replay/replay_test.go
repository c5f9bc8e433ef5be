package replay

import (
	"bytes"
	"errors"
	"io"
	"os"
	"testing"
	"time"

	"github.com/throng-relay/throng/internal/recording"
)

// firstFormat was recorded once, by TestReplayFollowsEveryRule in test/sim. Every later release must open it.
const firstFormat = "../../testdata/recording-1"

func TestFirstFormatOpens(t *testing.T) {
	r, err := Open(firstFormat)
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	if err := r.Seek(r.Start().Add(200 * time.Millisecond)); err != nil {
		t.Fatal(err)
	}
	rules := map[string]bool{}
	for _, p := range r.Players() {
		for object := range uint32(13) {
			why, err := r.Why(p.ID, object+1)
			if err != nil {
				t.Fatal(err)
			}
			rules[why.Rule] = rules[why.Rule] || why.Visible
		}
	}
	for rule, want := range map[string]bool{"hidden": false, "room": false, "owner": true, "group": true, "range": true, "rider": true, "global": true} {
		if visible, found := rules[rule]; !found || visible != want {
			t.Errorf("rule %s: found %v, visible %v", rule, found, visible)
		}
	}
	if err := r.Seek(r.End().Add(time.Second)); !errors.Is(err, ErrNotRecorded) {
		t.Errorf("past the end: %v", err)
	}
}

// FuzzSegment reads its input both as a file and, to get past the checksum, as the records of a sound block.
func FuzzSegment(f *testing.F) {
	segments, err := recording.List(firstFormat)
	if err != nil {
		f.Fatal(err)
	}
	for _, s := range segments {
		file, _ := os.ReadFile(s.Path)
		var records []byte
		_ = eachRecord(s.Path, func(r recording.Record) { records = recording.AppendRecord(records, r.Kind, r.Since, r.Body) })
		f.Add(file)
		f.Add(file[:len(file)/2])
		f.Add(records)
	}
	encoder, dir := recording.NewEncoder(), f.TempDir()
	f.Fuzz(func(t *testing.T, data []byte) {
		if opening := recording.AppendOpening(nil); !bytes.HasPrefix(data, opening) {
			data = encoder.AppendBlock(opening, data)
		}
		if err := os.WriteFile(recording.NewSegment(dir, time.Unix(0, 0)).Path, data, 0o600); err != nil {
			t.Fatal(err)
		}
		r, err := Open(dir)
		if err != nil {
			t.Fatal(err)
		}
		defer r.Close()
		r.Survey()
		for _, err := r.Step(); !errors.Is(err, io.EOF); _, err = r.Step() {
			if _, named := errors.AsType[*DamageError](err); err != nil && !named {
				t.Fatal(err)
			} else if err == nil {
				r.Players()
				r.Snapshot()
				_, _ = r.Why(1, 9) // either may be absent
			}
		}
	})
}
