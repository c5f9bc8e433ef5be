package settings

import (
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/agnivade/levenshtein"
)

// A Field describes one setting.
type Field struct {
	Key string // dotted, such as "aoi.radius"
	Tag reflect.StructTag

	typ   reflect.Type
	index []int
}

// Fields lists the settings of the struct v in the order of their declaration. An array of tables is one setting.
func Fields(v any) []Field {
	return leaves(reflect.Indirect(reflect.ValueOf(v)).Type())
}

// Lookup finds a setting of the struct v however its key is spelled, or names the nearest one.
func Lookup(v any, key string) (Field, error) {
	fields := Fields(v)
	if f, ok := find(fields, key); ok {
		return f, nil
	}
	return Field{}, &Error{Key: printable(strings.TrimSpace(key)), Err: unknownKey(fields, key)}
}

// Type names the kind of value that the setting takes.
func (f Field) Type() string { return typeName(f.typ, f.isSize()) }

// Same reports whether the setting has one value in the structs a and b.
func (f Field) Same(a, b any) bool { return reflect.DeepEqual(f.Value(a), f.Value(b)) }

func (f Field) in(v any) reflect.Value {
	return reflect.Indirect(reflect.ValueOf(v)).FieldByIndex(f.index)
}

func (f Field) isSize() bool { return f.Tag.Get("unit") == "bytes" }

func isTable(t reflect.Type) bool    { return t.Kind() == reflect.Struct }
func isList(t reflect.Type) bool     { return t.Kind() == reflect.Slice }
func isDuration(t reflect.Type) bool { return t == reflect.TypeFor[time.Duration]() }

func typeName(t reflect.Type, size bool) string {
	switch zero := reflect.Zero(t); {
	case isDuration(t):
		return "duration"
	case isList(t):
		return "list"
	case isTable(t):
		return "table"
	case size:
		return "size"
	case zero.CanInt(), zero.CanUint():
		return "integer"
	case zero.CanFloat():
		return "number"
	case t.Kind() == reflect.Bool:
		return "boolean"
	}
	return "string"
}

// members lists the fields of one table, tables among them.
func members(t reflect.Type) []Field {
	var fields []Field
	for sf := range t.Fields() {
		key := sf.Tag.Get("toml")
		if !sf.IsExported() || key == "-" {
			continue
		}
		if key == "" {
			key = snakeCase(sf.Name)
		}
		fields = append(fields, Field{Key: key, Tag: sf.Tag, typ: sf.Type, index: sf.Index})
	}
	return fields
}

func leaves(t reflect.Type) []Field {
	var fields []Field
	for _, f := range members(t) {
		if !isTable(f.typ) {
			fields = append(fields, f)
			continue
		}
		for _, inner := range leaves(f.typ) {
			inner.Key = f.Key + "." + inner.Key
			inner.index = slices.Concat(f.index, inner.index)
			fields = append(fields, inner)
		}
	}
	return fields
}

// A word starts after a small letter or a digit, and at the last capital of an acronym unless that is a plural (NPCs).
var (
	afterWord    = regexp.MustCompile(`([a-z0-9])([A-Z])`)
	afterAcronym = regexp.MustCompile(`([A-Z])([A-Z][a-z]{2})`)
)

func snakeCase(name string) string {
	name = afterAcronym.ReplaceAllString(name, "${1}_$2")
	return strings.ToLower(afterWord.ReplaceAllString(name, "${1}_$2"))
}

// fold makes max_visible, Max-Visible and maxVisible the same.
func fold(key string) string {
	words := strings.FieldsFunc(strings.ToLower(key), func(r rune) bool { return r == '_' || r == '-' || isBlank(r) })
	return strings.Join(words, "")
}

func find(fields []Field, key string) (Field, bool) {
	folded := fold(key)
	i := slices.IndexFunc(fields, func(f Field) bool { return fold(f.Key) == folded })
	if i < 0 {
		return Field{}, false
	}
	return fields[i], true
}

// unknownKey names the nearest key, where a right name in the wrong table counts as one slip.
func unknownKey(fields []Field, key string) error {
	key = fold(key[:min(len(key), maxKeyLength)])
	nearest, least := "", 2*maxKeyLength
	for _, f := range fields {
		right := fold(f.Key)
		distance := levenshtein.ComputeDistance(key, right)
		if lastPart(key) == lastPart(right) || strings.HasPrefix(right, key) {
			distance = min(distance, 2)
		}
		if distance < least {
			nearest, least = f.Key, distance
		}
	}
	if nearest == "" {
		return errors.New("unknown key")
	}
	return fmt.Errorf("unknown key; the nearest is %s", nearest)
}

func lastPart(key string) string { return key[strings.LastIndex(key, ".")+1:] }

// elementKey counts from 1, as people do.
func elementKey(key string, i int) string { return fmt.Sprintf("%s[%d]", key, i+1) }
