package wire

import (
	"encoding/hex"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
)

type vector struct {
	family, name string // the name is without its variant
	bad          bool
	bytes        []byte
	fields       []string
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func readVectors() (vectors []vector) {
	files := slices.Concat(must(os.ReadFile("../../testdata/vectors.txt")), must(os.ReadFile("../../testdata/deltas.txt")), must(os.ReadFile("../../testdata/inputs.txt")),
		must(os.ReadFile("../../testdata/interest.txt")), must(os.ReadFile("../../testdata/sealed-portal.txt")),
		must(os.ReadFile("../../testdata/time.txt")))
	for line := range strings.Lines(string(files)) {
		words := strings.Fields(line)
		if len(words) == 0 || words[0][0] == '#' || slices.Contains([]string{"start", "define", "deltas", "confirm"}, words[0]) {
			continue
		}
		name, _, _ := strings.Cut(words[1], ".")
		v := vector{words[0], name, words[0] == "bad", must(hex.DecodeString(words[2])), words[3:]}
		if v.bad {
			v.family = strings.TrimPrefix(words[3], "family=")
		}
		vectors = append(vectors, v)
	}
	return vectors
}

type (
	proof     struct{ MAC []byte }
	slotState struct {
		Slot  Slot
		State []byte
	}
	toPlayer struct {
		Kind    uint8
		Tick    Tick
		Records []byte
		States  []slotState
	}
	toRelay struct {
		Kind    uint8
		Records []byte
	}
)

// recode parses a message of the vector's family, and appends it again.
func (v vector) recode(b []byte) (message any, again []byte, err error) {
	switch v.family {
	case "record":
		r := new(Record)
		rest, err := ParseRecord(b, r)
		return r, append(AppendRecord(nil, r), rest...), err
	case "request":
		r := new(Request)
		rest, err := ParseRequest(b, r)
		return r, append(AppendRequest(nil, r), rest...), err
	case "packet":
		return recodePacket(v.name, b)
	}
	body, _, err := NextMessage(b)
	if err != nil {
		return nil, nil, err
	}
	return v.recodeBody(body)
}

func (v vector) recodeBody(body []byte) (message any, again []byte, err error) {
	switch {
	case v.family == "op":
		op := new(Op)
		err := ParseOp(body, op)
		return op, AppendOp(nil, op), err
	case v.family == "event":
		e := new(Event)
		err := ParseEvent(body, e)
		return e, AppendEvent(nil, e), err
	case v.name == "hello":
		g, err := ParseLinkHello(body)
		return &g, AppendLinkHello(nil, g), err
	case v.name == "challenge":
		g, err := ParseChallenge(body)
		return &g, AppendChallenge(nil, g), err
	case v.name == "proof":
		mac, err := ParseProof(body)
		return &proof{mac}, AppendProof(nil, mac), err
	}
	a, err := ParseLinkAttached(body)
	return &a, AppendLinkAttached(nil, a), err
}

func recodePacket(name string, b []byte) (message any, again []byte, err error) {
	switch {
	case name == "hello":
		h := new(Hello)
		err := ParseHello(b, h)
		return h, AppendHello(nil, h), err
	case name == "pong":
		p, err := ParsePong(b)
		return &p, AppendPong(nil, p), err
	case slices.Contains(inputsPackets, name):
		return recodeInputsPacket(name, b)
	case name == "attached":
		a, err := ParseAttached(b)
		return &a, AppendAttached(nil, a), err
	case strings.HasSuffix(name, "to_relay") && len(b) > 0:
		again, err = recodeAll(b[:1:1], b[1:], ParseRequest, AppendRequest)
		return &toRelay{b[0], b[1:]}, again, err
	}
	p := new(toPlayer)
	if p.Kind, p.Tick, b, err = ParseHeader(b); err != nil {
		return nil, nil, err
	}
	if again = AppendHeader(nil, p.Kind, p.Tick); p.Kind < PacketStates {
		p.Records = b
		again, err = recodeAll(again, b, ParseRecord, AppendRecord)
		return p, again, err
	}
	for len(b) > 0 && err == nil {
		var s slotState
		s.Slot, s.State, b, err = ParseSlotState(b)
		p.States, again = append(p.States, s), AppendSlotState(again, s.Slot, s.State)
	}
	return p, again, err
}

func recodeAll[T any](dst, b []byte, parse func([]byte, *T) ([]byte, error), add func([]byte, *T) []byte) (_ []byte, err error) {
	for len(b) > 0 && err == nil {
		var r T
		b, err = parse(b, &r)
		dst = add(dst, &r)
	}
	return dst, err
}

// expected fills a message of the same type as like from the vector's fields.
func (v vector) expected(like any) any {
	message := reflect.New(reflect.TypeOf(like).Elem())
	var ip netip.Addr
	for _, field := range v.fields {
		key, value, _ := strings.Cut(field, "=")
		_, hasKind := message.Elem().Type().FieldByName("Kind")
		switch e, isEvent := message.Interface().(*Event); {
		case key == "version" || key == "count" || key == "kind" && !hasKind:
		case key == "ip":
			ip = netip.AddrFrom16([16]byte(must(hex.DecodeString(value)))).Unmap()
		case key == "port" && isEvent:
			e.From = netip.AddrPortFrom(ip, uint16(must(strconv.Atoi(value))))
		default:
			setValue(v.find(message.Elem(), key), value)
		}
	}
	return message.Interface()
}

func (v vector) find(message reflect.Value, key string) reflect.Value {
	if index := int(key[len(key)-1] - '0'); index < 10 {
		list := message.FieldByNameFunc(func(name string) bool { return name == "Spots" || name == "States" })
		if list.Len() == index {
			list.Set(reflect.Append(list, reflect.Zero(list.Type().Elem())))
		}
		return fieldNamed(list.Index(index), key[:len(key)-1])
	}
	path := map[string]string{
		"x": "at.x", "y": "at.y", "height": "at.height", "weight": "value", "prefix": "data",
		"to": "to.kind", "to_room": "to.room", "to_player": "to.player", "to_group": "to.group", "to_list": "to.list",
		"host": "text", "destination": "text", "id": "name", "key": "data",
	}[key]
	switch {
	case key == "name" && (v.name == "name" || v.name == "zone_call"):
		path = "text"
	case key == "id" && slices.Contains(v.fields, "from_group=0"):
		path = "player"
	case key == "id" && slices.Contains(v.fields, "from_group=1"):
		path = "group"
	case path == "":
		path = key
	}
	for name := range strings.SplitSeq(path, ".") {
		message = fieldNamed(message, name)
	}
	return message
}

func fieldNamed(v reflect.Value, key string) reflect.Value {
	return v.FieldByNameFunc(func(name string) bool { return strings.EqualFold(name, strings.ReplaceAll(key, "_", "")) })
}

func setValue(field reflect.Value, value string) {
	switch p := field.Addr().Interface().(type) {
	case *[]byte:
		*p = must(hex.DecodeString(value))
	case *[16]byte:
		*p = [16]byte(must(hex.DecodeString(value)))
	case *[]PlayerID:
		for id := range strings.SplitSeq(value, ",") {
			*p = append(*p, PlayerID(must(strconv.Atoi(id))))
		}
	case *bool:
		*p = value == "1"
	case *float32:
		*p = float32(must(strconv.ParseFloat(value, 32)))
	default:
		field.SetUint(must(strconv.ParseUint(value, 10, 32)))
	}
}

func show(message any) string { return fmt.Sprintf("%+v", message) }

func TestVectors(t *testing.T) {
	for _, v := range readVectors() {
		t.Run(v.family+"/"+v.name, func(t *testing.T) {
			if v.family == "mac" {
				checkMAC(t, v)
				return
			}
			got, again, err := v.recode(v.bytes)
			if v.bad != (err != nil) {
				t.Fatalf("%x: error %v", v.bytes, err)
			}
			if v.bad {
				return
			}
			if want := v.expected(got); show(got) != show(want) {
				t.Errorf("parsed %s\nwant %s", show(got), show(want))
			}
			if !slices.Equal(again, v.bytes) {
				t.Errorf("appended %x, want %x", again, v.bytes)
			}
		})
	}
}

func checkMAC(t *testing.T, v vector) {
	type inputs struct {
		Secret, Role          []byte
		RelayNonce, CellNonce Nonce
	}
	in := v.expected(new(inputs)).(*inputs)
	if got := MAC(in.Secret, string(in.Role), in.RelayNonce, in.CellNonce); !slices.Equal(got, v.bytes) {
		t.Errorf("got %x, want %x", got, v.bytes)
	}
}

func TestVectorsCoverEveryKind(t *testing.T) {
	covered := map[string]bool{}
	for _, v := range readVectors() {
		covered[v.family+" "+v.fields[0]] = true
	}
	for _, family := range []string{"op", "event", "record", "request"} {
		for kind := range 256 {
			b := []byte{byte(kind)}
			if family == "op" || family == "event" {
				b = []byte{1, byte(kind)}
			}
			_, _, err := vector{family: family}.recode(b)
			if known := !errors.Is(err, ErrUnknownKind); known != covered[fmt.Sprintf("%s kind=%d", family, kind)] {
				t.Errorf("%s %d: known to the code is %v, unlike in the vectors", family, kind, known)
			}
		}
	}
}
