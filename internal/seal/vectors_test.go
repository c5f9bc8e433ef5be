package seal

import (
	"bytes"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

// vectors returns the lines of some families of testdata/seal.txt.
func vectors(t testing.TB, families ...string) (lines [][]string) {
	text, err := os.ReadFile("../../testdata/seal.txt")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(text)) {
		if words := strings.Fields(line); len(words) > 0 && slices.Contains(families, words[0]) {
			lines = append(lines, words)
		}
	}
	if len(lines) == 0 {
		t.Fatalf("no vectors of %v", families)
	}
	return lines
}

func unhex(t testing.TB, word string) []byte {
	b, err := hex.DecodeString(strings.TrimPrefix(word, "-"))
	if err != nil {
		t.Fatal(err)
	}
	return b
}

func TestNoisesPublishedVectors(t *testing.T) {
	for n, words := range vectors(t, "noise") {
		field := func(i int) []byte { return unhex(t, words[i]) }
		key := newPrivateKey([keySize]byte(field(2)))
		player := newHandshake(key.Public(), nil, field(1), bytes.NewReader(field(3)))
		relay := newHandshake(key.Public(), key, field(1), bytes.NewReader(field(4)))
		first, _, _, _ := player.WriteMessage(nil, field(5))
		_, _, _, firstErr := relay.ReadMessage(nil, first)
		second, _, toPlayer, _ := relay.WriteMessage(nil, field(7))
		_, toRelay, _, secondErr := player.ReadMessage(nil, second)
		if firstErr != nil || secondErr != nil {
			t.Fatalf("vector %d: %v, %v", n, firstErr, secondErr)
		}
		up, down := newDirection(toRelay.UnsafeKey()), newDirection(toPlayer.UnsafeKey())
		third, fourth := up.aead.Seal(nil, up.nonceOf(0), field(9), nil), down.aead.Seal(nil, down.nonceOf(0), field(11), nil)
		for i, got := range [][]byte{first, second, third, fourth} {
			if want := field(6 + 2*i); !bytes.Equal(got, want) {
				t.Errorf("vector %d, message %d is %x, want %x", n, i, got, want)
			}
		}
	}
}

func TestKeyVectors(t *testing.T) {
	for _, words := range vectors(t, "key", "badkey") {
		key, err := ParsePublicKey(string(unhex(t, words[1])))
		if words[0] == "badkey" && err == nil || words[0] == "key" && (key.String() != words[2] || key.ID().String() != words[3]) {
			t.Errorf("%v gives %v with id %v, and %v", words, key, key.ID(), err)
		}
	}
	for _, words := range vectors(t, "weakkey") {
		if _, err := NewInitiator(PublicKey(unhex(t, words[1])), 1, rand.Reader, time.Time{}); !errors.Is(err, ErrWeakKey) {
			t.Errorf("%v gives %v", words, err)
		}
	}
}

func TestTunnelVectors(t *testing.T) {
	var initiator *Initiator
	var tunnel *Tunnel
	now := time.Unix(0, 0)
	for _, words := range vectors(t, "start", "request", "relay", "handshake", "seal", "open") {
		var got, want string
		switch words[0] {
		case "start":
			id, _ := strconv.Atoi(words[3])
			var err error
			if initiator, err = NewInitiator(PublicKey(unhex(t, words[2])), TunnelID(id), bytes.NewReader(unhex(t, words[4])), now); err != nil {
				t.Fatal(err)
			}
		case "request":
			now = now.Add(requestInterval)
			got, want = hex.EncodeToString(initiator.Request(now)), words[1]
		case "relay":
			reply, _, _ := initiator.request.Answer(newPrivateKey([keySize]byte(unhex(t, words[1]))), bytes.NewReader(unhex(t, words[2])))
			got, want = hex.EncodeToString(reply), words[3]
		case "handshake":
			var err error
			tunnel, err = initiator.Receive(unhex(t, words[1]), now)
			got, want = handshakeOutcome(initiator, Kind(unhex(t, words[1])[0]), tunnel, err), words[2]
		case "seal":
			tunnel.next, _ = strconv.ParseUint(words[1], 10, 64)
			got, want = hex.EncodeToString(tunnel.Seal(nil, unhex(t, words[2]))), strings.TrimPrefix(words[3], "-")
		case "open":
			plain, err := tunnel.Open(nil, unhex(t, words[1]))
			got, want = hex.EncodeToString(plain), strings.TrimPrefix(words[2], "-")
			if err != nil {
				got = "dropped"
			}
		}
		if got != want {
			t.Errorf("%v\ngives %s", words, got)
		}
	}
}

func handshakeOutcome(i *Initiator, kind Kind, tunnel *Tunnel, err error) string {
	switch {
	case err != nil:
		return "dropped"
	case tunnel != nil:
		return "open"
	case kind == KindRefusal:
		return fmt.Sprint("refusal=", i.Refusal())
	}
	return "cookie"
}
