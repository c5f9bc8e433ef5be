package settings

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
)

// maxErrors keeps the report on a file of some other kind short.
const maxErrors = 10

// A place is a position in a document.
type place struct {
	key     string   // canonical, such as "sync.rings[2].rate"
	written []string // as the document spells it
}

func (p place) child(key, written string) place {
	if p.key != "" {
		key = p.key + "." + key
	}
	return place{key: key, written: append(slices.Clip(p.written), written)}
}

// A decoder copies parsed TOML values into a struct, and collects what is wrong with them.
type decoder struct {
	root    reflect.Type
	where   func(written []string) string // each call gives the next occurrence of that key
	origins map[string]string             // may be nil
	errs    []*Error
}

func (d *decoder) fail(where, key string, err error) {
	d.errs = append(d.errs, &Error{Where: where, Key: key, Err: err})
}

// err returns the faults in the order of their lines.
func (d *decoder) err() error {
	slices.SortStableFunc(d.errs, func(a, b *Error) int {
		return cmp.Or(cmp.Compare(len(a.Where), len(b.Where)), cmp.Compare(a.Where, b.Where))
	})
	var errs []error
	for _, e := range d.errs {
		errs = append(errs, e)
	}
	return errors.Join(errs...)
}

func (d *decoder) table(dst reflect.Value, values map[string]any, at place) {
	fields := members(dst.Type())
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if len(d.errs) >= maxErrors {
			return
		}
		f, ok := find(fields, name)
		if !ok {
			d.unknown(fields, values[name], at.child(printable(name), name))
			continue
		}
		child := at.child(f.Key, name)
		d.field(dst.FieldByIndex(f.index), f, values[name], child, d.where(child.written))
	}
}

func (d *decoder) unknown(siblings []Field, value any, at place) {
	where := d.where(at.written)
	if strings.Contains(at.key, "[") { // inside an array of tables, only its own keys can be meant
		d.fail(where, at.key, unknownKey(siblings, lastPart(at.key)))
		return
	}
	// A misspelled table is best explained by one of its keys.
	if inner, ok := value.(map[string]any); ok && len(inner) > 0 {
		at.key += "." + printable(slices.Min(slices.Collect(maps.Keys(inner))))
	}
	if _, ok := find(leaves(d.root), at.key); ok {
		d.fail(where, at.key, errors.New("write this key without quotes"))
		return
	}
	d.fail(where, at.key, unknownKey(leaves(d.root), at.key))
}

func (d *decoder) field(dst reflect.Value, f Field, value any, at place, where string) {
	if !isTable(f.typ) && d.origins != nil {
		if other, twice := d.origins[at.key]; twice {
			d.fail(where, at.key, fmt.Errorf("is also set at %s", other))
			return
		}
		d.origins[at.key] = where
	}
	before := len(d.errs)
	d.value(dst, f, value, at, where)
	if len(d.errs) == before {
		if err := f.check(dst); err != nil {
			d.fail(where, at.key, err)
		}
	}
}

func (d *decoder) value(dst reflect.Value, f Field, value any, at place, where string) {
	switch {
	case isList(dst.Type()):
		d.list(dst, f, value, at, where)
	case !isTable(dst.Type()):
		if err := f.setScalar(dst, value); err != nil {
			d.fail(where, at.key, err)
		}
	default:
		if values, ok := value.(map[string]any); ok {
			d.table(dst, values, at)
			return
		}
		var keys []string
		for _, member := range members(dst.Type()) {
			keys = append(keys, member.Key)
		}
		d.fail(where, at.key, fmt.Errorf("needs a table with %s, not %s", joinWithOr(keys), describe(value)))
	}
}

// asList takes a lone value as a list of one, and an empty string as an empty list.
func asList(value any) []any {
	switch v := value.(type) {
	case []any:
		return v
	case []map[string]any:
		list := make([]any, len(v))
		for i, table := range v {
			list[i] = table
		}
		return list
	case string:
		if trim(v) == "" {
			return nil
		}
	}
	return []any{value}
}

func (d *decoder) list(dst reflect.Value, f Field, parsed any, at place, where string) {
	values := asList(parsed)
	_, hasHeaders := parsed.([]map[string]any) // each element starts with [[key]]
	if l, ok := f.limits(); ok && float64(len(values)) > f.bound(l.high) {
		d.fail(where, at.key, fmt.Errorf("has %d entries; allowed: %s", len(values), f.Allowed()))
		return
	}
	list, before := reflect.Zero(dst.Type()), len(d.errs)
	for i, value := range values {
		if i > 0 && hasHeaders {
			where = d.where(at.written)
		}
		element := place{key: elementKey(at.key, i), written: at.written}
		if d.origins != nil {
			d.origins[element.key] = where
		}
		list = reflect.Append(list, reflect.Zero(dst.Type().Elem()))
		d.value(list.Index(i), f, value, element, where)
		if table, ok := value.(map[string]any); ok && len(d.errs) == before {
			d.require(dst.Type().Elem(), table, element, where)
		}
		if len(d.errs) > before {
			return
		}
	}
	dst.Set(list)
}

func (d *decoder) require(t reflect.Type, values map[string]any, at place, where string) {
	if !isTable(t) {
		return
	}
	given := map[string]bool{}
	for name := range values {
		given[fold(name)] = true
	}
	for _, f := range members(t) {
		if f.Tag.Get("required") == "true" && !given[fold(f.Key)] {
			d.fail(where, at.key, fmt.Errorf("%s is missing", f.Key))
		}
	}
}
