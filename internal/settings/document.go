package settings

import (
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"strings"

	"github.com/BurntSushi/toml"
)

// A document is parsed TOML that knows the lines of its keys.
type document struct {
	name   string
	values map[string]any
	lines  map[string][]int // a key in an array of tables has several
}

func parseDocument(name, text string) (*document, error) {
	s := scanner{rest: text, line: 1}
	if err := s.run(); err != nil {
		return nil, &Error{Where: position(name, s.line), Err: err}
	}
	doc := &document{name: name, lines: map[string][]int{}}
	meta, err := decodeTOML(s.out.String(), &doc.values)
	if err != nil {
		return nil, syntaxError(name, s.out.String(), err)
	}
	for i, key := range meta.Keys() {
		if i < len(s.definitions) {
			doc.define(key, s.definitions[i])
		}
	}
	return doc, nil
}

// decodeTOML turns the panics with which the parser meets input that it did not foresee into errors.
func decodeTOML(text string, values *map[string]any) (meta toml.MetaData, err error) {
	defer func() {
		if recover() != nil {
			err = errors.New("is not valid TOML")
		}
	}()
	return toml.Decode(text, values)
}

func (d *document) define(key toml.Key, line int) {
	d.lines[key.String()] = append(d.lines[key.String()], line)
	for n := 1; n < len(key); n++ { // tables that only a dotted key names
		if parent := key[:n].String(); d.lines[parent] == nil {
			d.lines[parent] = []int{line}
		}
	}
}

// where returns the position of a key. Each call moves on to its next occurrence, and stays at the last.
func (d *document) where(written []string) string {
	key := toml.Key(written).String()
	lines := d.lines[key]
	if len(lines) == 0 {
		return d.name
	}
	if len(lines) > 1 {
		d.lines[key] = lines[1:]
	}
	return position(d.name, lines[0])
}

func position(name string, line int) string { return fmt.Sprintf("%s:%d", name, line) }

var (
	commaAfterEquals = regexp.MustCompile(`=\s*[-+]?\d[\d.]*,\d`)
	bareValue        = regexp.MustCompile(`^[^="']*=\s*[^\s"'\[{][^"']*$`)
	plainValue       = regexp.MustCompile(`=\s*(true|false|[-+]?[\d_]+(\.\d+)?)\s*$`)
	oddNumber        = regexp.MustCompile(`=\s*[-+]?(\.\d+|\d+\.|0\d+|\d+( \d{3})+)\s*$`)
	backslashInside  = regexp.MustCompile(`"[^"]*\\`)
)

// syntaxError adds the usual cause to the parser's message. It does not show the line, which may hold a password.
func syntaxError(name, text string, err error) error {
	parseErr, ok := errors.AsType[toml.ParseError](err)
	if !ok {
		return &Error{Where: name, Err: err}
	}
	// The parser's own count is one too high for a fault at the end of a line.
	number := 1 + strings.Count(text[:min(max(parseErr.Position.Start, 0), len(text))], "\n")
	line := strings.Split(text, "\n")[number-1]
	cause := errors.New(strings.ReplaceAll(printable(parseErr.Message), `\"`, `"`))
	switch {
	case strings.ContainsAny(line, curlyQuotes):
		cause = errCurlyQuotes
	case strings.HasPrefix(strings.TrimSpace(line), "```"):
		cause = errors.New("this is a Markdown fence; remove it and the one that closes it")
	case commaAfterEquals.MatchString(line):
		cause = errComma
	case oddNumber.MatchString(line):
		cause = errors.New("write a number as in 0.5, 5 or 10000: with no spaces or leading zeros, and digits on both sides of a point")
	case backslashInside.MatchString(line):
		cause = fmt.Errorf("%w; if this is a Windows path, put it in 'single quotes'", cause)
	case bareValue.MatchString(line) && !plainValue.MatchString(line):
		cause = errors.New(`the value needs quotes, as in "native", "10s" or "4MiB"`)
	}
	return &Error{Where: position(name, number), Err: cause}
}

// parseOverride reads a value from a command line or a variable, where the shell has often eaten the quotes.
func parseOverride(text string, t reflect.Type) (any, error) {
	if len(text) > MaxFileSize {
		return nil, errTooLarge
	}
	text = trim(text)
	quoted := strings.HasPrefix(text, `"`) || strings.HasPrefix(text, "'")
	if t.Kind() == reflect.String && !quoted {
		return text, nil
	}
	doc, err := parseDocument("", "value = "+text)
	switch {
	case err == nil && len(doc.values) == 1 && (quoted || !strings.Contains(text, "#")):
		return doc.values["value"], nil
	case err != nil && (quoted || isList(t) && (isTable(t.Elem()) && text != "" || strings.ContainsAny(text, `"'`))):
		return nil, errors.Unwrap(err)
	case isList(t):
		return splitList(text), nil
	}
	return text, nil
}

// splitList reads a,b and [a, b].
func splitList(text string) []any {
	if strings.HasPrefix(text, "[") && strings.HasSuffix(text, "]") {
		text = text[1 : len(text)-1]
	}
	var list []any
	for item := range strings.SplitSeq(text, ",") {
		if trim(item) != "" {
			list = append(list, item)
		}
	}
	return list
}
