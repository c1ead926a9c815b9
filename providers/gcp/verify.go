package gcp

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"

	"github.com/cronbridge/cronbridge/providers"
	"github.com/cronbridge/cronbridge/providers/internal/wire"
)

const (
	googleIssuer = "https://accounts.google.com"
	googleKeys   = "https://www.googleapis.com/oauth2/v3/certs"

	jobHeader  = "X-CloudScheduler-JobName"
	timeHeader = "X-CloudScheduler-ScheduleTime"
)

// Verify implements [providers.Provider]. The proof is the job's OIDC token; an
// invoke token does not stand in for it.
func (p *Provider) Verify(ctx context.Context, c providers.Callback) (providers.Tick, error) {
	job := c.Header.Get(jobHeader)
	if job == "" {
		return providers.Tick{}, providers.ErrNotOurs
	}
	if err := p.authenticate(ctx, c.Header.Get("Authorization")); err != nil {
		return providers.Tick{}, err
	}
	// A forced run carries no time, or that of the job's next tick, which it
	// must not use up. Within the last minute it looks like clock skew, and is
	// passed on for the caller to hold back until its time.
	if c.Header.Get(timeHeader) == "" {
		return providers.Tick{}, providers.ErrNoTime
	}
	tick, err := wire.Tick(job, c.Header.Get(timeHeader))
	if err == nil && tick.Time.Sub(p.config.Now()) > time.Minute {
		return providers.Tick{}, providers.ErrNoTime
	}
	return tick, err
}

// authenticate checks a token's signature, issuer, audience, expiry and account.
// Anyone can have Google sign a token for any audience, so only the account
// says who is calling.
func (p *Provider) authenticate(ctx context.Context, authorization string) error {
	scheme, raw, _ := strings.Cut(authorization, " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return fmt.Errorf("%w: it has no OIDC token; let any proxy pass the Authorization header on", providers.ErrUnauthorized)
	}
	keys := &watchedKeys{KeySet: p.keys}
	verifier := oidc.NewVerifier(googleIssuer, keys, &oidc.Config{ClientID: p.endpoint, Now: p.config.Now})
	token, err := verifier.Verify(ctx, strings.TrimSpace(raw))
	if keys.unreachable {
		return fmt.Errorf("%w: Google's signing keys could not be fetched; let this server reach them", providers.ErrUnavailable)
	}
	if err != nil {
		return fmt.Errorf("%w: its token is expired, not Google's, or for another audience than --public-url", providers.ErrUnauthorized)
	}
	var claims struct {
		Email    string `json:"email"`
		Verified bool   `json:"email_verified"`
	}
	if token.Claims(&claims) != nil || !claims.Verified || claims.Email != p.config.ServiceAccount {
		return fmt.Errorf("%w: its token is not for --gcp-service-account", providers.ErrUnauthorized)
	}
	return nil
}

// watchedKeys tells keys that cannot be fetched from a bad signature, which the
// verifier's own error does not.
type watchedKeys struct {
	oidc.KeySet
	unreachable bool
}

func (k *watchedKeys) VerifySignature(ctx context.Context, token string) ([]byte, error) {
	payload, err := k.KeySet.VerifySignature(ctx, token)
	k.unreachable = errors.Unwrap(err) != nil // only a failed fetch has a cause
	return payload, err
}
