package gcp_test

import (
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/cronbridge/cronbridge/internal/fakes"
	"github.com/cronbridge/cronbridge/providers"
	"github.com/cronbridge/cronbridge/providers/gcp"
)

func now() time.Time { return time.Date(2027, 1, 4, 9, 0, 7, 0, time.UTC) }

func goodClaims() fakes.Claims {
	return fakes.GoogleClaims(fakes.GCPServiceAccount, "https://cronbridge.invalid/v1/invocations", now())
}

func verify(t *testing.T, issuer *fakes.Issuer, token, scheduleTime string) (providers.Tick, error) {
	t.Helper()
	provider, err := gcp.New(gcp.Config{
		Project: fakes.GCPProject, Location: fakes.GCPLocation, ServiceAccount: fakes.GCPServiceAccount,
		URL: "https://Cronbridge.invalid:443/", KeysURL: issuer.Keys.URL, Now: now,
	})
	if err != nil {
		t.Fatal(err)
	}
	header := http.Header{}
	header.Set("Authorization", "Bearer "+token)
	header.Set("X-CloudScheduler-JobName", "cb-1")
	if scheduleTime != "" {
		header.Set("X-CloudScheduler-ScheduleTime", scheduleTime)
	}
	// Trusted, since an invoke token must not make up for a wrong OIDC token.
	return provider.Verify(t.Context(), providers.Callback{Header: header, Trusted: true})
}

func TestScheduleTimeInEverySpelling(t *testing.T) {
	issuer := fakes.NewIssuer(t)
	want := providers.Tick{Timer: "cb-1", Time: time.Date(2027, 1, 4, 9, 0, 0, 0, time.UTC)}
	for _, text := range []string{
		"2027-01-04T09:00:00Z", "2027-01-04T01:00:00-08:00", "2027-01-04T01:00:00.510855-08:00",
		"2027-01-04T09:00:05.199743Z", "2027-01-04T14:30:00+05:30",
	} {
		if got, err := verify(t, issuer, issuer.Sign(goodClaims()), text); err != nil || got != want {
			t.Errorf("%s gives %v, %v; want %v", text, got, err, want)
		}
	}
	if _, err := verify(t, issuer, issuer.Sign(goodClaims()), "soon"); err == nil || errors.Is(err, providers.ErrNoTime) {
		t.Errorf("a malformed time gives %v", err)
	}
}

func TestForcedRunIsNoTick(t *testing.T) {
	issuer := fakes.NewIssuer(t)
	for text, want := range map[string]error{
		"":                     providers.ErrNoTime,
		"2027-01-05T09:00:00Z": providers.ErrNoTime,
		"2027-01-04T09:02:00Z": providers.ErrNoTime,
		"2027-01-04T09:01:00Z": nil, // our clock may be behind
	} {
		if _, err := verify(t, issuer, issuer.Sign(goodClaims()), text); !errors.Is(err, want) {
			t.Errorf("%q gives %v, want %v", text, err, want)
		}
	}
}

func TestOnlyOurAccountsTokenIsAccepted(t *testing.T) {
	const scheduled = "2027-01-04T09:00:00Z"
	issuer := fakes.NewIssuer(t)
	with := func(change func(*fakes.Claims)) string {
		claims := goodClaims()
		change(&claims)
		return issuer.Sign(claims)
	}
	for name, token := range map[string]string{
		"another issuer":   with(func(c *fakes.Claims) { c.Issuer = "https://cloud.google.com/iap" }),
		"another audience": with(func(c *fakes.Claims) { c.Audience = "https://other.invalid/v1/invocations" }),
		"another account":  with(func(c *fakes.Claims) { c.Email = "other@" + fakes.GCPProject + ".iam.gserviceaccount.com" }),
		"unverified":       with(func(c *fakes.Claims) { c.Verified = false }),
		"expired":          with(func(c *fakes.Claims) { c.Expires = now().Unix() - 1 }),
		"another key":      fakes.NewIssuer(t).Sign(goodClaims()),
		"unsigned":         "eyJhbGciOiJub25lIn0." + strings.Split(issuer.Sign(goodClaims()), ".")[1] + ".",
		"not a JWT":        "an-invoke-token",
	} {
		if _, err := verify(t, issuer, token, scheduled); !errors.Is(err, providers.ErrUnauthorized) || strings.Contains(err.Error(), token) {
			t.Errorf("%s gives %v, want ErrUnauthorized", name, err)
		}
	}
	if _, err := verify(t, issuer, with(func(c *fakes.Claims) { c.Issuer = "accounts.google.com" }), scheduled); err != nil {
		t.Errorf("the issuer's old spelling gives %v", err)
	}

	issuer.Keys.Close()
	if _, err := verify(t, issuer, issuer.Sign(goodClaims()), scheduled); !errors.Is(err, providers.ErrUnavailable) {
		t.Errorf("with the keys away Verify gives %v, want ErrUnavailable", err)
	}
}
