package token

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func armour(kind string, der []byte) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
}

func publicPEM(k crypto.Signer) string {
	return armour("PUBLIC KEY", must(x509.MarshalPKIXPublicKey(k.Public())))
}

func privatePEM(k crypto.Signer) string {
	return armour("PRIVATE KEY", must(x509.MarshalPKCS8PrivateKey(k)))
}

func edKey() ed25519.PrivateKey { return ed25519.NewKeyFromSeed([]byte(secret[:32])) }

func load(t *testing.T, name, text string) (*Keys, error) {
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return LoadKeys([]string{path})
}

func TestEveryKindOfKeySignsAndVerifies(t *testing.T) {
	ed, ec, r := edKey(), must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader)), must(rsa.GenerateKey(rand.Reader, 2048))
	for name, pair := range map[string][2]string{
		"secret":  {secret, "\uFEFF " + secret + "\r\n"},
		"Ed25519": {privatePEM(ed), "\uFEFF" + strings.ReplaceAll(publicPEM(ed), "\n", "\r\n")},
		"private": {privatePEM(ed), privatePEM(ed)},
		"P-256":   {armour("EC PARAMETERS", nil) + armour("EC PRIVATE KEY", must(x509.MarshalECPrivateKey(ec))), publicPEM(ec)},
		"RSA":     {privatePEM(r), publicPEM(r)},
		"PKCS 1":  {armour("RSA PRIVATE KEY", x509.MarshalPKCS1PrivateKey(r)), armour("RSA PUBLIC KEY", x509.MarshalPKCS1PublicKey(&r.PublicKey))},
	} {
		token := must(Mint(must(load(t, "june.key", pair[0])), "arena", "ann", time.Minute, map[string]any{"team": "red"}, now))
		for _, keys := range []*Keys{must(load(t, "june.pub", pair[1])), must(ParseSecret(pair[1]))} {
			claims, err := NewVerifier(keys, "arena", time.Minute).Verify(token, now)
			if err != nil || !strings.Contains(string(claims), `"sub":"ann","team":"red"`) {
				t.Errorf("%s: %s, %v", name, claims, err)
			}
		}
	}
}

func TestBadKeysAreRefusedWithTheCause(t *testing.T) {
	der := must(x509.MarshalPKIXPublicKey(edKey().Public()))
	for _, c := range [][2]string{
		{"", "at least 32 bytes"},
		{secret[:31] + "\n", "at least 32 bytes"},
		{strings.Repeat("x", maxKeyBytes+1), "larger than"},
		{"\xff\xfe" + secret, "UTF-16"},
		{publicPEM(edKey())[:60], "damaged"},
		{armour("PUBLIC KEY", []byte(secret)), "damaged"},
		{armour("CERTIFICATE", der), "CERTIFICATE"},
		{publicPEM(edKey()) + publicPEM(edKey()), "more than one"},
		{publicPEM(must(rsa.GenerateKey(rand.Reader, 1024))), "2048"},
		{publicPEM(must(ecdsa.GenerateKey(elliptic.P384(), rand.Reader))), "P-256"},
		{string(der), "convert it to PEM"},
		{base64.StdEncoding.EncodeToString(der), "convert it to PEM"},
		{"ssh-ed25519 " + secret, "convert it to PEM"},
		{`{"kty":"OKP","x":"` + secret + `"}`, "convert it to PEM"},
	} {
		_, err := load(t, "bad.key", c[0])
		if text := fmt.Sprint(err); !strings.Contains(text, c[1]) || !strings.Contains(text, "bad.key") || strings.Contains(text, secret[:16]) {
			t.Errorf("want %q, got %v", c[1], err)
		}
	}
	if _, err := LoadKeys([]string{filepath.Join(t.TempDir(), "absent")}); !errors.Is(err, os.ErrNotExist) {
		t.Error(err)
	}
}

func TestKeysNeverPrint(t *testing.T) {
	keys := must(load(t, "june.key", strings.Repeat("z", 32)))
	for _, verb := range []string{"%v", "%+v", "%#v", "%s", "%q"} {
		text := fmt.Sprintf(verb+verb+verb, keys, *keys, NewVerifier(keys, "arena", time.Minute))
		if strings.Contains(text, "zzz") || strings.Contains(text, "122 122") || strings.Contains(text, "0x7a, 0x7a") {
			t.Errorf("%s prints %s", verb, text)
		}
	}
	if keys.String() != `"june" (HS256)` {
		t.Error(keys)
	}
}

func TestMintRefusesWhatCouldNotBeVerified(t *testing.T) {
	_, public := Mint(must(ParseSecret(publicPEM(edKey()))), "arena", "", time.Minute, nil, now)
	keys := must(ParseSecret(secret))
	_, brief := Mint(keys, "arena", "", 0, nil, now)
	_, clash := Mint(keys, "arena", "", time.Minute, map[string]any{"exp": 1}, now)
	_, large := Mint(keys, "arena", strings.Repeat("x", MaxSize), time.Minute, nil, now)
	for want, err := range map[string]error{"private key": public, "at least 1s": brief, `"exp"`: clash, "4096": large} {
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}
