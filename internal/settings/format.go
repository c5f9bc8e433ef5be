package settings

import (
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"
	"time"
)

// Format writes the struct v as a TOML document that reads back to the same values.
func Format(v any) string {
	var top, tables strings.Builder
	current := ""
	for _, f := range Fields(v) {
		dot := strings.LastIndex(f.Key, ".")
		if dot < 0 {
			fmt.Fprintf(&top, "%s = %s\n", f.Key, f.Text(v))
			continue
		}
		if table := f.Key[:dot]; table != current {
			current = table
			fmt.Fprintf(&tables, "\n[%s]\n", table)
		}
		fmt.Fprintf(&tables, "%s = %s\n", f.Key[dot+1:], f.Text(v))
	}
	return strings.TrimPrefix(top.String()+tables.String(), "\n")
}

// Text returns the setting's value in the struct v, written as in TOML.
func (f Field) Text(v any) string { return format(f.in(v), f.isSize()) }

// Value returns the setting's value in the struct v in a form for JSON: a duration is a string, a size is a number of
// bytes, a list is never nil and a table is a map.
func (f Field) Value(v any) any { return plain(f.in(v)) }

func plain(v reflect.Value) any {
	switch {
	case isDuration(v.Type()):
		return formatDuration(time.Duration(v.Int()))
	case isList(v.Type()):
		list := make([]any, v.Len())
		for i := range list {
			list[i] = plain(v.Index(i))
		}
		return list
	case isTable(v.Type()):
		table := map[string]any{}
		for _, f := range members(v.Type()) {
			table[f.Key] = plain(v.FieldByIndex(f.index))
		}
		return table
	}
	return v.Interface()
}

func format(v reflect.Value, size bool) string {
	var parts []string
	switch {
	case isList(v.Type()):
		for _, element := range v.Seq2() {
			parts = append(parts, format(element, size))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case isTable(v.Type()):
		for _, f := range members(v.Type()) {
			parts = append(parts, f.Key+" = "+format(v.FieldByIndex(f.index), f.isSize()))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	case isDuration(v.Type()):
		return quoteTOML(formatDuration(time.Duration(v.Int())))
	case size && v.CanInt() && v.Int() != 0 && v.Int()%1024 == 0:
		return quoteTOML(formatSize(v.Int()))
	case v.CanFloat():
		return formatFloat(v.Float(), v.Type().Bits())
	case v.CanInt():
		return strconv.FormatInt(v.Int(), 10)
	case v.CanUint():
		return strconv.FormatUint(v.Uint(), 10)
	case v.Kind() == reflect.Bool:
		return strconv.FormatBool(v.Bool())
	}
	return quoteTOML(v.String())
}

func formatFloat(n float64, bits int) string {
	if size := math.Abs(n); size >= 1e15 || size < 1e-9 {
		return strconv.FormatFloat(n, 'g', -1, bits)
	}
	return strconv.FormatFloat(n, 'f', -1, bits)
}

// formatSize writes a multiple of 1024.
func formatSize(n int64) string {
	unit := 0
	for n /= 1024; n%1024 == 0 && unit < 3; n /= 1024 {
		unit++
	}
	return fmt.Sprintf("%d%ciB", n, "KMGT"[unit])
}

// formatDuration writes 10m for 10m0s, and keeps to ASCII.
func formatDuration(d time.Duration) string {
	text := strings.Replace(d.String(), "µ", "u", 1)
	return strings.Replace(strings.Replace(text, "m0s", "m", 1), "h0m", "h", 1)
}

// quoteTOML differs from strconv.Quote in using only the escapes that TOML has.
func quoteTOML(text string) string {
	var b strings.Builder
	for _, r := range text {
		switch {
		case r == '"', r == '\\':
			b.WriteString(`\` + string(r))
		case strconv.IsPrint(r):
			b.WriteRune(r)
		default:
			fmt.Fprintf(&b, `\U%08X`, r)
		}
	}
	return `"` + b.String() + `"`
}
