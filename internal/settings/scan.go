package settings

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// The parser spells out the whole path of every key, so its cost is the product of these.
const (
	maxDepth     = 16 // of brackets, and of a dotted key
	maxKeyLength = 128
	maxKeys      = 10000
)

// A scanner passes over a document before the TOML parser does. Outside strings it drops comments, whatever their
// encoding, makes odd spaces plain and True and FALSE small, and refuses deep nesting and curly quotes. It also notes
// the line of every key and table header, which the parser keeps to itself.
type scanner struct {
	rest string
	out  strings.Builder

	line        int
	definitions []int // the line of each key and header, in order
	depth       int
	dots, width int // of the key or value at hand
	midLine     bool
	inHeader    bool
}

func (s *scanner) run() error {
	for s.rest != "" {
		if err := s.step(); err != nil {
			return err
		}
		switch {
		case s.depth > maxDepth, s.dots > maxDepth:
			return fmt.Errorf("nested more than %d levels deep", maxDepth)
		case s.width > maxKeyLength && (s.inHeader || strings.HasPrefix(s.rest, "=")):
			return fmt.Errorf("a key is longer than %d bytes", maxKeyLength)
		case len(s.definitions) > maxKeys:
			return fmt.Errorf("there are more than %d keys", maxKeys)
		}
	}
	return nil
}

func (s *scanner) step() error {
	r, size := utf8.DecodeRuneInString(s.rest)
	switch {
	case r == '#':
		s.rest = s.rest[lengthBefore(s.rest, "\n"):]
		return nil
	case r != '\n' && isBlank(r):
		s.out.WriteByte(' ')
		s.rest = s.rest[size:]
		return nil
	case strings.ContainsRune(curlyQuotes, r):
		return errCurlyQuotes
	case r == '"', r == '\'':
		size = stringLength(s.rest)
	case isLetter(r):
		size = len(s.rest) - len(strings.TrimLeftFunc(s.rest, isLetter))
	}
	token := s.rest[:size]
	if !utf8.ValidString(token) {
		return errNotUTF8
	}
	s.width += size
	s.note(r)
	if strings.EqualFold(token, "true") || strings.EqualFold(token, "false") {
		token = strings.ToLower(token)
	}
	s.out.WriteString(token)
	s.line += strings.Count(token, "\n")
	s.rest = s.rest[size:]
	return nil
}

func (s *scanner) note(r rune) {
	startsHeader := r == '[' && s.depth == 0 && !s.midLine
	s.inHeader = startsHeader || s.inHeader && r != '\n'
	if startsHeader || r == '=' {
		s.definitions = append(s.definitions, s.line)
	}
	switch r {
	case '[', '{':
		s.depth++
	case ']', '}':
		s.depth = max(s.depth-1, 0)
	case '.':
		s.dots++
	case '=', ',', '\n':
		s.dots, s.width = 0, 0
	}
	s.midLine = r != '\n'
}

func isLetter(r rune) bool { return r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' }

func lengthBefore(text, end string) int {
	before, _, _ := strings.Cut(text, end)
	return len(before)
}

// stringLength measures the string that text starts with. One that is not closed ends with its line.
func stringLength(text string) int {
	quote := text[:1]
	if triple := strings.Repeat(quote, 3); strings.HasPrefix(text, triple) {
		quote = triple
	}
	for i := len(quote); i < len(text); i++ {
		switch {
		case text[i] == '\\' && quote[0] == '"':
			i++
		case text[i] == '\n' && len(quote) == 1:
			return i
		case !strings.HasPrefix(text[i:], quote):
		case len(quote) == 1:
			return i + 1
		default: // a multi-line string may end in quotes of its own
			return len(text) - len(strings.TrimLeft(text[i:], quote))
		}
	}
	return len(text)
}
