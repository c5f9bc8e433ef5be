package token

import (
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/golang-jwt/jwt/v5"
)

// Mint signs a token with the first key that can sign. Extra holds the game's own claims.
func Mint(keys *Keys, zone, subject string, ttl time.Duration, extra map[string]any, now time.Time) (string, error) {
	index := slices.IndexFunc(keys.all(), func(k key) bool { return k.signer != nil })
	if index < 0 {
		return "", errors.New("no key can sign a token; give a secret or a private key")
	}
	if ttl < time.Second {
		return "", fmt.Errorf("a token's life must be at least 1s, not %v", ttl)
	}
	claims := jwt.MapClaims{"aud": zone, "jti": rand.Text(), "iat": now.Unix(), "exp": now.Add(ttl).Unix()}
	if subject != "" {
		claims["sub"] = subject
	}
	for name, value := range extra {
		if _, taken := claims[name]; taken {
			return "", fmt.Errorf("the claim %q is set already, and cannot be an extra one", name)
		}
		claims[name] = value
	}
	return sign(keys.all()[index], claims)
}

func sign(k key, claims jwt.MapClaims) (string, error) {
	token := jwt.NewWithClaims(k.method, claims)
	if k.id != "" {
		token.Header["kid"] = k.id
	}
	text, err := token.SignedString(k.signer)
	if err != nil {
		return "", fmt.Errorf("cannot sign the token: %w", err)
	}
	if len(text) > MaxSize {
		return "", fmt.Errorf("the token would be %d bytes, and the limit is %d; give it fewer claims", len(text), MaxSize)
	}
	return text, nil
}
