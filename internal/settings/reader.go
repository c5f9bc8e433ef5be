// Package settings fills a struct from TOML files, environment variables and KEY=VALUE overrides, as people write
// them, and says where and why when it cannot.
//
// A field's key is its name in snake case. Fields may be booleans, integers, floats, strings, durations, structs
// (tables) and slices of any of these (lists and arrays of tables). Tags refine them:
//
//	toml:"name"       another key, or "-" to leave the field out
//	doc:"..."         one line for people
//	unit:"bytes"      an integer that may be written as "4MiB"
//	enum:"a,b"        the words that a string may be
//	range:"1..10"     limits of a number or a duration, or of a list's length. ">0..1" leaves the lower end
//	                  out, and "0,256..1GiB" allows 0 as well
//	required:"true"   must be given in each element of an array of tables
//
// A struct checks whatever tags cannot say by being a [Tidier].
package settings

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"strings"

	"github.com/agnivade/levenshtein"
)

// A Tidier is a struct that puts its fields into their one canonical spelling and checks them against each other.
// Errors made by [Errorf], alone or joined, are reported at the place where their key was set.
type Tidier interface {
	Tidy() error
}

// A Reader fills one struct from any number of sources; later ones win. It replaces slices and never writes into
// them, so the struct may be a shallow copy. After an error the struct is partly filled.
type Reader struct {
	root    reflect.Value
	origins map[string]string // key → where it was last set
}

// NewReader returns a reader that fills the struct that dst points to, whose present values are the defaults.
func NewReader(dst any) *Reader {
	return &Reader{root: reflect.ValueOf(dst).Elem(), origins: map[string]string{}}
}

// File reads a TOML file.
func (r *Reader) File(path string) error {
	data, err := readFile(path)
	if err != nil {
		return err
	}
	return r.TOML(path, data)
}

// TOML reads a document, which errors call name.
func (r *Reader) TOML(name string, data []byte) error {
	text, err := decodeText(data)
	if err != nil {
		return &Error{Where: name, Err: err}
	}
	doc, err := parseDocument(name, text)
	if err != nil {
		return err
	}
	d := decoder{root: r.root.Type(), where: doc.where, origins: map[string]string{}}
	d.table(r.root, doc.values, place{})
	maps.Copy(r.origins, d.origins)
	return d.err()
}

// Env reads the NAME=VALUE entries that name a key: with the prefix "THRONG_", THRONG_AOI_RADIUS sets aoi.radius.
// Other variables are left alone, unless a slip of a letter or two is all that keeps one from naming a key.
func (r *Reader) Env(prefix string, env []string) error {
	fields := Fields(r.root.Interface())
	var errs []error
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		upper := strings.ToUpper(strings.TrimSpace(name))
		if !strings.HasPrefix(upper, prefix) || len(upper) > maxKeyLength {
			continue
		}
		f, distance := nearestVariable(fields, prefix, upper)
		if distance == 0 {
			errs = append(errs, r.set(upper, f.Key, value))
		} else if distance <= 2 {
			errs = append(errs, &Error{Where: printable(name), Err: fmt.Errorf("unknown setting; did you mean %s?", EnvName(prefix, f.Key))})
		}
	}
	return errors.Join(errs...)
}

// EnvName returns the environment variable that sets key.
func EnvName(prefix, key string) string {
	return prefix + strings.ToUpper(strings.ReplaceAll(key, ".", "_"))
}

func nearestVariable(fields []Field, prefix, name string) (nearest Field, distance int) {
	distance = maxKeyLength
	for _, f := range fields {
		if d := levenshtein.ComputeDistance(name, EnvName(prefix, f.Key)); d < distance {
			nearest, distance = f, d
		}
	}
	return nearest, distance
}

// Overrides applies the KEY=VALUE arguments of --set, in order.
func (r *Reader) Overrides(pairs []string) error {
	var errs []error
	for _, pair := range pairs {
		key, value, ok := strings.Cut(pair, "=")
		if !ok {
			errs = append(errs, &Error{Where: "--set", Err: fmt.Errorf("%s has no value; write KEY=VALUE", Quote(pair))})
			continue
		}
		errs = append(errs, r.set("--set", key, value))
	}
	return errors.Join(errs...)
}

// Set gives key a value that is written as in TOML, except that strings need no quotes and lists no brackets.
func (r *Reader) Set(key, value string) error { return r.set("", key, value) }

func (r *Reader) set(where, key, text string) error {
	f, err := Lookup(r.root.Interface(), key)
	if err != nil {
		return locate(err, func(string) string { return where })
	}
	value, err := parseOverride(text, f.typ)
	if err != nil {
		return &Error{Where: where, Key: f.Key, Err: err}
	}
	d := decoder{root: r.root.Type(), where: func([]string) string { return where }}
	d.field(r.root.FieldByIndex(f.index), f, value, place{key: f.Key}, where)
	maps.DeleteFunc(r.origins, func(key, _ string) bool { return strings.HasPrefix(key, f.Key+"[") })
	r.origins[f.Key] = where
	return d.err()
}

// Finish checks every field against its tags, and then calls the [Tidier] of each struct, innermost first.
func (r *Reader) Finish() error {
	return locate(finish(r.root, ""), func(key string) string { return r.origins[key] })
}

func finish(table reflect.Value, prefix string) error {
	var errs []error
	for _, f := range members(table.Type()) {
		v, key := table.FieldByIndex(f.index), prefix+f.Key
		if isTable(f.typ) {
			errs = append(errs, finish(v, key+"."))
		} else if err := f.check(v); err != nil {
			errs = append(errs, &Error{Key: key, Err: err})
		} else if isList(f.typ) && isTable(f.typ.Elem()) {
			errs = append(errs, finishElements(v, key))
		}
	}
	if err := errors.Join(errs...); err != nil {
		return err
	}
	if tidier, ok := reflect.TypeAssert[Tidier](table.Addr()); ok {
		return withPrefix(prefix, tidier.Tidy())
	}
	return nil
}

// finishElements works on a copy of the list, which other structs may share.
func finishElements(list reflect.Value, key string) error {
	if list.Len() > 0 {
		list.Set(reflect.AppendSlice(reflect.Zero(list.Type()), list))
	}
	for i := range list.Len() {
		if err := finish(list.Index(i), elementKey(key, i)+"."); err != nil {
			return err
		}
	}
	return nil
}
