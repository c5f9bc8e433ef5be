package layout

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

var plainKinds = map[string]Field{
	"u8": {Kind: U8, Size: 1}, "i8": {Kind: I8, Size: 1}, "u16": {Kind: U16, Size: 2}, "i16": {Kind: I16, Size: 2},
	"u32": {Kind: U32, Size: 4}, "i32": {Kind: I32, Size: 4}, "f32": {Kind: F32, Size: 4},
}

// Parse reads a layout such as "x:f32/0.01 yaw:deg/256 hp:u16". An error names the field and the cure.
func Parse(text string) (*Layout, error) {
	if len(text) > MaxText {
		return nil, fmt.Errorf("the layout is longer than %d bytes; shorten its names", MaxText)
	}
	words := strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(" \t\r\n", r) })
	if len(words) == 0 {
		return nil, errors.New("the layout has no fields; write them as in x:f32/0.01 hp:u16")
	}
	var fields []Field
	for i, word := range words {
		f, err := parseField(word, fields)
		if err != nil {
			return nil, fmt.Errorf("field %d (%s): %w", i+1, printable(word), err)
		}
		fields = append(fields, f)
	}
	return build(strings.Join(words, " "), fields), nil
}

// printable keeps an error short, and in ASCII.
func printable(word string) string {
	shown := []byte(word[:min(len(word), 2*MaxName)])
	for i, c := range shown {
		if c < '!' || c > '~' {
			shown[i] = '?'
		}
	}
	return string(shown)
}

func parseField(word string, before []Field) (Field, error) {
	name, kind, found := strings.Cut(word, ":")
	switch {
	case len(before) == MaxFields:
		return Field{}, fmt.Errorf("a layout has at most %d fields; join some as bytes/N, or leave out the last", MaxFields)
	case !found:
		return Field{}, errors.New("write it as name:kind, and put spaces only between fields")
	case name == "" || len(name) > MaxName || strings.ContainsFunc(name, isNotOfName):
		return Field{}, fmt.Errorf("give it a name of 1 to %d letters, digits, dots and underscores", MaxName)
	case slices.ContainsFunc(before, func(f Field) bool { return f.Name == name }):
		return Field{}, errors.New("an earlier field has this name; choose another")
	}
	f, err := parseKind(kind)
	if err != nil {
		return f, err
	}
	f.Name = name
	if len(before) > 0 {
		last := before[len(before)-1]
		f.Offset = last.Offset + last.Size
	}
	if f.Offset+f.Size > MaxSize {
		return f, fmt.Errorf("it ends past byte %d; split the state among several objects", MaxSize)
	}
	return f, nil
}

func isNotOfName(r rune) bool {
	return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && isNotDigit(r) && r != '_' && r != '.'
}

func isNotDigit(r rune) bool { return r < '0' || r > '9' }

func parseKind(text string) (f Field, err error) {
	if f, ok := plainKinds[text]; ok {
		return f, nil
	}
	switch kind, number, _ := strings.Cut(text, "/"); kind {
	case "f32":
		f = Field{Kind: Stepped, Size: 4}
		f.Step, err = parseStep(number)
	case "deg":
		f = Field{Kind: Degrees, Size: 4}
		f.N, err = parseCount(number, minParts, maxParts, "the parts of a turn", "deg/256")
		f.Step = 360 / float64(f.N)
	case "rad":
		f = Field{Kind: Radians, Size: 4}
		f.N, err = parseCount(number, minParts, maxParts, "the parts of a turn", "rad/256")
		f.Step = 2 * math.Pi / float64(f.N)
	case "quat":
		f = Field{Kind: Quat, Size: 16}
		f.N, err = parseCount(number, minQuatBits, maxQuatBits, "the bits of a component", "quat/10")
		f.Step = quatStep(max(f.N, minQuatBits))
	case "bytes":
		f = Field{Kind: Bytes}
		f.N, err = parseCount(number, 1, MaxSize, "the number of bytes", "bytes/8")
		f.Size = f.N
	default:
		err = errors.New("use one of u8 i8 u16 i16 u32 i32 f32 f32/STEP deg/N rad/N quat/BITS bytes/N")
	}
	return f, err
}

// parseStep divides two exact numbers, which every language rounds alike, whatever its locale.
func parseStep(text string) (float64, error) {
	whole, fraction, _ := strings.Cut(text, ".")
	digits := parseDigits(whole + fraction)
	if digits == 0 {
		return 0, fmt.Errorf("give a step above 0, of at most %d digits and with no exponent, as in f32/0.01", maxDigits)
	}
	return float64(digits) / math.Pow10(len(fraction)), nil
}

func parseCount(text string, least, most uint64, what, example string) (int, error) {
	n := parseDigits(text)
	if n < least || n > most {
		return 0, fmt.Errorf("give %s, from %d to %d, as in %s", what, least, most, example)
	}
	return int(n), nil
}

// parseDigits returns 0 for anything but 1 to maxDigits digits.
func parseDigits(text string) uint64 {
	n, err := strconv.ParseUint(text, 10, 64)
	if err != nil || len(text) > maxDigits {
		return 0
	}
	return n
}
