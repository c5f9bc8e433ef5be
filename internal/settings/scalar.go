package settings

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

const curlyQuotes = "“”„‘’‚«»"

var (
	errCurlyQuotes = errors.New(`curly quotes do not work here; use straight ones (")`)
	errComma       = errors.New("a number has a comma in it; write a decimal point, as in 0.5, and no thousands separator")

	commaInNumber = regexp.MustCompile(`^[-+]?\d[\d.]*,\d`)
	sizeText      = regexp.MustCompile(`^([-+\d._]+)\s*(?:([kmgt])(i?))?(?:b|bytes?)?$`)
	durationUnit  = regexp.MustCompile(`(ms|s|m|h)(?:ec(?:ond)?s?|in(?:ute)?s?|(?:ou)?rs?)`)
)

func isBlank(r rune) bool { return unicode.IsSpace(r) || r == '\u200b' || r == '\ufeff' }

func trim(text string) string { return strings.TrimFunc(text, isBlank) }

// setScalar stores a parsed TOML value. Any scalar may also come as a string.
func (f Field) setScalar(dst reflect.Value, value any) error {
	text, ok := scalarText(value)
	if !ok {
		return fmt.Errorf("needs one %s, not %s", typeName(dst.Type(), f.isSize()), describe(value))
	}
	if first, _ := utf8.DecodeRuneInString(text); strings.ContainsRune(curlyQuotes, first) {
		return errCurlyQuotes
	}
	switch {
	case dst.Kind() == reflect.String:
		return f.setString(dst, value, text)
	case commaInNumber.MatchString(text):
		return errComma
	case dst.Kind() == reflect.Bool:
		return setBool(dst, text)
	case isDuration(dst.Type()):
		return setDuration(dst, text)
	case dst.CanFloat():
		return setFloat(dst, text)
	case dst.CanInt(), dst.CanUint():
		return f.setInteger(dst, text)
	}
	return fmt.Errorf("has the type %s, which cannot be set", dst.Type())
}

func scalarText(value any) (string, bool) {
	switch v := value.(type) {
	case string:
		return trim(v), true
	case bool:
		return strconv.FormatBool(v), true
	case int64:
		return strconv.FormatInt(v, 10), true
	case float64:
		return formatFloat(v, 64), true
	}
	return "", false
}

func describe(value any) string {
	switch v := value.(type) {
	case string:
		return Quote(v)
	case map[string]any:
		return "a table"
	case time.Time:
		return "a date or a time of day"
	case []any, []map[string]any:
		return "a list"
	}
	return fmt.Sprint(value)
}

func (f Field) setString(dst reflect.Value, value any, text string) error {
	if _, ok := value.(bool); ok {
		return fmt.Errorf("needs a string, not %s", text)
	}
	if !utf8.ValidString(text) {
		return errNotUTF8
	}
	if strings.ContainsFunc(text, unicode.IsControl) {
		return errors.New("holds a control character; if it is a Windows path, put it in 'single quotes'")
	}
	for _, word := range f.words() {
		if fold(word) == fold(text) {
			text = word
		}
	}
	dst.SetString(text)
	return nil
}

func setBool(dst reflect.Value, text string) error {
	switch strings.ToLower(text) {
	case "true", "yes", "on", "1":
		dst.SetBool(true)
	case "false", "no", "off", "0":
		dst.SetBool(false)
	default:
		return fmt.Errorf("needs true or false, not %s", Quote(text))
	}
	return nil
}

func setDuration(dst reflect.Value, text string) error {
	if n, ok := parseNumber(text); ok {
		if n != 0 {
			return fmt.Errorf(`%s has no unit; write "%[1]ss" for seconds or "%[1]sms" for milliseconds`, formatFloat(n, 64))
		}
		dst.SetInt(0)
		return nil
	}
	compact := strings.Join(strings.FieldsFunc(strings.ToLower(text), isBlank), "")
	d, err := time.ParseDuration(durationUnit.ReplaceAllString(compact, "$1"))
	if err != nil {
		return fmt.Errorf(`needs a duration such as "250ms", "10s" or "1h30m", not %s`, Quote(text))
	}
	dst.SetInt(int64(d))
	return nil
}

func parseNumber(text string) (float64, bool) {
	n, err := strconv.ParseFloat(text, 64)
	return n, err == nil && !math.IsNaN(n) && !math.IsInf(n, 0)
}

func setFloat(dst reflect.Value, text string) error {
	n, ok := parseNumber(text)
	if !ok || dst.OverflowFloat(n) {
		return fmt.Errorf("needs a finite number, not %s", Quote(text))
	}
	dst.SetFloat(n)
	return nil
}

func (f Field) setInteger(dst reflect.Value, text string) error {
	n, err := parseInteger(text, f.isSize())
	switch {
	case err != nil:
		return err
	case dst.CanInt() && !dst.OverflowInt(n):
		dst.SetInt(n)
	case dst.CanUint() && n >= 0 && !dst.OverflowUint(uint64(n)):
		dst.SetUint(uint64(n))
	case f.Allowed() != "":
		return fmt.Errorf("%d is out of range; allowed: %s", n, f.Allowed())
	default:
		return fmt.Errorf("%d is out of range for %s", n, dst.Kind())
	}
	return nil
}

func parseInteger(text string, size bool) (int64, error) {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return n, nil
	}
	n, ok := parseNumber(text)
	if size && !ok {
		if n, ok = ParseSize(text); !ok {
			return 0, fmt.Errorf(`needs a number of bytes or a size such as "512KiB" or "4MiB", not %s`, Quote(text))
		}
	}
	if !ok || n != math.Trunc(n) {
		return 0, fmt.Errorf("needs a whole number, not %s", Quote(text))
	}
	if math.Abs(n) >= math.MaxInt64 {
		return 0, fmt.Errorf("%s is too large", Quote(text))
	}
	return int64(n), nil
}

// ParseSize counts KB, MB, GB and TB in thousands, and KiB, MiB, GiB and TiB in 1024s.
func ParseSize(text string) (float64, bool) {
	parts := sizeText.FindStringSubmatch(strings.ToLower(text))
	if parts == nil {
		return 0, false
	}
	n, ok := parseNumber(parts[1])
	if parts[2] == "" {
		return n, ok
	}
	base := 1000.0
	if parts[3] == "i" {
		base = 1024
	}
	return math.Round(n * math.Pow(base, float64(1+strings.Index("kmgt", parts[2])))), ok
}
