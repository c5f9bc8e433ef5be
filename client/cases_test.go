package client

import (
	"encoding/hex"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/throng-relay/throng/internal/transport"
)

// A step is a line of testdata/player.txt, whose head describes them, with the lines that it expects.
type step struct {
	line  int
	words []string
	want  []string
}

func readCases(t *testing.T) (names []string, cases map[string][]step) {
	text, err := os.ReadFile("../testdata/player.txt")
	if err != nil {
		t.Fatal(err)
	}
	cases = map[string][]step{}
	name := ""
	for i, line := range strings.Split(string(text), "\n") {
		line, _, _ = strings.Cut(line, "#")
		words := strings.Fields(strings.ReplaceAll(line, ",", ""))
		switch {
		case len(words) == 0 || slices.Equal(words, []string{"version", "1"}):
		case words[0] == "case" && cases[words[1]] == nil:
			name = words[1]
			names = append(names, name)
		case words[0] == "from" && cases[words[1]] != nil:
			cases[name] = slices.Clone(cases[words[1]])
		case name == "":
			t.Fatalf("line %d: cannot take %q", i+1, line)
		case words[0] == ">":
			last := &cases[name][len(cases[name])-1]
			last.want = append(last.want, strings.Join(words[1:], " "))
		default:
			cases[name] = append(cases[name], step{line: i + 1, words: words})
		}
	}
	return names, cases
}

func TestSharedCases(t *testing.T) {
	names, cases := readCases(t)
	if len(names) == 0 {
		t.Fatal("there are no cases")
	}
	for _, name := range names {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r := &caseRun{t: t}
				defer func() { _ = r.player.Close() }()
				for _, s := range cases[name] {
					if got := r.take(s.words); !slices.Equal(got, s.want) {
						t.Fatalf("player.txt:%d:\ngot  %q\nwant %q", s.line, got, s.want)
					}
				}
			})
		})
	}
}

type caseRun struct {
	t       *testing.T
	player  *Client
	network scriptedDialer
	seen    []string
}

func (r *caseRun) number(word string) int {
	n, err := strconv.Atoi(word)
	if err != nil {
		r.t.Fatal(err)
	}
	return n
}

func (r *caseRun) bytes(word string) []byte {
	b, err := hex.DecodeString(strings.TrimPrefix(word, "-"))
	if err != nil {
		r.t.Fatal(err)
	}
	return b
}

func (r *caseRun) take(w []string) (done []string) {
	var err error
	switch p := r.player; w[0] {
	case "dial":
		r.dial(w[1:])
	case "poll":
		return r.poll(time.Duration(r.number(w[1])) * time.Millisecond)
	case "input":
		err = p.Input(w[1], r.bytes(w[2]))
	case "loose":
		err = p.InputUnreliable(w[1], r.bytes(w[2]))
	case "command":
		err = p.Command(r.bytes(w[1]))
	case "ready":
		p.Ready()
	case "resync":
		err = p.Resync()
	case "away":
		err = p.Away()
	case "back":
		p.Back()
	case "leave":
		p.Leave()
	case "redial":
		err = p.Redial(w[1])
	default:
		r.actAsRelay(r.network.conns[r.number(w[1])-1], w)
	}
	if err != nil {
		r.seen = append(r.seen, "fails")
	}
	return nil
}

func (r *caseRun) actAsRelay(c *scriptedConn, w []string) {
	switch w[0] {
	case "accept":
		c.arrive(func() { c.stage = transport.Connected })
	case "give":
		c.arrive(func() { c.take(r.bytes(w[2])) })
	case "ack":
		c.unconfirmed = 0
	case "refuse":
		c.endWith(transport.Left, Reason(r.number(w[2])).Code())
	case "lose":
		c.endWith(transport.TimedOut, 0)
	case "part":
		c.endWith(transport.Disconnected, 0)
	default:
		r.t.Fatalf("unknown step %q", w)
	}
}

func (r *caseRun) dial(words []string) {
	options := Options{Socket: &r.network}
	for _, word := range words {
		switch key, value, _ := strings.Cut(word, "="); key {
		case "token":
			options.Token = value
		case "data":
			options.Data = r.bytes(value)
		case "hold_ready":
			options.HoldReady = true
		case "no_redirect":
			options.NoRedirect = true
		case "redial":
			options.Redial = time.Duration(r.number(value)) * time.Millisecond
		default:
			r.t.Fatalf("unknown option %q", word)
		}
	}
	var err error
	if r.player, err = Dial("127.0.0.1:4001", options); err != nil {
		r.t.Fatal(err)
	}
}

func (r *caseRun) poll(after time.Duration) (done []string) {
	time.Sleep(after)
	for range 3 {
		for e := range r.player.Poll() {
			r.seen = append(r.seen, strings.TrimSpace(fmt.Sprintln(append([]any{e.Kind}, eventWords(e)...)...)))
		}
	}
	done, r.seen = r.seen, nil
	for i, c := range r.network.conns {
		for _, line := range c.done {
			done = append(done, fmt.Sprint(i+1, " ", line))
		}
		c.done = nil
	}
	return done
}

func eventWords(e *Event) []any {
	if e.Kind == EventClosed && (e.Reason == ReasonKicked || e.Reason == ReasonRefused) {
		return []any{int(e.Reason), e.Text}
	}
	return map[EventKind][]any{
		EventQueued:     {e.Place},
		EventJoined:     {e.Player, hexWord(e.Data)},
		EventSettings:   {e.Radius, e.Sendrate, e.TickInterval.Microseconds()},
		EventSpawn:      {e.Object, e.Index, e.Type, int(e.Scope), e.Owner, hexWord(e.Data)},
		EventEnter:      {e.Object, e.Tick, e.Owner, hexWord(e.State)},
		EventState:      {e.Object, e.Tick, hexWord(e.State)},
		EventLeave:      {e.Object},
		EventRemove:     {e.Object, map[bool]int{true: 1}[e.Destroyed]},
		EventOwner:      {e.Object, e.Owner},
		EventOwnerState: {e.Object, hexWord(e.State)},
		EventCall:       {e.Name, e.Object, e.Tick, hexWord(e.Payload)},
		EventControl:    {e.Object},
		EventApplied:    {e.Object, e.Tick, e.Command, hexWord(e.State)},
		EventRedial:     {int(e.Reason)},
		EventClosed:     {int(e.Reason)},
	}[e.Kind]
}

func hexWord(b []byte) string {
	if len(b) == 0 {
		return "-"
	}
	return hex.EncodeToString(b)
}
