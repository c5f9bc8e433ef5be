package sim

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/throng-relay/throng/bench/samplecell"
	"github.com/throng-relay/throng/cell"
	"github.com/throng-relay/throng/client"
	"github.com/throng-relay/throng/internal/inspect"
	"github.com/throng-relay/throng/internal/recording"
	"github.com/throng-relay/throng/internal/replay"
)

var (
	fullTown  = flag.String("full-town", "", "have TestReplayOfTownAnswersAsTheRelayDid record a town of full size into this directory")
	keepRules = flag.String("keep-rules", "", "have TestReplayFollowsEveryRule record into this directory")
)

// A memo is what the live relay said at one time.
type memo struct {
	at      time.Time
	answers []string
}

// answers asks the relay or a replay about every player, and every object up to an id.
func answers(players []inspect.PlayerInfo, view func(uint32) []uint32, why func(_, _ uint32) (inspect.Explanation, error), objects uint32) (all []string) {
	for _, p := range players {
		all = append(all, fmt.Sprint(p.ID, p.Phase, p.Room, p.X, p.Y, p.OtherFoci, p.Visible, slices.Sorted(slices.Values(view(p.ID)))))
		for object := range objects {
			answer, err := why(p.ID, object+1)
			all = append(all, fmt.Sprint(p.ID, object+1, answer, err))
		}
	}
	return all
}

func (r *rig) memo(objects uint32) memo {
	time.Sleep(137 * time.Microsecond) // to a time at which nothing else happens
	synctest.Wait()
	defer time.Sleep(time.Microsecond)
	view := func(id uint32) []uint32 {
		_, view, _ := r.relay.Player(id)
		return view
	}
	return memo{time.Now(), answers(r.relay.Players(), view, r.relay.Why, objects)}
}

func (r *rig) openReplay(dir string) *replay.Reader {
	reader, err := replay.Open(dir)
	r.must(err)
	r.t.Cleanup(reader.Close)
	return reader
}

// recall checks the memos forwards and backwards, and that the answers use each of some rules.
func (r *rig) recall(dir string, memos []memo, objects uint32, rules ...string) {
	reader, all := r.openReplay(dir), ""
	backwards := slices.Clone(memos)
	slices.Reverse(backwards)
	for _, m := range slices.Concat(memos, backwards) {
		r.must(reader.Seek(m.at))
		got := answers(reader.Players(), reader.View, reader.Why, objects)
		equal(r.t, "answers", len(got), len(m.answers))
		for i := range min(len(got), len(m.answers)) {
			if got[i] != m.answers[i] {
				r.t.Fatalf("at %v the replay says\n%s\nand the relay said\n%s", m.at, got[i], m.answers[i])
			}
		}
		all += strings.Join(got, "\n")
	}
	for _, rule := range rules {
		equal(r.t, "an answer has the rule "+rule, strings.Contains(all, "e "+rule+" "), true)
	}
}

// killed returns the files as kill -9 would leave them now: the recorder has no work to do at an exit that this could miss.
func (r *rig) killed(dir string) string {
	left := r.t.TempDir()
	r.must(os.CopyFS(left, os.DirFS(dir)))
	return left
}

