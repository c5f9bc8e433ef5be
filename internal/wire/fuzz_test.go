package wire

import (
	"bytes"
	"slices"
	"testing"
)

func seed(f *testing.F, families ...string) {
	for _, v := range readVectors() {
		if slices.Contains(families, v.family) {
			f.Add(v.bytes)
		}
	}
}

// checkStable holds each parser to this: what it accepts is appended as the same message.
func checkStable(t *testing.T, b []byte, parsers ...vector) {
	for _, p := range parsers {
		_, once, err := p.recode(b)
		if err != nil {
			continue
		}
		if _, twice, err := p.recode(once); err != nil || !bytes.Equal(once, twice) {
			t.Fatalf("%s %s: %x became %x and then %x, %v", p.family, p.name, b, once, twice, err)
		}
	}
}

func FuzzPlayer(f *testing.F) {
	seed(f, "record", "request", "packet")
	f.Fuzz(func(t *testing.T, b []byte) {
		checkStable(t, b, vector{family: "record"}, vector{family: "request"})
		for _, name := range []string{"hello", "attached", "to_relay", "to_player", "inputs", "commands", "applied", "pong"} {
			checkStable(t, b, vector{family: "packet", name: name})
		}
		slot, state, rest, err := ParseSlotState(b)
		short, start, end := ShortSlotState(b)
		if end > 0 && (err != nil || short != slot || !bytes.Equal(b[start:end], state) || end != len(b)-len(rest)) {
			t.Fatalf("ShortSlotState(%x) differs from ParseSlotState", b)
		}
	})
}

func FuzzLink(f *testing.F) {
	seed(f, "op", "event", "handshake")
	f.Fuzz(func(t *testing.T, b []byte) {
		checkStable(t, b, vector{family: "op"}, vector{family: "event"})
		for _, name := range []string{"hello", "challenge", "proof", "attached"} {
			checkStable(t, b, vector{family: "handshake", name: name})
		}
		body, _, _ := NextMessage(b)
		checkFastState(t, body)
		var e Event
		if ParseEvent(body, &e) == nil && e.Kind == EventInput &&
			!bytes.Equal(AppendInput(nil, e.Player, e.Name, e.Reliable, e.Tick, e.Payload), AppendEvent(nil, &e)) {
			t.Fatalf("AppendInput differs from AppendEvent for %x", body)
		}
	})
}

func checkFastState(t *testing.T, body []byte) {
	var op Op
	isState := ParseOp(body, &op) == nil && op.Kind == OpState
	object, at, state, err := ParseState(body)
	if isState != (err == nil) || isState && !bytes.Equal(AppendState(nil, object, at, state), AppendOp(nil, &op)) {
		t.Fatalf("ParseState or AppendState differs from the general codec for %x: %v", body, err)
	}
}
