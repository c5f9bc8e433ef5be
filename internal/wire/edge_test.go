package wire

import (
	"bytes"
	"testing"
)

func TestEdgesGetOnlyKindsOfTheFirstRelease(t *testing.T) {
	ops := []Op{
		{Kind: OpDestroy, Object: 7},
		{Kind: OpLayout, Type: 3, Text: []byte("hp:u16")},
		{Kind: OpZoneCall, Text: []byte(wrappedName), Payload: []byte{byte(OpDestroy), 7}},
		{Kind: OpZoneCall, Text: []byte(wrappedName), Payload: []byte{200, 1}}, // from a later origin
		{Kind: OpEndTick, Tick: 9},
	}
	var stream, unwrapped []byte
	for i := range ops {
		stream = AppendOp(stream, &ops[i])
	}
	for rest := AppendForEdges(nil, stream); len(rest) > 0; {
		var op Op
		var body []byte
		body, rest, _ = NextMessage(rest)
		if err := ParseOp(body, &op); err != nil || op.Kind > OpZoneCall {
			t.Fatalf("an edge gets kind %d: %v", op.Kind, err)
		}
		op.Unwrap()
		unwrapped = AppendOp(unwrapped, &op)
	}
	if !bytes.Equal(unwrapped, stream) {
		t.Errorf("a new edge reads %x, want %x", unwrapped, stream)
	}
}

func TestNoEdgeCanSkipThatAnObjectIsPrivate(t *testing.T) {
	private := AppendOp(nil, &Op{Kind: OpPrivate, Object: 7, On: true})
	if got := AppendForEdges(nil, private); !bytes.Equal(got, private) {
		t.Errorf("an edge gets %x, want %x", got, private)
	}
}