func TestReplayOfTownAnswersAsTheRelayDid(t *testing.T) {
	dir, players, rounds, segment := t.TempDir(), 8, 8, "1s"
	town := samplecell.Config{TickRate: 20, Size: 150, Speed: 10, Movement: samplecell.Roam, NPCs: 100, MaxStateSize: 200, Town: true, Layouts: true}
	rules := []string{"distance", "owner"}
	if *fullTown != "" {
		rules = rules[:1] // no avatar is among the first objects, which are those asked about
		dir, players, rounds, segment, town.NPCs, town.Size = *fullTown, 300, 130, "30s", 3000, 510
	}
	simulate(t, func(t *testing.T, r *rig) {
		r.loseCell()
		r.run(time.Second)
		link, err := cell.Dial("", cell.Options{Dial: r.listener.Dial})
		r.must(err)
		ctx, stop := context.WithCancel(t.Context())
		done := make(chan error)
		go func() { done <- errors.Join(samplecell.Run(ctx, link, town), link.Close()) }()
		defer func() {
			stop()
			r.must(<-done)
		}()
		r.cell = nil
		r.onFrame = func() {
			for _, p := range r.players {
				for range p.Poll() {
					p.Ready()
				}
			}
		}
		for range players {
			r.dial(clean(), client.Options{}).frozen = true
		}
		var memos []memo
		for i := range rounds {
			r.run(19 * frame)
			if i < 8 {
				memos = append(memos, r.memo(130))
			}
			if i == 3 && *fullTown == "" {
				r.apply("aoi.max_visible=10")
			} else if i == 5 {
				r.relay.Kick(2, "")
			}
		}
		r.run(time.Second / 2)
		r.recall(r.killed(dir), memos, 130, rules...)
	}, set("aoi.radius=50", "record.dir="+dir, "record.segment="+segment))
}

// BenchmarkSeekInAnHourOfTown records half a minute of town in virtual time, and repeats that segment for an hour.
func BenchmarkSeekInAnHourOfTown(b *testing.B) {
	must := func(err error) {
		if err != nil {
			b.Fatal(err)
		}
	}
	town, hour := b.TempDir(), b.TempDir()
	if out, err := exec.Command(os.Args[0], "-test.run=^TestReplayOfTown", "-full-town="+town).CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, out)
	}
	segments, err := recording.List(town)
	must(err)
	const length = 30 * time.Second
	var whole recording.Segment // the last of full length, by when all have joined
	for i, next := range segments[1:] {
		if next.Start.Sub(segments[i].Start) >= length {
			whole = segments[i]
		}
	}
	for at := time.Duration(0); at < time.Hour; at += length {
		must(os.Link(whole.Path, recording.NewSegment(hour, whole.Start.Add(at)).Path))
	}
	for i := 0; b.Loop(); i++ {
		reader, err := replay.Open(hour)
		must(err)
		must(reader.Seek(whole.Start.Add(time.Duration(1+i*37%120)*length - tick))) // the furthest from a snapshot
		if len(reader.Players()) < 290 {
			b.Fatalf("only %d players", len(reader.Players()))
		}
		reader.Close()
	}
}

func TestReplayFollowsEveryRule(t *testing.T) {
	dir := t.TempDir()
	if *keepRules != "" {
		dir = *keepRules
	}
	simulate(t, func(t *testing.T, r *rig) {
		players, g := r.joinMany(2, clean()), r.cell
		a, b := players[0].ID(), players[1].ID()
		r.must(g.SetLayout(7, "n:u32"))
		for id := range cell.ObjectID(12) {
			g.spawn(id+1, cell.Local, 30*float32(id))
		}
		g.spawn(13, cell.Global, 900)
		r.must(errors.Join(g.Hide(1, a, true), g.SetPrivate(2, 5, true), g.SetMember(b, 5, true), g.Share(12, 5, true), g.SetOwner(11, a),
			g.SetRange(10, 400), g.SetSize(5, 40), g.Attach(9, 3), g.SetObjectRoom(4, 2), g.SetFocus(b, 2, 8), g.Tune(b, cell.Radius, 40)))
		r.run(time.Second)
		r.apply("record.dir=" + dir)
		var memos []memo
		for _, change := range []func(){
			func() {},
			func() { g.move(8, 500) },
			func() { r.must(errors.Join(g.TuneAll(cell.Radius, 70), g.Resync(a))) },
			func() { r.apply("aoi.max_visible=1") },
			func() { r.must(g.SetPlayerRoom(b, 2)) },
			func() { r.relay.Kick(uint32(b), "") },
			r.loseCell,
			func() {
				r.attach(nil)
				r.cell.spawn(1, cell.Local, 5)
			},
		} {
			change()
			for range 3 {
				r.run(7 * frame)
				memos = append(memos, r.memo(14))
			}
		}
		r.apply("record.dir=")
		r.run(tick)
		r.recall(dir, memos, 14, "hidden", "private", "group", "owner", "range", "rider", "room", "global", "max_visible", "not_ready")
		survey := r.openReplay(dir).Survey()
		equal(t, "spans, one for each cell", len(survey.Spans), 2)
		equal(t, "a player's reason", survey.Sessions[slices.IndexFunc(survey.Sessions, func(s replay.Session) bool { return s.Player == uint32(b) })].Reason, "kicked")
	}, set("record.segment=1s"))
}

