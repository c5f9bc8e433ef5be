package settings

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// An Error is a fault in one setting.
type Error struct {
	Where string // "file:line", a variable's name or "--set"; empty if unknown
	Key   string // empty for a fault of syntax
	Err   error
}

func (e *Error) Error() string {
	text := e.Err.Error()
	if e.Key != "" {
		text = e.Key + ": " + text
	}
	if e.Where != "" {
		text = e.Where + ": " + text
	}
	return text
}

func (e *Error) Unwrap() error { return e.Err }

// Errorf returns an error about key, which in a [Tidier] is relative to that struct.
func Errorf(key, format string, args ...any) error {
	return &Error{Key: key, Err: fmt.Errorf(format, args...)}
}

// eachError calls visit for every *Error in a tree of joined errors.
func eachError(err error, visit func(*Error)) {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		for _, part := range joined.Unwrap() {
			eachError(part, visit)
		}
	} else if e, ok := errors.AsType[*Error](err); ok {
		visit(e)
	}
}

func withPrefix(prefix string, err error) error {
	eachError(err, func(e *Error) { e.Key = prefix + e.Key })
	return err
}

// locate names the origin of each error's key or, within an array of tables, of the nearest thing that holds it.
func locate(err error, origin func(key string) string) error {
	eachError(err, func(e *Error) {
		for key := e.Key; e.Where == ""; {
			e.Where = origin(key)
			end := strings.LastIndexAny(key, ".[")
			if end < 0 {
				break
			}
			key = key[:end]
		}
	})
	return err
}

var userInfo = regexp.MustCompile(`(^|,\s*)([a-zA-Z][a-zA-Z0-9+.-]*://)?[^,]*@`)

// HideCredentials replaces whatever stands before the host in each URL of a comma-separated list.
func HideCredentials(urls string) string {
	return userInfo.ReplaceAllString(urls, "$1$2[hidden]@")
}

// Quote makes a user's text fit for a message: quoted, short, without control characters and without what may be a
// URL's password.
func Quote(text string) string {
	const longest = 80
	if at := strings.LastIndex(text, "@"); at >= 0 && strings.Contains(text[:at], ":") {
		text = "[hidden]" + text[at:]
	}
	if len(text) > longest {
		text = strings.ToValidUTF8(text[:longest], "") + "..."
	}
	return strconv.Quote(text)
}

func printable(text string) string {
	quoted := Quote(text)
	return quoted[1 : len(quoted)-1]
}
