package token

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

const (
	secret     = "0123456789abcdefghijklmnopqrstuvwxyz"
	hs256      = `{"alg":"HS256"}`
	goodClaims = `{"aud":"arena", "jti":"a", "exp":1060, "account":9007199254740993}`
)

var now = time.Unix(1000, 0)

// byHand signs as a backend with no JWT library would.
func byHand(header, claims, secret string) string {
	encode := base64.RawURLEncoding.EncodeToString
	signed := encode([]byte(header)) + "." + encode([]byte(claims))
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte(signed))
	return signed + "." + encode(mac.Sum(nil))
}

func withClaims(claims string) string { return byHand(hs256, claims, secret) }
func newVerifier() *Verifier          { return NewVerifier(must(ParseSecret(secret)), "arena", 5*time.Minute) }

func expect(t *testing.T, v *Verifier, token string, at time.Time, want error) {
	t.Helper()
	if claims, err := v.Verify(token, at); !errors.Is(err, want) || (claims == nil) != (want != nil) {
		t.Errorf("got %q, %v; want %v", claims, err, want)
	}
}

func TestClaimsComeBackAsSigned(t *testing.T) {
	if claims, err := newVerifier().Verify(withClaims(goodClaims), now); string(claims) != goodClaims {
		t.Errorf("%s, %v", claims, err)
	}
}

func TestEachRefusalHasItsReason(t *testing.T) {
	unsigned := byHand(`{"alg":"none"}`, goodClaims, "")
	for name, c := range map[string]struct {
		token string
		want  error
	}{
		"several zones": {withClaims(`{"aud":["hub","arena"],"jti":"a","exp":1001.5}`), nil},
		"fast clock":    {withClaims(`{"aud":"arena","jti":"a","iat":1030,"nbf":1030,"exp":1330}`), nil},
		"missing":       {"", ErrMissing},
		"garbage":       {"a.b.c", ErrInvalid},
		"null claims":   {withClaims(`null`), ErrInvalid},
		"too long":      {withClaims(goodClaims + strings.Repeat(" ", MaxSize)), ErrInvalid},
		"forged":        {byHand(hs256, goodClaims, secret+"!"), ErrInvalid},
		"crit":          {byHand(`{"alg":"HS256","crit":["x"]}`, goodClaims, secret), ErrInvalid},
		"alg none":      {unsigned[:strings.LastIndex(unsigned, ".")+1], ErrAlgorithm},
		"alg None":      {byHand(`{"alg":"None"}`, goodClaims, secret), ErrAlgorithm},
		"alg HS512":     {byHand(`{"alg":"HS512"}`, goodClaims, secret), ErrAlgorithm},
		"no alg":        {byHand(`{}`, goodClaims, secret), ErrAlgorithm},
		"expired":       {withClaims(`{"aud":"arena","jti":"a","exp":1000}`), ErrExpired},
		"no exp":        {withClaims(`{"aud":"arena","jti":"a","EXP":1060}`), ErrInvalid},
		"huge exp":      {withClaims(`{"aud":"arena","jti":"a","exp":1e300}`), ErrInvalid},
		"far exp":       {withClaims(`{"aud":"arena","jti":"a","exp":1331}`), ErrInvalid},
		"long life":     {withClaims(`{"aud":"arena","jti":"a","iat":700,"exp":1001}`), ErrInvalid},
		"future iat":    {withClaims(`{"aud":"arena","jti":"a","iat":9000,"exp":9060}`), ErrInvalid},
		"future nbf":    {withClaims(`{"aud":"arena","jti":"a","nbf":1031,"exp":1060}`), ErrInvalid},
		"no jti":        {withClaims(`{"aud":"arena","exp":1060}`), ErrInvalid},
		"no zone":       {withClaims(`{"jti":"a","exp":1060}`), ErrWrongZone},
		"wrong zone":    {withClaims(`{"aud":"hub","jti":"a","exp":1060}`), ErrWrongZone},
	} {
		t.Run(name, func(t *testing.T) { expect(t, newVerifier(), c.token, now, c.want) })
	}
}

func TestPublicKeyIsNoSecret(t *testing.T) {
	public := publicPEM(edKey())
	v := NewVerifier(must(ParseSecret(public)), "arena", time.Minute)
	expect(t, v, byHand(hs256, goodClaims, strings.TrimSpace(public)), now, ErrAlgorithm)
}

func TestTokenWorksOnceAmongManyGoroutines(t *testing.T) {
	v := newVerifier()
	expect(t, v, byHand(hs256, goodClaims, "a forgery spends nothing"), now, ErrInvalid)
	var replays atomic.Int32
	var group sync.WaitGroup
	for range 16 {
		group.Go(func() {
			if _, err := v.Verify(withClaims(goodClaims), now); errors.Is(err, ErrReplayed) {
				replays.Add(1)
			}
		})
	}
	if group.Wait(); replays.Load() != 15 {
		t.Errorf("%d replays in 16", replays.Load())
	}
}

func TestRotationKeepsTheMemoryOfUse(t *testing.T) {
	may, june := must(load(t, "may.key", secret)), must(load(t, "june.key", secret+"2"))
	mint := func(keys *Keys) string { return must(Mint(keys, "arena", "", time.Minute, nil, now)) }
	v, used := NewVerifier(may, "arena", time.Minute), mint(may)
	expect(t, v, used, now, nil)
	expect(t, v, mint(june), now, errUnknownKey)
	v.SetKeys(must(Merge(may, nil, june)))
	expect(t, v, used, now, ErrReplayed)
	expect(t, v, mint(june), now, nil)
	expect(t, v, byHand(hs256, goodClaims, secret+"2"), now, nil)
	v.SetKeys(june)
	expect(t, v, mint(may), now, ErrInvalid)
	v.SetKeys(nil)
	expect(t, v, mint(june), now, ErrInvalid)
}

func TestMemoryOfUseFailsClosed(t *testing.T) {
	v := newVerifier()
	v.used.limit = 1
	first, second := withClaims(goodClaims), withClaims(`{"aud":"arena","jti":"b","exp":1200}`)
	expect(t, v, first, now, nil)
	expect(t, v, second, now, ErrFull)
	expect(t, v, first, now.Add(time.Minute-1), ErrReplayed)
	expect(t, v, second, now.Add(time.Minute), nil)
	expect(t, v, first, now, ErrExpired) // with the clock set back
}

// FuzzToken gives its text to every parser here: as a key, as a token, and as signed claims.
func FuzzToken(f *testing.F) {
	f.Add(hs256, goodClaims)
	f.Add(hs256, withClaims(goodClaims))
	f.Add(`{"alg":"none","kid":7}`, publicPEM(edKey()))
	f.Add(`{"alg":"EdDSA"}`, privatePEM(edKey()))
	f.Fuzz(func(t *testing.T, header, text string) {
		if keys, err := ParseSecret(text); (err == nil) != (keys.Len() == 1) {
			t.Fatalf("%d keys and error %v", keys.Len(), err)
		}
		v := newVerifier()
		if _, err := v.Verify(byHand(header, text, "another secret"), now); err == nil {
			t.Fatal("a forgery got in")
		}
		for _, token := range []string{text, byHand(header, text, secret)} {
			if claims, err := v.Verify(token, now); err == nil {
				expect(t, v, token, now, ErrReplayed)
				if !json.Valid(claims) {
					t.Fatalf("claims %q", claims)
				}
			}
		}
	})
}
