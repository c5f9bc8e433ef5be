package wire

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"net/netip"
	"unicode/utf8"
)

type mode uint8

const (
	parsing mode = iota
	appending
	checking
)

// A codec walks the fields of one message. Only parsing writes to them. The first error stays.
type codec struct {
	b    []byte // what is left to parse, or what has been appended
	mode mode
	err  error
}

func (c *codec) fail(err error) {
	if c.err == nil {
		c.err = err
	}
	if c.mode == parsing {
		c.b = nil
	}
}

// failf does not format for appending, which has no one to tell, or after the first error.
func (c *codec) failf(cause error, format string, args ...any) {
	if c.err == nil && c.mode != appending {
		c.fail(fmt.Errorf("%w: %s", cause, fmt.Sprintf(format, args...)))
	}
}

func (c *codec) require(ok bool, rule string) {
	if !ok {
		c.failf(ErrInvalid, "%s", rule)
	}
}

func (c *codec) unknown(kind uint8) { c.failf(ErrUnknownKind, "%d", kind) }

// end returns the outcome of parsing a message that must have been used up.
func (c *codec) end() error {
	if len(c.b) > 0 {
		c.failf(ErrMalformed, "%d bytes after its end", len(c.b))
	}
	return c.err
}

func (c *codec) take(n uint32) []byte {
	if uint64(n) > uint64(len(c.b)) {
		c.failf(ErrMalformed, "it is cut short")
		return nil
	}
	taken := c.b[:n:n]
	c.b = c.b[n:]
	return taken
}

func (c *codec) array(p []byte) {
	switch c.mode {
	case parsing:
		copy(p, c.take(uint32(len(p))))
	case appending:
		c.b = append(c.b, p...)
	}
}

func u8[T ~uint8](c *codec, p *T) {
	switch c.mode {
	case parsing:
		if b := c.take(1); b != nil {
			*p = T(b[0])
		}
	case appending:
		c.b = append(c.b, byte(*p))
	}
}

func enum[T ~uint8](c *codec, p *T, last T, what string) {
	u8(c, p)
	if *p > last {
		c.failf(ErrInvalid, "%s is %d; the most is %d", what, uint8(*p), uint8(last))
	}
}

func (c *codec) flags(p *Flags, allowed Flags) {
	u8(c, p)
	c.require(*p&^allowed == 0, "a flag does not apply")
}

func (c *codec) boolean(p *bool) {
	var v uint8
	if *p {
		v = 1
	}
	enum(c, &v, 1, "a switch")
	if c.mode == parsing {
		*p = v == 1
	}
}

func number[T ~uint32](c *codec, p *T) {
	switch c.mode {
	case parsing:
		v, n := Var(c.b)
		if n <= 0 {
			c.failf(ErrMalformed, "a number is cut short or too long")
			return
		}
		*p, c.b = T(v), c.b[n:]
	case appending:
		c.b = AppendVar(c.b, uint32(*p))
	}
}

func below[T ~uint32](c *codec, p *T, limit T, what string) {
	number(c, p)
	if *p >= limit {
		c.failf(ErrInvalid, "%s is %d; the most is %d", what, uint32(*p), uint32(limit-1))
	}
}

func (c *codec) group(p *GroupID) {
	number(c, p)
	c.require(*p != 0, "groups start at 1")
}

func (c *codec) float(p *float32) {
	switch c.mode {
	case parsing:
		if b := c.take(4); b != nil {
			*p = floatAt(b)
		}
	case appending:
		c.b = binary.LittleEndian.AppendUint32(c.b, math.Float32bits(*p))
	}
	c.require(*p >= -math.MaxFloat32 && *p <= math.MaxFloat32, "a number is NaN or infinite")
}

func floatAt(b []byte) float32 { return math.Float32frombits(binary.LittleEndian.Uint32(b)) }

func (c *codec) position(p *Position) {
	c.float(&p.X)
	c.float(&p.Y)
	c.float(&p.Height)
	c.require(ValidPosition(*p), "a coordinate is beyond ±10,000,000")
}

// ValidPosition says whether every coordinate is a number within MaxCoordinate.
func ValidPosition(p Position) bool {
	return p.X >= -MaxCoordinate && p.X <= MaxCoordinate &&
		p.Y >= -MaxCoordinate && p.Y <= MaxCoordinate &&
		p.Height >= -MaxCoordinate && p.Height <= MaxCoordinate
}

func (c *codec) address(p *netip.AddrPort) {
	ip, port := p.Addr().As16(), uint32(p.Port())
	c.array(ip[:])
	below(c, &port, 1<<16, "port")
	if c.mode == parsing {
		*p = netip.AddrPortFrom(netip.AddrFrom16(ip).Unmap(), uint16(port))
	}
}

func (c *codec) bytes(p *[]byte, limit int, what string) {
	n := uint32(len(*p))
	number(c, &n)
	c.span(p, n, limit, what)
}

func (c *codec) rest(p *[]byte, limit int, what string) {
	n := len(*p)
	if c.mode == parsing {
		n = len(c.b)
	}
	c.span(p, uint32(min(uint64(n), math.MaxUint32)), limit, what)
}

func (c *codec) span(p *[]byte, n uint32, limit int, what string) {
	if uint64(n) > uint64(limit) {
		c.failf(ErrTooLarge, "%s is %d bytes; the most is %d", what, n, limit)
	}
	switch c.mode {
	case parsing:
		*p = c.take(n)
	case appending:
		c.b = append(c.b, *p...)
	}
}

// extent says how the end of a text is found.
type extent bool

const (
	counted extent = false
	toEnd   extent = true
)

func (c *codec) utf8(p *[]byte, e extent, limit int, what string) {
	if e == toEnd {
		c.rest(p, limit, what)
	} else {
		c.bytes(p, limit, what)
	}
	if c.mode != appending && !utf8.Valid(*p) {
		c.failf(ErrInvalid, "%s is not UTF-8", what)
	}
}

func (c *codec) name(p *[]byte, e extent) {
	c.utf8(p, e, MaxName, "name")
	c.require(len(*p) > 0, "a name is empty")
}

// text mends what it appends, so that a long or odd explanation cannot cost a peer its connection.
func (c *codec) text(p *[]byte, e extent, what string) {
	if c.mode == appending && (len(*p) > MaxText || !utf8.Valid(*p)) {
		mended := bytes.ToValidUTF8((*p)[:min(len(*p), MaxText)], []byte("?"))
		c.utf8(&mended, e, MaxText, what)
		return
	}
	c.utf8(p, e, MaxText, what)
}

// greeting codes version:var capabilities:var. What follows another version cannot be known.
func (c *codec) greeting(capabilities *uint32) {
	version := uint32(Version)
	number(c, &version)
	if version != Version {
		c.failf(ErrVersion, "the peer speaks version %d, and this is version %d", version, Version)
	}
	number(c, capabilities)
}

// opening codes the kind and magic that start a Hello.
func (c *codec) opening() {
	const want = "\x01" + magic
	if c.mode == appending {
		c.b = append(c.b, want...)
	} else if len(c.b) < len(want) || string(c.take(uint32(len(want)))) != want {
		c.failf(ErrVersion, "the first message is not Throng's Hello")
	}
}

func (c *codec) kind(want uint8) {
	got := want
	u8(c, &got)
	if got != want {
		c.failf(ErrMalformed, "its kind is %d where %d is due", got, want)
	}
}
