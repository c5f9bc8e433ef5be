package seal

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"net/netip"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

var (
	testKey     = newPrivateKey([keySize]byte{1, 2, 3})
	testTime    = time.Unix(1000, 0)
	local, from = netip.MustParseAddrPort("192.0.2.1:4001"), netip.MustParseAddrPort("[2001:db8::7]:5000")
)

func begin(t testing.TB) *Initiator {
	i, err := NewInitiator(testKey.Public(), 7, bytes.NewReader(bytes.Repeat([]byte{9}, keySize)), testTime)
	if err != nil {
		t.Fatal(err)
	}
	return i
}

func connect(t testing.TB) (player, relay *Tunnel) {
	i := begin(t)
	reply, relay, err := i.request.Answer(testKey, rand.Reader)
	if err == nil {
		player, err = i.Receive(reply, testTime)
	}
	if err != nil {
		t.Fatal(err)
	}
	return player, relay
}

func TestACookieIsForOneRequestAddressAndTime(t *testing.T) {
	i, cookies := begin(t), NewCookies()
	first := bytes.Clone(i.Request(testTime))
	answer, proved := cookies.Check(nil, &i.request, local, from, testTime)
	if proved || len(answer) > len(first) || i.Request(testTime) != nil {
		t.Fatalf("proved %v, with %d bytes for %d", proved, len(answer), len(first))
	}
	if _, err := i.Receive(answer, testTime); err != nil || i.Request(testTime) == nil {
		t.Fatalf("the first cookie is not answered at once: %v", err)
	}
	if _, _ = i.Receive(answer, testTime); i.Request(testTime) != nil {
		t.Error("a second cookie is answered at once")
	}
	other := i.request
	other[messageAt]++
	for name, c := range map[string]struct {
		request     *Request
		local, from netip.AddrPort
		after       time.Duration
		want        bool
	}{
		"at once":         {&i.request, local, from, 0, true},
		"a period later":  {&i.request, local, from, cookiePeriod, true},
		"two periods":     {&i.request, local, from, 2 * cookiePeriod, false},
		"another request": {&other, local, from, 0, false},
		"another source":  {&i.request, local, netip.AddrPortFrom(from.Addr(), 1), 0, false},
		"another port":    {&i.request, netip.AddrPortFrom(local.Addr(), 1), from, 0, false},
	} {
		if _, proved := cookies.Check(nil, c.request, c.local, c.from, testTime.Add(c.after)); proved != c.want {
			t.Errorf("%s: proved is %v", name, proved)
		}
	}
}

func TestEveryByteIsAuthenticated(t *testing.T) {
	request := begin(t).request
	for at := 1; at < cookieAt; at++ {
		changed := request
		changed[at] ^= 1
		if _, _, err := changed.Answer(testKey, rand.Reader); !errors.Is(err, ErrForged) {
			t.Errorf("a request changed at %d gives %v", at, err)
		}
	}
	player, relay := connect(t)
	datagram := player.Seal(nil, []byte("some ENet"))
	for at := range datagram {
		changed := bytes.Clone(datagram)
		changed[at] ^= 0x80
		_, changedErr := relay.Open(nil, changed)
		if _, cutErr := relay.Open(nil, datagram[:at]); changedErr == nil || cutErr == nil {
			t.Errorf("changed at %d gives %v, and cut there %v", at, changedErr, cutErr)
		}
	}
	if _, err := player.Open(nil, datagram); err == nil {
		t.Error("a datagram can be reflected")
	}
	if plain, err := relay.Open(nil, datagram); string(plain) != "some ENet" {
		t.Errorf("after the forgeries, the real one gives %q, %v", plain, err)
	}
}

func TestTheWindowAdmitsEachRecentCounterOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var w window
		seen, highest := map[int]bool{}, 0
		for _, step := range rapid.SliceOf(rapid.OneOf(rapid.IntRange(-3, 3), rapid.IntRange(-1030, -1020), rapid.IntRange(-1100, 2100))).Draw(t, "steps") {
			counter := max(highest+step, 0)
			want := !seen[counter] && highest-counter < windowSize
			if w.admits(uint64(counter)) != want {
				t.Fatalf("counter %d after %d: want %v", counter, highest, want)
			}
			if want {
				w.add(uint64(counter))
				seen[counter], highest = true, max(highest, counter)
			}
		}
	})
}

