package wire

import (
	"bytes"
	"encoding/hex"
	"errors"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

func protocolPage() string { return string(must(os.ReadFile("../../docs/protocol.md"))) }

func TestByteExamplesOfTheManual(t *testing.T) {
	orc, state := []byte("orc"), []byte{0x0a, 0x0b}
	spawn := AppendRecord(AppendHeader(nil, PacketStream, 300), &Record{Kind: RecordSpawn, Slot: 5, Object: 1000, Type: 2, Scope: Local, Owner: 7, Data: orc})
	name := AppendRequest([]byte{PacketStream}, &Request{Kind: RequestName, Text: []byte("jump")})
	want := map[string][]byte{
		"player-hello":       AppendHello(nil, &Hello{Attempt: 1, Secret: Secret{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15}, Data: []byte("ann")}),
		"player-attached":    AppendAttached(nil, Attached{}),
		"player-spawn-enter": AppendRecord(spawn, &Record{Kind: RecordEnter, Slot: 5, Owner: 7, State: state}),
		"player-states":      AppendSlotState(AppendSlotState(AppendHeader(nil, PacketStates, 301), 5, []byte{0x0c, 0x0d}), 200, []byte{0xff}),
		"player-input":       AppendRequest(name, &Request{Kind: RequestInput, Tick: 301, Payload: []byte{1}}),
		"cell-spawn":         AppendOp(nil, &Op{Kind: OpSpawn, Object: 1000, Type: 2, Scope: Local, Owner: 7, At: Position{X: 1, Y: 2}, Data: orc, State: state}),
		"cell-call":          AppendOp(nil, &Op{Kind: OpCall, Object: 1000, Payload: []byte{0x2a}}),
		"cell-end-tick":      AppendOp(nil, &Op{Kind: OpEndTick, Tick: 300}),
		"cell-input":         AppendInput(nil, 7, 0, true, 301, []byte{1, 2}),
	}
	lines := regexp.MustCompile(`(?m)^((?:player|cell)-[a-z-]+) +([0-9a-f ]+)$`).FindAllStringSubmatch(protocolPage(), -1)
	if len(lines) != len(want) {
		t.Errorf("the page has %d examples, want %d", len(lines), len(want))
	}
	for _, line := range lines {
		if got := strings.ReplaceAll(line[2], " ", ""); got != hex.EncodeToString(want[line[1]]) {
			t.Errorf("%s is %s, want %x", line[1], got, want[line[1]])
		}
	}
}

func TestReasonsOfTheManual(t *testing.T) {
	rows := regexp.MustCompile("(?m)^\\| (\\d+) \\| `([a-z_]+)` \\|").FindAllStringSubmatch(protocolPage(), -1)
	if len(rows) != Reasons {
		t.Errorf("the page has %d reasons, want %d", len(rows), Reasons)
	}
	for _, row := range rows {
		reason := Reason(must(strconv.Atoi(row[1])))
		if back, ok := ReasonFromCode(reason.Code()); reason.String() != row[2] || !ok || back != reason {
			t.Errorf("reason %s is %v, and %v from its code; want %s", row[1], reason, back, row[2])
		}
	}
	if _, ok := ReasonFromCode(0); ok {
		t.Error("code 0 is taken for a reason")
	}
}

func TestSizeLimitsAreExact(t *testing.T) {
	for name, c := range map[string]struct {
		limit int
		op    func([]byte) Op
	}{
		"payload": {MaxPayload, func(b []byte) Op { return Op{Kind: OpCall, Payload: b} }},
		"state":   {MaxState, func(b []byte) Op { return Op{Kind: OpState, State: b} }},
		"data":    {MaxData, func(b []byte) Op { return Op{Kind: OpSpawn, Object: 1, Data: b} }},
		"name":    {MaxName, func(b []byte) Op { return Op{Kind: OpName, Text: b} }},
		"list":    {MaxList, func(b []byte) Op { return Op{Kind: OpCall, To: Audience{Kind: ToList, List: make([]PlayerID, len(b))}} }},
	} {
		for extra, want := range []error{nil, ErrTooLarge} {
			op := c.op(make([]byte, c.limit+extra))
			body, _, _ := NextMessage(AppendOp([]byte("before"), &op)[len("before"):])
			if checked, parsed := CheckOp(&op), ParseOp(body, new(Op)); !errors.Is(checked, want) || !errors.Is(parsed, want) {
				t.Errorf("%s of %d: checked %v, parsed %v, want %v", name, c.limit+extra, checked, parsed, want)
			}
		}
	}
}

func TestAppendedTextIsMended(t *testing.T) {
	var r Record
	text := "a\xff" + strings.Repeat("€", MaxText)
	if _, err := ParseRecord(AppendRecord(nil, &Record{Kind: RecordClose, Text: []byte(text)}), &r); err != nil || !bytes.HasPrefix(r.Text, []byte("a?€")) {
		t.Errorf("got %q, %v", r.Text, err)
	}
}

func TestNextMessageWaitsForTheWhole(t *testing.T) {
	whole := AppendState(nil, 1, Position{}, make([]byte, 200))
	for n := range len(whole) {
		if body, rest, err := NextMessage(whole[:n]); body != nil || len(rest) != n || err != nil {
			t.Fatalf("%d bytes gave %x, %d left, %v", n, body, len(rest), err)
		}
	}
}

func TestCodecsDoNotAllocate(t *testing.T) {
	var (
		op      Op
		event   Event
		record  Record
		request Request
		out     = make([]byte, 0, 1024)
	)
	for _, v := range readVectors() {
		body, _, _ := NextMessage(v.bytes)
		recode := map[string]func(){
			"op":      func() { _, _, _ = ParseOp(body, &op), CheckOp(&op), AppendOp(out, &op) },
			"event":   func() { _, _ = ParseEvent(body, &event), AppendEvent(out, &event) },
			"record":  func() { _, _ = ParseRecord(v.bytes, &record); AppendRecord(out, &record) },
			"request": func() { _, _ = ParseRequest(v.bytes, &request); AppendRequest(out, &request) },
		}[v.family]
		if recode != nil && !v.bad && testing.AllocsPerRun(10, recode) != 0 {
			t.Errorf("%s %s allocates", v.family, v.name)
		}
	}
}
