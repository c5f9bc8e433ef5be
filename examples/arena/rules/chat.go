package rules

import (
	"encoding/binary"
	"strings"
	"unicode"
)

// These inputs carry UTF-8. A person sends its name after each join, and a bot sends none.
const (
	InputName = "Name"
	InputChat = "Chat"
)

const (
	// CallName is made on a person's runner, and buffered. Its payload is the name.
	CallName = "Name"
	// CallChat goes to all. Its payload is from AppendChat.
	CallChat = "Chat"
	// CallTooFast tells a player that its name or line was dropped.
	CallTooFast = "TooFast"
)

// Lengths, in characters.
const (
	MaxName = 16
	MaxChat = 120
)

// Tidy makes one line of at most so many characters from whatever a player sent. It is still text, and never markup.
func Tidy(sent []byte, most int) string {
	var line []rune
	for _, r := range string(sent) {
		switch {
		case len(line) == most:
			return strings.TrimSpace(string(line))
		case unicode.IsSpace(r):
			if len(line) > 0 {
				line = append(line, ' ')
			}
		case unicode.IsGraphic(r) && r != unicode.ReplacementChar, r == '\u200d' && len(line) > 0: // the latter joins emoji
			line = append(line, r)
		}
	}
	return strings.TrimSpace(string(line))
}

// AppendChat appends a line of chat. It has the name, since the runner may be out of view.
//
//	runner:4 | length:1 | name:length | text:rest
func AppendChat(b []byte, runner uint32, name, text string) []byte {
	b = append(binary.LittleEndian.AppendUint32(b, runner), byte(len(name)))
	return append(append(b, name...), text...)
}
