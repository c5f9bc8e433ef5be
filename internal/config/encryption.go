package config

import (
	"errors"
	"fmt"

	"github.com/throng-relay/throng/internal/seal"
	"github.com/throng-relay/throng/internal/settings"
)

// The values of players.encryption.
const (
	EncryptionAllowed  = "allowed"
	EncryptionRequired = "required"
)

// CheckKeys reads every key file, as a relay will.
func (c Config) CheckKeys(secrets Secrets) error {
	_, tokenErr := c.Token.Keys(secrets.Token)
	_, playersErr := c.Players.Keys()
	return errors.Join(tokenErr, playersErr, c.checkWeb())
}

// Keys reads players.key_files, in order. The settings that depend on them are checked here and not in Tidy, because a
// reload may change them together.
func (p Players) Keys() ([]*seal.PrivateKey, error) {
	switch required := p.Encryption == EncryptionRequired; {
	case p.Protocol == ProtocolPlain && (required || len(p.KeyFiles) > 0):
		return nil, errors.New(`players.key_files, players.encryption: plain players cannot encrypt; that needs players.protocol = "native"`)
	case required && len(p.KeyFiles) == 0:
		return nil, errors.New(`players.encryption: "required" needs a key in players.key_files; make one with throng keygen`)
	}
	var keys []*seal.PrivateKey
	paths := map[seal.KeyID]string{}
	for _, path := range p.KeyFiles {
		key, err := ReadKey(path)
		if err != nil {
			return nil, fmt.Errorf("players.key_files: %w", err)
		}
		id := key.Public().ID()
		if other, twice := paths[id]; twice {
			return nil, fmt.Errorf("players.key_files: %s and %s hold the same key, or two with the same id", other, path)
		}
		keys, paths[id] = append(keys, key), path
	}
	return keys, nil
}

// ReadKey reads a file that throng keygen wrote. Its errors name the file.
func ReadKey(path string) (*seal.PrivateKey, error) {
	text, err := settings.ReadText(path)
	if err != nil {
		return nil, err
	}
	key, err := seal.ParseKeyFile([]byte(text))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return key, nil
}
