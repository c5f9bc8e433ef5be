package seal

import (
	"crypto/ecdh"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"strconv"
	"strings"
)

const keySize = 32

// A PublicKey is what a player knows of its relay.
type PublicKey [keySize]byte

// A KeyID is a short name for a PublicKey.
type KeyID [4]byte

// ParsePublicKey undoes String, and allows white space round it. Its errors never quote the text, which might be a
// private key given by mistake.
func ParsePublicKey(text string) (PublicKey, error) {
	if strings.Contains(text, fileMagic) {
		return PublicKey{}, errors.New("it is the relay's private key, which no player may have; give what throng keygen printed")
	}
	key, err := hex.DecodeString(strings.TrimSpace(text))
	if err != nil || len(key) != keySize {
		return PublicKey{}, errors.New("it is not the 64 hexadecimal digits that throng keygen printed")
	}
	return PublicKey(key), nil
}

func (k PublicKey) String() string { return hex.EncodeToString(k[:]) }

// ID returns the key's id.
func (k PublicKey) ID() KeyID {
	sum := sha256.Sum256(k[:])
	return KeyID(sum[:])
}

func (id KeyID) String() string { return hex.EncodeToString(id[:]) }

// A PrivateKey is a relay's. Printing one shows only its public key.
type PrivateKey struct{ key *ecdh.PrivateKey }

// GenerateKey returns a new key.
func GenerateKey() *PrivateKey {
	var secret [keySize]byte
	_, _ = rand.Read(secret[:]) // it never fails
	return newPrivateKey(secret)
}

func newPrivateKey(secret [keySize]byte) *PrivateKey {
	key, _ := ecdh.X25519().NewPrivateKey(secret[:]) // any 32 bytes are a key
	return &PrivateKey{key}
}

// Public returns the key for players.
func (k *PrivateKey) Public() PublicKey { return PublicKey(k.key.PublicKey().Bytes()) }

// Format implements fmt.Formatter.
func (k PrivateKey) Format(f fmt.State, _ rune) { fmt.Fprintf(f, "the private key of %v", k.Public()) }

// A key file. The public key shows damage, which would otherwise just be another key.
//
//	throng-private-key 1
//	private HEX
//	public HEX
const fileMagic, fileVersion = "throng-private-key", 1

// File returns the contents of the key's file.
func (k *PrivateKey) File() []byte {
	return fmt.Appendf(nil, "%s %d\nprivate %x\npublic %v\n", fileMagic, fileVersion, k.key.Bytes(), k.Public())
}

// ParseKeyFile undoes File, whatever has become of the white space. Its errors never quote the contents.
func ParseKeyFile(contents []byte) (*PrivateKey, error) {
	text := strings.TrimPrefix(string(contents), "\uFEFF")
	words := strings.Fields(text)
	if _, err := ParsePublicKey(text); err == nil {
		return nil, errors.New("it holds a public key; give the file that throng keygen wrote, not what it printed")
	}
	if len(words) < 2 || words[0] != fileMagic {
		return nil, errors.New("it is not a key file; make one with throng keygen")
	}
	if v, err := strconv.ParseUint(words[1], 10, 16); err == nil && v != fileVersion {
		return nil, fmt.Errorf("it is a key file of version %d, and this relay reads only version %d", v, fileVersion)
	}
	damaged := errors.New("the key in it is damaged or cut short")
	if len(words) != 6 || words[1] != strconv.Itoa(fileVersion) || words[2] != "private" || words[4] != "public" {
		return nil, damaged
	}
	secret, err := hex.DecodeString(words[3])
	if err != nil || len(secret) != keySize {
		return nil, damaged
	}
	key := newPrivateKey([keySize]byte(secret))
	if !strings.EqualFold(key.Public().String(), words[5]) {
		return nil, damaged
	}
	return key, nil
}
