// Package token mints and verifies join tokens: short-lived, single-use JWTs for one zone.
package token

import (
	"bytes"
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/golang-jwt/jwt/v5"
)

const (
	minSecretBytes = 32
	minRSABits     = 2048
	maxKeyBytes    = 64 << 10
	maxKeys        = 32 // a token with no key id is tried against each
)

// Keys is a set of keys that does not change. Printing it shows no key.
type Keys struct {
	// A function, because fmt and encoders that walk fields cannot look inside one.
	list func() []key
}

type key struct {
	id     string
	method jwt.SigningMethod // the only algorithm that this key is good for
	public any
	signer any // nil for a public key
}

func newKeys(list []key) *Keys { return &Keys{func() []key { return list }} }

func (k *Keys) all() []key {
	if k == nil || k.list == nil {
		return nil
	}
	return k.list()
}

// Len is the number of keys. A nil set has none.
func (k *Keys) Len() int { return len(k.all()) }

// String lists the keys' ids and algorithms.
func (k *Keys) String() string {
	var names []string
	for _, key := range k.all() {
		names = append(names, fmt.Sprintf("%q (%s)", key.id, key.method.Alg()))
	}
	return strings.Join(names, ", ")
}

// LoadKeys reads one key from each file: a PEM public or private key (Ed25519, P-256, or RSA of at
// least 2048 bits) or an HS256 secret. A key's id is its file's name without the extension.
func LoadKeys(paths []string) (*Keys, error) {
	var sets []*Keys
	for _, path := range paths {
		text, err := readKeyFile(path)
		if err != nil {
			return nil, fmt.Errorf("cannot read a token key: %w", err)
		}
		key, err := parseKey(text)
		if err != nil {
			return nil, fmt.Errorf("token key %q: %w", path, err)
		}
		key.id = strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
		sets = append(sets, single(key))
	}
	return Merge(sets...)
}

// ParseSecret reads what a key file would hold, from the environment, say. The key has no id,
// so it is tried whatever id a token names.
func ParseSecret(secret string) (*Keys, error) {
	key, err := parseKey([]byte(secret))
	if err != nil {
		return nil, fmt.Errorf("token secret: %w", err)
	}
	return single(key), nil
}

func single(k key) *Keys { return newKeys([]key{k}) }

// Merge joins sets of keys, in order. Any of them may be nil.
func Merge(sets ...*Keys) (*Keys, error) {
	var list []key
	for _, set := range sets {
		list = slices.Concat(list, set.all())
	}
	if len(list) > maxKeys {
		return nil, fmt.Errorf("%d token keys are too many; the limit is %d", len(list), maxKeys)
	}
	return newKeys(list), nil
}

func readKeyFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, maxKeyBytes+1))
}

func parseKey(text []byte) (key, error) {
	if len(text) > maxKeyBytes {
		return key{}, fmt.Errorf("it is larger than %d bytes, so it is not a key", maxKeyBytes)
	}
	text = bytes.TrimSpace(bytes.TrimPrefix(bytes.TrimSpace(text), []byte("\uFEFF")))
	switch {
	case bytes.Contains(text, []byte("-----BEGIN")):
		return parsePEM(text)
	case bytes.HasPrefix(text, []byte("\xff\xfe")) || bytes.HasPrefix(text, []byte("\xfe\xff")):
		return key{}, errors.New("it is UTF-16 text; save it as UTF-8")
	case looksPublic(text):
		return key{}, errors.New("it is a key in a form other than PEM; convert it to PEM")
	case len(text) < minSecretBytes:
		return key{}, fmt.Errorf("a secret needs at least %d bytes, and this has %d; make one with `openssl rand -hex 32`",
			minSecretBytes, len(text))
	}
	return key{method: jwt.SigningMethodHS256, public: text, signer: text}, nil
}

// looksPublic spots a public key that would otherwise be taken for a secret, which anyone who has
// seen it could then sign with: OpenSSH, JWK, DER, or PEM that has lost its first line.
func looksPublic(text []byte) bool {
	for _, mark := range []string{"ssh-rsa ", "ssh-ed25519 ", "ecdsa-sha2-", `"kty"`, "-----END", "---- BEGIN"} {
		if bytes.Contains(text, []byte(mark)) {
			return true
		}
	}
	der, _ := pem.Decode(fmt.Appendf(nil, "-----BEGIN KEY-----\n%s\n-----END KEY-----\n", text))
	if der != nil {
		text = der.Bytes
	}
	_, err := x509.ParsePKIXPublicKey(text)
	return err == nil
}

func parsePEM(text []byte) (key, error) {
	block, rest := pem.Decode(text)
	if block != nil && block.Type == "EC PARAMETERS" { // openssl ecparam writes these first
		block, rest = pem.Decode(rest)
	}
	if block == nil {
		return key{}, errors.New("its PEM is damaged")
	}
	if bytes.Contains(rest, []byte("-----BEGIN")) {
		return key{}, errors.New("it holds more than one PEM block; give each key a file of its own")
	}
	parsed, err := parseBlock(block)
	if err != nil {
		return key{}, err
	}
	k := key{public: parsed}
	if signer, ok := parsed.(crypto.Signer); ok {
		k.public, k.signer = signer.Public(), signer
	}
	k.method, err = methodFor(k.public)
	return k, err
}

func parseBlock(block *pem.Block) (parsed any, err error) {
	switch block.Type {
	case "PUBLIC KEY":
		parsed, err = x509.ParsePKIXPublicKey(block.Bytes)
	case "RSA PUBLIC KEY":
		parsed, err = x509.ParsePKCS1PublicKey(block.Bytes)
	case "PRIVATE KEY":
		parsed, err = x509.ParsePKCS8PrivateKey(block.Bytes)
	case "RSA PRIVATE KEY":
		parsed, err = x509.ParsePKCS1PrivateKey(block.Bytes)
	case "EC PRIVATE KEY":
		parsed, err = x509.ParseECPrivateKey(block.Bytes)
	default:
		return nil, fmt.Errorf("it holds a PEM %.40q; give a PUBLIC KEY or an unencrypted PRIVATE KEY", block.Type)
	}
	if err != nil { // the parser's own words could quote the key
		return nil, fmt.Errorf("its %s is damaged, encrypted or of an unknown kind", block.Type)
	}
	return parsed, nil
}

func methodFor(public any) (jwt.SigningMethod, error) {
	switch public := public.(type) {
	case ed25519.PublicKey:
		return jwt.SigningMethodEdDSA, nil
	case *ecdsa.PublicKey:
		if public.Curve == elliptic.P256() {
			return jwt.SigningMethodES256, nil
		}
	case *rsa.PublicKey:
		if bits := public.N.BitLen(); bits < minRSABits {
			return nil, fmt.Errorf("an RSA key needs at least %d bits, and this has %d", minRSABits, bits)
		}
		return jwt.SigningMethodRS256, nil
	}
	return nil, errors.New("its kind is not supported; use Ed25519, P-256 or RSA")
}
