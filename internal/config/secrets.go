package config

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/throng-relay/throng/internal/settings"
	"github.com/throng-relay/throng/internal/token"
)

// Environment variables that hold secrets. Each wins over its file.
const (
	EnvCellSecret   = "THRONG_CELL_SECRET"
	EnvAdminToken   = "THRONG_ADMIN_TOKEN"
	EnvPortalSecret = "THRONG_PORTAL_SECRET"
	EnvTokenSecret  = "THRONG_TOKEN_SECRET"
)

// Limits of a secret's length, in bytes.
const (
	minSecret = 16
	maxSecret = 4096
)

const hidden = "[hidden]"

// A Secret cannot be printed by mistake. The zero Secret is one that is not set.
type Secret struct {
	text *string // a pointer, because fmt ignores the methods of a value in an unexported field
}

// NewSecret wraps text, which is not checked.
func NewSecret(text string) Secret {
	if text == "" {
		return Secret{}
	}
	return Secret{text: &text}
}

// Bytes returns a copy of the secret, or nil if it is not set.
func (s Secret) Bytes() []byte {
	if s.text == nil {
		return nil
	}
	return []byte(*s.text)
}

// IsSet reports whether there is a secret.
func (s Secret) IsSet() bool { return s.text != nil }

func (Secret) String() string               { return hidden }
func (Secret) Format(f fmt.State, _ rune)   { _, _ = io.WriteString(f, hidden) }
func (Secret) MarshalText() ([]byte, error) { return []byte(hidden), nil }

// Secrets are what a relay's peers must prove.
type Secrets struct {
	Cell   Secret
	Admin  Secret
	Portal Secret
	Token  Secret // a key for join tokens, besides token.key_files
}

// Secrets reads the secrets from env and from the files that c names.
// It refuses a listener that would stand open to strangers for want of one.
func (c Config) Secrets(env []string) (Secrets, error) {
	var s Secrets
	var errs [4]error
	s.Cell, errs[0] = ReadSecret(env, EnvCellSecret, "cell.secret_file", c.Cell.SecretFile)
	s.Admin, errs[1] = ReadSecret(env, EnvAdminToken, "admin.token_file", c.Admin.TokenFile)
	s.Portal, errs[2] = ReadSecret(env, EnvPortalSecret, "portal.secret_file", c.Portal.SecretFile)
	s.Token, errs[3] = ReadSecret(env, EnvTokenSecret, "", "")
	if err := errors.Join(errs[:]...); err != nil {
		return Secrets{}, err
	}
	if err := c.checkGuarded(s); err != nil {
		return Secrets{}, err
	}
	return s, nil
}

func (c Config) checkGuarded(s Secrets) error {
	var errs []error
	for _, link := range c.Cell.Listen {
		if !IsLoopback(link) && !s.Cell.IsSet() {
			errs = append(errs, settings.Errorf("cell.listen", "%s is beyond loopback, so it needs cell.secret_file or %s", link, EnvCellSecret))
			break
		}
	}
	if c.Admin.Listen != "" && !IsLoopback(c.Admin.Listen) && !s.Admin.IsSet() {
		errs = append(errs, settings.Errorf("admin.listen", "%s is beyond loopback, so it needs admin.token_file or %s", c.Admin.Listen, EnvAdminToken))
	}
	if c.Portal.Listen != "" && !s.Portal.IsSet() {
		errs = append(errs, settings.Errorf("portal.listen", "needs portal.secret_file or %s", EnvPortalSecret))
	}
	if s.Token.IsSet() && c.Players.Protocol == ProtocolPlain {
		errs = append(errs, fmt.Errorf("%s: %w", EnvTokenSecret, errPlainTokens))
	}
	return errors.Join(errs...)
}

// Keys reads the keys of join tokens: those of token.key_files, and then secret if it is set.
func (t Token) Keys(secret Secret) (*token.Keys, error) {
	keys, err := token.LoadKeys(t.KeyFiles)
	if err != nil {
		return nil, fmt.Errorf("token.key_files: %w", err)
	}
	if !secret.IsSet() {
		return keys, nil
	}
	fromEnv, err := token.ParseSecret(string(secret.Bytes()))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", EnvTokenSecret, err)
	}
	return token.Merge(keys, fromEnv)
}

// ReadSecret reads one secret from a variable in env or else from the file at path, which errors call key.
// White space round it is dropped. With neither, it returns the zero Secret.
func ReadSecret(env []string, variable, key, path string) (Secret, error) {
	text, source := lookupEnv(env, variable), variable
	if text == "" {
		if path == "" {
			return Secret{}, nil
		}
		var err error
		if text, err = settings.ReadText(path); err != nil {
			return Secret{}, fmt.Errorf("%s: %w", key, err)
		}
		source = key + ": " + path
	}
	text = strings.TrimSpace(text)
	if len(text) < minSecret || len(text) > maxSecret {
		return Secret{}, fmt.Errorf("%s: the secret has %d bytes; allowed: %d to %d. `openssl rand -hex 32` makes a good one",
			source, len(text), minSecret, maxSecret)
	}
	return NewSecret(text), nil
}

// lookupEnv returns the last value of a variable, as os/exec would pass it on.
func lookupEnv(env []string, name string) (value string) {
	for _, entry := range env {
		if key, v, _ := strings.Cut(entry, "="); strings.EqualFold(key, name) {
			value = v
		}
	}
	return value
}