func TestReplayPlaysAsACellAtItsSpeed(t *testing.T) {
	dir := t.TempDir()
	simulate(t, func(t *testing.T, r *rig) {
		recorded := r.join(clean()).ID()
		r.cell.spawn(1, cell.Local, 10)
		r.cell.spawn(2, cell.Local, 20)
		r.cell.spawn(3, cell.Local, 900)
		r.must(errors.Join(r.cell.Hide(2, recorded, true), r.cell.SetOwner(3, recorded)))
		r.run(2500 * time.Millisecond)
		from := time.Now()
		r.ticks(80, func(i int) { r.cell.move(1, float32(i)) })
		r.apply("record.dir=")
		r.relay.Kick(uint32(recorded), "")
		r.loseCell()
		r.run(time.Second)

		r.cell = nil
		viewer, reader, done, began := r.dial(clean(), client.Options{}), r.openReplay(dir), make(chan error, 1), time.Now()
		go func() {
			done <- replay.Play(t.Context(), reader, replay.Options{Dial: r.listener.Dial, From: from, Speed: 2})
		}()
		r.run(1500 * time.Millisecond)
		_, view, _ := r.relay.Player(uint32(viewer.ID()))
		equal(t, "the view in the recorded player's place", fmt.Sprint(slices.Sorted(slices.Values(view))), "[1 3]")
		between(t, "the mover's state", viewer.objects[1].state, 55, 62)
		r.until("the replay ends", func() bool { return len(done) > 0 })
		r.must(<-done)
		between(t, "ms for 4 s at twice the speed", int(time.Since(began).Milliseconds()), 1950, 2150)
	}, set("record.dir="+dir, "record.segment=1s"))
}

// unpacked returns the bodies of all of a recording's records.
func (r *rig) unpacked(dir string) (all []byte) {
	files, _ := filepath.Glob(filepath.Join(dir, "*"))
	for _, path := range files {
		data, err := os.ReadFile(path)
		r.must(err)
		records, err := recording.NewReader(bytes.NewReader(data))
		for r.must(err); err == nil; {
			var record recording.Record
			record, err = records.Next()
			all = append(all, record.Body...)
		}
	}
	return all
}

func TestRecordingHasInputsAndNamesOnlyIfAsked(t *testing.T) {
	plain, asked := t.TempDir(), t.TempDir()
	simulate(t, func(t *testing.T, r *rig) {
		p := r.dial(clean(), client.Options{Data: []byte("join-data"), Token: "join-token"})
		r.awaitReady(p)
		play := func() {
			r.must(errors.Join(p.Input("InputName", []byte("input-payload")), r.cell.Spawn(cell.Object{ID: cell.ObjectID(r.frames), Room: 9, Data: []byte("spawn-data")})))
			r.run(time.Second)
		}
		play()
		r.apply("record.dir="+asked, "record.inputs=true", "record.names=true")
		play()
		for text, want := range map[string][2]bool{
			"spawn-data": {true, true}, "join-token": {}, "join-data": {false, true}, "InputName": {false, true}, "input-payload": {false, true},
		} {
			equal(t, text, [2]bool{bytes.Contains(r.unpacked(plain), []byte(text)), bytes.Contains(r.unpacked(asked), []byte(text))}, want)
		}
		var inputs []byte
		for reader := r.openReplay(asked); ; {
			event, err := reader.Step()
			if errors.Is(err, io.EOF) {
				break
			}
			r.must(err)
			inputs = append(inputs, event.Inputs...)
		}
		equal(t, "inputs that Step gives", bytes.Count(inputs, []byte("input-payload")), 1)
	}, set("record.dir="+plain))
}
