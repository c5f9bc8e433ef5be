package token

import (
	"encoding/json"

	"github.com/golang-jwt/jwt/v5"
)

// Subject returns the sub of the claims that Verify returned, or "" if they have none.
func Subject(claimsJSON []byte) string {
	var claims jwt.MapClaims
	_ = json.Unmarshal(claimsJSON, &claims) // a player without a token has no claims
	subject, _ := claims.GetSubject()
	return subject
}

// ClaimedSubject returns the sub of a token that has yet to be verified, or "".
func (v *Verifier) ClaimedSubject(token string) string {
	claims := jwt.MapClaims{}
	_, _, _ = v.parser.ParseUnverified(token, claims) // Verify names what is wrong with it
	subject, _ := claims.GetSubject()
	return subject
}
