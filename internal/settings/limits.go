package settings

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// limits is a parsed range tag.
type limits struct {
	also, low, high string
	open            bool // low itself is not allowed
}

func (f Field) limits() (l limits, ok bool) {
	text := f.Tag.Get("range")
	if also, rest, found := strings.Cut(text, ","); found {
		l.also, text = also, rest
	}
	text, l.open = strings.CutPrefix(text, ">")
	l.low, l.high, ok = strings.Cut(text, "..")
	return l, ok
}

func (f Field) words() []string {
	if enum := f.Tag.Get("enum"); enum != "" {
		return strings.Split(enum, ",")
	}
	return nil
}

// Allowed says in words which values the setting takes. It is empty if the type says it all.
func (f Field) Allowed() string {
	if words := f.words(); words != nil {
		return joinWithOr(words)
	}
	l, ok := f.limits()
	switch {
	case !ok:
		return ""
	case isList(f.typ):
		return fmt.Sprintf("%s to %s entries", l.low, l.high)
	case l.open:
		return fmt.Sprintf("above %s, at most %s", l.low, l.high)
	case l.also != "":
		return fmt.Sprintf("%s, or %s to %s", l.also, l.low, l.high)
	}
	return fmt.Sprintf("%s to %s", l.low, l.high)
}

func joinWithOr(words []string) string {
	last := len(words) - 1
	if last == 0 {
		return words[0]
	}
	return strings.Join(words[:last], ", ") + " or " + words[last]
}

// check holds v to the field's enum and range tags.
func (f Field) check(v reflect.Value) error {
	if err := f.checkWords(v); err != nil {
		return err
	}
	l, ok := f.limits()
	if !ok {
		return nil
	}
	n := magnitude(v)
	low, high := f.bound(l.low), f.bound(l.high)
	switch {
	case l.also != "" && n == f.bound(l.also), n > low && n <= high, n == low && !l.open:
		return nil
	case isList(f.typ):
		return fmt.Errorf("has %d entries; allowed: %s", v.Len(), f.Allowed())
	}
	return fmt.Errorf("%s is out of range; allowed: %s", format(v, f.isSize()), f.Allowed())
}

func (f Field) checkWords(v reflect.Value) error {
	words := f.words()
	if words == nil {
		return nil
	}
	if !isList(v.Type()) {
		if !slices.Contains(words, v.String()) {
			return fmt.Errorf("%s is not known; allowed: %s", Quote(v.String()), f.Allowed())
		}
		return nil
	}
	for _, element := range v.Seq2() {
		if err := f.checkWords(element); err != nil {
			return err
		}
	}
	return nil
}

// bound reads one end of a range tag. A bad tag is a fault in the program, which any test of its defaults meets.
func (f Field) bound(text string) float64 {
	v := reflect.New(f.typ).Elem()
	if isList(f.typ) {
		v = reflect.New(reflect.TypeFor[int]()).Elem()
	}
	if err := f.setScalar(v, text); err != nil {
		panic(fmt.Sprintf("settings: range tag of %s: %v", f.Key, err))
	}
	return magnitude(v)
}

func magnitude(v reflect.Value) float64 {
	switch {
	case v.CanInt():
		return float64(v.Int())
	case v.CanUint():
		return float64(v.Uint())
	case v.CanFloat():
		return v.Float()
	}
	return float64(v.Len())
}