func TestDatagramsMakeNoGarbage(t *testing.T) {
	player, relay := connect(t)
	plain, sealed := make([]byte, 600), make([]byte, 0, 1024)
	if n := testing.AllocsPerRun(10, func() { plain, _ = relay.Open(plain[:0], player.Seal(sealed, plain)) }); n != 0 || len(plain) != 600 {
		t.Errorf("%v allocations, and %d bytes", n, len(plain))
	}
}

func TestKeyFiles(t *testing.T) {
	file, secret := string(testKey.File()), fmt.Sprintf("%x", testKey.key.Bytes())
	for _, text := range []string{file, "\uFEFF" + strings.ReplaceAll(file, "\n", "\r\n"), strings.TrimSpace(file), "\n " + file + "\n"} {
		if key, err := ParseKeyFile([]byte(text)); err != nil || key.Public() != testKey.Public() {
			t.Errorf("%q gives %v, %v", text, key, err)
		}
	}
	for text, want := range map[string]string{
		"":                                       "not a key file",
		testKey.Public().String() + "\n":         "holds a public key",
		strings.Replace(file, " 1\n", " 2\n", 1): "version 2",
		file[:len(file)-9]:                       "damaged",
		file + file:                              "damaged",
		strings.Replace(file, "0102", "0103", 1): "damaged",
	} {
		if _, err := ParseKeyFile([]byte(text)); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), secret) {
			t.Errorf("%q gives %v, want %q", text, err, want)
		}
	}
	if _, err := ParsePublicKey(file); err == nil || !strings.Contains(err.Error(), "private key") {
		t.Errorf("a key file as a public key gives %v", err)
	}
	if shown := fmt.Sprintf("%#v", testKey); shown != "the private key of "+testKey.Public().String() {
		t.Errorf("a key prints as %s", shown)
	}
}

func FuzzKeys(f *testing.F) {
	f.Add(testKey.File())
	f.Add([]byte(testKey.Public().String()))
	f.Fuzz(func(t *testing.T, text []byte) {
		if key, err := ParseKeyFile(text); err == nil && !bytes.Contains(bytes.ToLower(text), []byte(key.Public().String())) {
			t.Errorf("%q gives %v", text, key)
		}
		if key, err := ParsePublicKey(string(text)); err == nil && !bytes.Contains(bytes.ToLower(text), []byte(key.String())) {
			t.Errorf("%q gives %v", text, key)
		}
	})
}

// FuzzDatagrams gives a datagram to each of the three things that read them. None may be the worse for it.
func FuzzDatagrams(f *testing.F) {
	for _, words := range vectors(f, "request", "handshake", "open") {
		f.Add(unhex(f, words[1]))
	}
	f.Fuzz(func(t *testing.T, datagram []byte) {
		if request, err := ParseRequest(datagram); err == nil {
			cookie, proved := NewCookies().Check(nil, request, local, from, testTime)
			if reply, _, _ := request.Answer(testKey, rand.Reader); proved || max(len(cookie), len(reply)) > len(datagram) {
				t.Errorf("proved %v, and answered with %x and %x", proved, cookie, reply)
			}
		}
		i := begin(t)
		reply, relay, _ := i.request.Answer(testKey, rand.Reader)
		if tunnel, _ := i.Receive(datagram, testTime); tunnel != nil {
			t.Fatal("it passes for a Reply")
		}
		player, err := i.Receive(reply, testTime)
		if err != nil {
			t.Fatal(err)
		}
		if _, err := relay.Open(nil, datagram); err == nil {
			t.Error("it opens")
		}
		if _, err := relay.Open(nil, player.Seal(nil, datagram)); err != nil {
			t.Error(err)
		}
	})
}
