package fakes

import (
	"crypto/rand"
	"crypto/rsa"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"
)

// Issuer signs ID tokens as Google does, and serves its key on loopback.
type Issuer struct {
	// Keys is the key server. Closing it makes the keys unreachable.
	Keys *httptest.Server

	t      testing.TB
	signer jose.Signer
}

// Claims is an ID token's content.
type Claims struct {
	Issuer   string `json:"iss"`
	Audience string `json:"aud"`
	Subject  string `json:"sub"`
	Email    string `json:"email"`
	Verified bool   `json:"email_verified"`
	IssuedAt int64  `json:"iat"`
	Expires  int64  `json:"exp"`
}

// GoogleClaims returns the claims of a token that Google issues now.
func GoogleClaims(email, audience string, now time.Time) Claims {
	return Claims{
		Issuer: "https://accounts.google.com", Audience: audience, Subject: "100000000000000000001",
		Email: email, Verified: true, IssuedAt: now.Unix(), Expires: now.Add(time.Hour).Unix(),
	}
}

// NewIssuer starts an issuer with a key of its own.
func NewIssuer(t testing.TB) *Issuer {
	t.Helper()
	private, err := rsa.GenerateKey(rand.Reader, 1024) // small, as every callback is signed
	if err != nil {
		t.Fatal(err)
	}
	key := jose.JSONWebKey{Key: private, KeyID: "key-1", Algorithm: string(jose.RS256), Use: "sig"}
	signer, err := jose.NewSigner(jose.SigningKey{Algorithm: jose.RS256, Key: key}, nil)
	if err != nil {
		t.Fatal(err)
	}
	keys := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		writeJSON(w, http.StatusOK, jose.JSONWebKeySet{Keys: []jose.JSONWebKey{key.Public()}})
	}))
	t.Cleanup(keys.Close)
	return &Issuer{Keys: keys, t: t, signer: signer}
}

// Sign returns a token.
func (i *Issuer) Sign(claims Claims) string {
	payload, _ := json.Marshal(claims)
	signed, err := i.signer.Sign(payload)
	if err != nil {
		i.t.Errorf("sign a token: %v", err)
		return ""
	}
	token, _ := signed.CompactSerialize()
	return token
}
