package enet

import (
	"bytes"
	"encoding/hex"
	"errors"
	"testing"
	"time"
)

func flushOne(p *Peer, now time.Time) []byte {
	var b Batch
	p.Flush(&b, now)
	p.Seal(&b)
	return datagrams(&b)[0]
}

func connectDatagram(checksum bool, connectID uint32) []byte {
	return flushOne(Dial(&Config{Checksum: checksum}, epoch(), 0, connectID, 0, 1), epoch())
}

func TestOnlyTheCookieAdmits(t *testing.T) {
	cfg, server := &Config{}, &end{}
	a, client := NewAcceptor(cfg, 8, nil), Dial(cfg, epoch(), 3, 99, 0, 1)
	try := func(local, from int, datagram []byte, want Verdict) []byte {
		t.Helper()
		reply, p, got := a.Receive(nil, addr(local), addr(from), datagram, epoch(), server)
		if got != want || (p != nil) != (want == Accepted) || len(reply) > len(datagram) {
			t.Fatalf("got %v and %d bytes for %d, want %v", got, len(reply), len(datagram), want)
		}
		if p != nil {
			server.Peer = p
		}
		return reply
	}
	connect := flushOne(client, epoch())
	verify := try(1, 2, connect, Answered)
	if !bytes.Equal(verify, try(1, 2, connect, Answered)) {
		t.Error("a repeated CONNECT got another answer")
	}
	if err := client.Receive(verify, epoch(), nil); err != nil {
		t.Fatal(err)
	}
	echo := flushOne(client, epoch())
	for i := 8; i < 12; i++ {
		wrong := bytes.Clone(echo)
		wrong[i]++
		if len(try(1, 2, wrong, Answered)) != 8 {
			t.Error("the cookie was not sent again")
		}
	}
	try(1, 3, echo, Unknown)
	try(9, 2, echo, Unknown)
	try(1, 2, echo, Accepted)
	if len(try(1, 2, connect, Answered)) > 0 {
		t.Error("a late CONNECT was answered")
	}
	server.Peer = nil
	try(1, 2, echo, Unknown)
}

func TestVerdicts(t *testing.T) {
	type test struct {
		checksum bool
		datagram []byte
		want     Verdict
	}
	tests := []test{
		{false, nil, Garbage},
		{false, []byte("GET / HTTP/1.1\r\n"), Garbage},
		{false, connectDatagram(false, 1)[:51], Garbage},
		{false, append([]byte{0xCF, 0xFF}, make([]byte, 30)...), Compressed},
		{false, []byte{0x80, 1, 0, 0, 0x85, 0xFF, 0, 1}, Unknown},
		{true, connectDatagram(false, 1), ChecksumMismatch},
	}
	for id := range uint32(200) { // some checksums look like the start of a CONNECT
		tests = append(tests, test{false, connectDatagram(true, id), ChecksumMismatch})
	}
	for _, tt := range tests {
		a := NewAcceptor(&Config{Checksum: tt.checksum}, 1, nil)
		if reply, _, got := a.Receive(nil, addr(1), addr(2), tt.datagram, epoch(), &end{}); got != tt.want || len(reply) > 0 {
			t.Errorf("% x: %v, want %v", tt.datagram, got, tt.want)
		}
	}
}

func TestReceiveNamesWhatIsWrong(t *testing.T) {
	s := connected(t, 1, calm(), Config{Checksum: true})
	p := s.server.Peer
	ping := appendCommand(nil, kindPing, flagAcknowledge, controlChannel, 1)
	flip := func(i int, bits byte) []byte {
		datagram := forge(p, ping)
		datagram[i] ^= bits
		return datagram
	}
	otherSession := flip(0, 0x10)
	p.framing.sign(otherSession)
	for want, datagram := range map[error][]byte{
		ErrCompressed: flip(0, 0x40), ErrChecksum: flip(11, 1), ErrForeign: otherSession, ErrMalformed: forge(p, ping[:3]),
	} {
		err := p.Receive(datagram, s.now.Add(time.Second), s.server)
		if !errors.Is(err, want) || p.State() != Connected || p.LastHeard().After(s.now) {
			t.Errorf("got %v, want %v", err, want)
		}
	}
}

func TestFloodLeavesMemoryFlatAndLetsAClientIn(t *testing.T) {
	s := newSim(t, 1, calm(), Config{})
	s.acceptor = NewAcceptor(&Config{}, 1000, nil)
	connect, reply, port := connectDatagram(false, 1), make([]byte, 0, 64), 0
	flood := func(n int) {
		for range n {
			port++
			s.acceptor.Receive(reply, addr(3+port>>16), addr(port), connect, s.now, s.server)
		}
	}
	flood(10000)
	before := liveHeap()
	flood(100000)
	if grown := liveHeap() - before; grown > 256<<10 || len(s.acceptor.index) != 1000 {
		t.Errorf("the heap grew by %d, to %d attempts", grown, len(s.acceptor.index))
	}
	s.until("the handshake", time.Second, func() bool { flood(100); return s.server.Peer != nil })
}

// ENet-CSharp's native library sent these two datagrams, with Library.CRC64 as its checksum callback.
func TestENetCSharpChecksum(t *testing.T) {
	connect, _ := hex.DecodeString("4fff0001c555b68f83d6716482ff00010000ffff0000050000010000000000040000000000000000000013880000000200000002b87cf1b9000004d2")
	echo, _ := hex.DecodeString("0a40614d0b3cac320e7601ff51bf51bfeac3")
	f := framing{connectID: 0xb87cf1b9, dialect: csharp, checksum: crc64Sum}
	signed := bytes.Clone(echo)
	clear(signed[2:10])
	f.sign(signed)
	if _, _, err := f.parse(echo); err != nil || !bytes.Equal(signed, echo) {
		t.Errorf("%v; signed as %x", err, signed)
	}
	for checksum, want := range map[bool]Verdict{true: Answered, false: ChecksumMismatch} {
		reply, _, got := NewAcceptor(&Config{Checksum: checksum}, 1, nil).Receive(nil, addr(1), addr(2), connect, epoch(), nil)
		if _, _, err := f.parse(reply); got != want || checksum && err != nil {
			t.Errorf("with Checksum %v: %v, %v", checksum, got, err)
		}
	}
	echo[len(echo)-1]++
	if _, _, err := f.parse(echo); !errors.Is(err, ErrChecksum) {
		t.Errorf("a changed datagram: %v", err)
	}
}
