package token

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/golang-jwt/jwt/v5"
)

const (
	// MaxSize is the length of the longest token.
	MaxSize = 4096

	// clockSkew is how far the signer's clock may run ahead. Expiry gets no such grace.
	clockSkew = 30 * time.Second
)

// The reasons for which Verify refuses a token. No error quotes the token.
var (
	ErrMissing   = errors.New("no token")
	ErrInvalid   = errors.New("invalid token")
	ErrExpired   = errors.New("expired token")
	ErrReplayed  = errors.New("token already used")
	ErrWrongZone = errors.New("token for another zone")
	ErrAlgorithm = errors.New("token's algorithm is not its key's")

	// ErrFull is also an ErrInvalid: a token that cannot be remembered is not let in.
	ErrFull = fmt.Errorf("%w: too many unexpired tokens have been used", ErrInvalid)
)

// A Verifier admits each good token once. It is safe for concurrent use.
type Verifier struct {
	zone    string
	maxLife time.Duration
	parser  *jwt.Parser
	keys    atomic.Pointer[Keys]
	used    usedSet
}

// NewVerifier admits tokens for zone that live no longer than maxLife.
func NewVerifier(keys *Keys, zone string, maxLife time.Duration) *Verifier {
	v := &Verifier{
		zone:    zone,
		maxLife: maxLife,
		parser:  jwt.NewParser(jwt.WithoutClaimsValidation(), jwt.WithStrictDecoding()),
		used:    usedSet{limit: maxUsed, ids: map[digest]struct{}{}},
	}
	v.keys.Store(keys)
	return v
}

// SetKeys replaces the keys. Tokens that have been used stay used.
func (v *Verifier) SetKeys(keys *Keys) { v.keys.Store(keys) }

// Verify spends a token and returns its claims, as the JSON that was signed.
func (v *Verifier) Verify(token string, now time.Time) (claimsJSON []byte, err error) {
	if token == "" {
		return nil, ErrMissing
	}
	if len(token) > MaxSize {
		return nil, fmt.Errorf("%w: longer than %d bytes", ErrInvalid, MaxSize)
	}
	// A map keeps "exp" and "EXP" apart, as the cell's parser will. A struct would not.
	claims := jwt.MapClaims{}
	if _, err := v.parser.ParseWithClaims(token, claims, v.keysFor); err != nil {
		return nil, explain(err)
	}
	expiry, err := v.checkTimes(claims, now)
	if err != nil {
		return nil, err
	}
	if zones, _ := claims.GetAudience(); !slices.Contains(zones, v.zone) {
		return nil, fmt.Errorf("%w: aud must be %q", ErrWrongZone, v.zone)
	}
	id, _ := claims["jti"].(string)
	if id == "" {
		return nil, fmt.Errorf("%w: jti must be a unique string", ErrInvalid)
	}
	if err := v.used.spend(id, expiry, now); err != nil {
		return nil, err
	}
	return v.parser.DecodeSegment(strings.Split(token, ".")[1])
}

var (
	errUnknownKey = fmt.Errorf("%w: kid names no key", ErrInvalid)
	errCritical   = fmt.Errorf("%w: crit is not supported", ErrInvalid)
)

// keysFor picks the keys that a token may be checked with. The key decides the algorithm.
func (v *Verifier) keysFor(token *jwt.Token) (any, error) {
	if token.Method == jwt.SigningMethodNone {
		return nil, ErrAlgorithm
	}
	if _, ok := token.Header["crit"]; ok {
		return nil, errCritical
	}
	id, _ := token.Header["kid"].(string)
	var set jwt.VerificationKeySet
	refusal := errUnknownKey
	for _, key := range v.keys.Load().all() {
		if id != "" && key.id != "" && id != key.id {
			continue
		}
		refusal = ErrAlgorithm
		if key.method.Alg() == token.Method.Alg() {
			set.Keys = append(set.Keys, key.public)
		}
	}
	if len(set.Keys) == 0 {
		return nil, refusal
	}
	return set, nil
}

// explain replaces the library's errors, which may quote a stranger's text.
func explain(err error) error {
	switch {
	case errors.Is(err, errUnknownKey):
		return errUnknownKey
	case errors.Is(err, errCritical):
		return errCritical
	case errors.Is(err, jwt.ErrTokenUnverifiable): // from keysFor, or an algorithm that nobody knows
		return ErrAlgorithm
	case errors.Is(err, jwt.ErrTokenSignatureInvalid):
		return fmt.Errorf("%w: wrong signature", ErrInvalid)
	default:
		return fmt.Errorf("%w: not a JWT", ErrInvalid)
	}
}

func (v *Verifier) checkTimes(claims jwt.MapClaims, now time.Time) (expiry time.Time, err error) {
	expiry, expOK := date(claims, "exp", time.Time{})
	issued, iatOK := date(claims, "iat", now.Add(clockSkew))
	start, nbfOK := date(claims, "nbf", now)
	latest := now.Add(clockSkew)
	switch {
	case !expOK || !iatOK || !nbfOK || expiry.IsZero():
		return expiry, fmt.Errorf("%w: exp is required, and exp, iat and nbf are in seconds since 1970", ErrInvalid)
	case !now.Before(expiry):
		return expiry, ErrExpired
	case start.After(latest) || issued.After(latest):
		return expiry, fmt.Errorf("%w: iat or nbf is in the future; check the clocks", ErrInvalid)
	case expiry.Sub(issued) > v.maxLife:
		return expiry, fmt.Errorf("%w: it lives longer than %v", ErrInvalid, v.maxLife)
	}
	return expiry, nil
}

// date reads a claim that is a time, in whole seconds.
func date(claims jwt.MapClaims, name string, absent time.Time) (_ time.Time, ok bool) {
	const year10000 = 253402300800 // also catches milliseconds
	value, present := claims[name]
	if !present {
		return absent, true
	}
	seconds, ok := value.(float64)
	if !ok || seconds < 0 || seconds >= year10000 {
		return absent, false
	}
	return time.Unix(int64(seconds), 0), true
}
