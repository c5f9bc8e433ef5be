package settings

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
)

// MaxFileSize is the size of the largest document, in bytes.
const MaxFileSize = 1 << 20

var (
	errTooLarge = fmt.Errorf("is larger than the limit of %s", formatSize(MaxFileSize))
	errNotUTF8  = errors.New("the text is neither UTF-8 nor UTF-16; save it as UTF-8")
)

// ReadText returns the text of a small file as UTF-8 with plain line ends, whichever way an editor saved it.
func ReadText(path string) (string, error) {
	data, err := readFile(path)
	if err != nil {
		return "", err
	}
	text, err := decodeText(data)
	if err != nil {
		return "", &Error{Where: path, Err: err}
	}
	return text, nil
}

// readFile stops one byte past the limit, so that an endless file is refused too.
func readFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, MaxFileSize+1))
}

func decodeText(data []byte) (string, error) {
	if len(data) > MaxFileSize {
		return "", errTooLarge
	}
	if order, ok := utf16Order(data); ok {
		var err error
		if data, err = unicode.UTF16(order, unicode.UseBOM).NewDecoder().Bytes(data); err != nil {
			return "", errNotUTF8
		}
	}
	text := strings.TrimPrefix(string(data), "\ufeff")
	text = strings.TrimSuffix(text, "\x1a") // the end-of-file mark that `copy` appends on Windows
	if strings.Contains(text, "\x00") {
		return "", errNotUTF8
	}
	return strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n").Replace(text), nil
}

// utf16Order goes by the byte-order mark or, without one, by the first character, which in TOML is ASCII.
func utf16Order(data []byte) (unicode.Endianness, bool) {
	switch {
	case len(data) < 2:
	case data[0] == 0xff && data[1] == 0xfe, data[0] != 0 && data[1] == 0:
		return unicode.LittleEndian, true
	case data[0] == 0xfe && data[1] == 0xff, data[0] == 0 && data[1] != 0:
		return unicode.BigEndian, true
	}
	return unicode.LittleEndian, false
}
