// Package layout describes what a state holds, and codes one state against another.
//
// A state takes this way, which docs/protocol.md specifies:
//
//	Round        the relay replaces each rounded float by an integer, in place
//	AppendDelta  it codes the differences from an earlier rounded state, the baseline
//	ApplyDelta   a player adds them to its copy of that baseline
//	Restore      it turns the integers back into floats
//
// ApplyRun does the last two for many states at once.
//
// Only Round and Restore use floats, and only the relay rounds. So rounding cannot drift, and players in every
// language agree bit for bit.
package layout

import "math"

// The limits.
const (
	MaxFields = 64
	MaxName   = 32   // bytes of a field's name
	MaxText   = 4096 // bytes of a layout's text
	MaxSize   = 1024 // bytes of a layout's fields, and of any state that is coded

	maxDigits                = 15 // of a step, so that they fit a float64
	minParts, maxParts       = 2, 1 << 24
	minQuatBits, maxQuatBits = 4, 24
)

// Kind is the kind of a field.
type Kind uint8

// The kinds.
const (
	U8 Kind = iota
	I8
	U16
	I16
	U32
	I32
	F32
	Stepped // f32/STEP
	Degrees
	Radians
	Quat
	Bytes
)

// A Field is one part of a state.
type Field struct {
	Name         string
	Kind         Kind
	Offset, Size int
	// Step is what one unit of a rounded value is worth. It is 0 for a field that arrives exact.
	Step float64
	// N is the number after the slash of an angle, a quaternion or bytes.
	N int
}

// A Layout is immutable, and safe for concurrent use.
type Layout struct {
	text   string
	fields []Field
	size   int

	values []value // of the fields, and then words up to MaxSize
	own    int     // how many of them are the fields'
	scaled []scaled
	angles []scaled
	quats  []Field
}

// A value is one integer of a rounded state.
type value struct {
	offset uint16
	unused uint8 // high bits of its 32
	code   code
	parts  int32 // of a turn, if it is an angle
}

// A scaled is a float that travels as a number of steps.
type scaled struct {
	offset uint16
	parts  int32
	step   float64
}

// None is the layout of a state that has none: all of it is words.
var None = build("", nil)

func build(text string, fields []Field) *Layout {
	l := &Layout{text: text, fields: fields}
	for _, f := range fields {
		l.add(f)
		l.size += f.Size
	}
	l.own = len(l.values)
	l.addWords(l.size, (MaxSize-l.size+3)&^3, wordCode)
	return l
}

func (l *Layout) add(f Field) {
	switch f.Kind {
	case U32, I32, F32, Bytes:
		l.addWords(f.Offset, f.Size, wordCode)
		return
	case Stepped:
		l.scaled = append(l.scaled, scaled{uint16(f.Offset), 0, f.Step})
	case Degrees, Radians:
		angle := scaled{uint16(f.Offset), int32(f.N), f.Step}
		l.scaled, l.angles = append(l.scaled, angle), append(l.angles, angle)
		l.values = append(l.values, value{offset: uint16(f.Offset), code: shortCode, parts: angle.parts})
		return
	case Quat:
		l.quats = append(l.quats, f)
	}
	l.addWords(f.Offset, f.Size, shortCode)
}

func (l *Layout) addWords(offset, size int, c code) {
	for at := 0; at < size; at += 4 {
		l.values = append(l.values, value{offset: uint16(offset + at), unused: uint8(32 - 8*min(size-at, 4)), code: c})
	}
}

// valuesOf returns the values of a state of a size that Holds.
func (l *Layout) valuesOf(size int) []value { return l.values[:l.own+(size-l.size+3)>>2] }

// String returns the fields as they were written, with one space between them.
func (l *Layout) String() string { return l.text }

// Fields returns the fields in order. The caller must not change them.
func (l *Layout) Fields() []Field { return l.fields }

// Size returns the bytes of the fields. A state may have more.
func (l *Layout) Size() int { return l.size }

// Holds says whether a state of this size can be coded.
func (l *Layout) Holds(size int) bool { return size >= l.size && size <= MaxSize }

// Exact says whether no field is rounded.
func (l *Layout) Exact() bool { return len(l.scaled)+len(l.quats) == 0 }

// quatRange returns the largest rounded component of a quaternion, which stands for 1/√2.
func quatRange(bits int) int64 { return 1<<(bits-1) - 1 }

func quatStep(bits int) float64 {
	most := quatRange(bits)
	return 1 / math.Sqrt(float64(2*most*most))
}
