package webhook_test

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/cronbridge/cronbridge/webhook"
)

func library(t *testing.T, secret string) *standardwebhooks.Webhook {
	t.Helper()
	verifier, err := standardwebhooks.NewWebhook(secret)
	if err != nil {
		t.Fatal(err)
	}
	return verifier
}

// signed returns a message as it arrives, signed at the given time.
func signed(t *testing.T, at time.Time, secrets ...string) delivery {
	t.Helper()
	hub := newHub(t, answering(http.StatusOK, ""))
	sender := webhook.NewSender(loopbackClient(t), parseSecrets(t, secrets...), func() time.Time { return at })
	sender.Post(t.Context(), hub.target(), "note-1", []byte(`{"a":1}`))
	return hub.only(t)
}

func TestGoldenSignature(t *testing.T) {
	t.Parallel()
	const want = "v1,55njTqJ4Fi2UU/2aedD8muEDJ3QgRpn34nFEMg1Xejw=" // from Python's hmac
	if got := signed(t, time.Unix(1799049600, 0), secret).header.Get("Webhook-Signature"); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestRotation(t *testing.T) {
	t.Parallel()
	third := webhook.NewSecret()
	during := signed(t, time.Now(), otherSecret, secret, third)
	for i, known := range []string{secret, otherSecret, third} {
		if err := library(t, known).Verify(during.body, during.header); err != nil {
			t.Errorf("a hub that knows only secret %d: %v", i+1, err)
		}
	}
	if library(t, webhook.NewSecret()).Verify(during.body, during.header) == nil {
		t.Error("a stranger's secret verified")
	}

	before := signed(t, time.Now(), secret)
	if err := parseSecrets(t, otherSecret, secret).Verify(before.header, before.body); err != nil {
		t.Errorf("a receiver that already has the next secret: %v", err)
	}
	if parseSecrets(t, otherSecret).Verify(before.header, before.body) == nil {
		t.Error("a retired secret verified")
	}
}

func TestVerifyRefusesAnyChange(t *testing.T) {
	t.Parallel()
	secrets := parseSecrets(t, secret)
	for name, change := range map[string]func(*delivery){
		"body":         func(d *delivery) { d.body = append(d.body, ' ') },
		"id":           func(d *delivery) { d.header.Set("Webhook-Id", "note-2") },
		"timestamp":    func(d *delivery) { d.header.Set("Webhook-Timestamp", fmt.Sprint(time.Now().Unix()+10)) },
		"no signature": func(d *delivery) { d.header.Del("Webhook-Signature") },
		"too old":      func(d *delivery) { *d = signed(t, time.Now().Add(-10*time.Minute), secret) },
		"too new":      func(d *delivery) { *d = signed(t, time.Now().Add(10*time.Minute), secret) },
	} {
		d := signed(t, time.Now(), secret)
		if err := secrets.Verify(d.header, d.body); err != nil {
			t.Fatal(err)
		}
		if change(&d); secrets.Verify(d.header, d.body) == nil {
			t.Errorf("%s: it still verifies", name)
		}
	}
}

func TestSecretsAsPeopleSaveThem(t *testing.T) {
	t.Parallel()
	d := signed(t, time.Now(), "", " "+secret+"\r\n", "\t")
	if err := library(t, secret).Verify(d.body, d.header); err != nil {
		t.Error(err)
	}
}

func TestBadSecretsAreNamedButNotQuoted(t *testing.T) {
	t.Parallel()
	for _, bad := range []string{"hunter2hunter2AA", "whsec_hunter2!", "whsec_", `"` + secret + `"`} {
		_, err := webhook.ParseSecrets([]string{secret, bad})
		if err == nil || !strings.Contains(err.Error(), "secret 2 is malformed") ||
			strings.Contains(err.Error(), "hunter2") || strings.Contains(err.Error(), secret[6:20]) {
			t.Errorf("%q gave %v", bad, err)
		}
	}
	if _, err := webhook.ParseSecrets([]string{" "}); err == nil {
		t.Error("an empty list was accepted")
	}
}

func TestNewSecret(t *testing.T) {
	t.Parallel()
	made := webhook.NewSecret()
	raw, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(made, "whsec_"))
	if err != nil || len(raw) != 32 || made == webhook.NewSecret() {
		t.Errorf("%q is not 32 new bytes (%v)", made, err)
	}
}

func TestSecretsStayOutOfLogs(t *testing.T) {
	t.Parallel()
	secrets := parseSecrets(t, secret)
	var log bytes.Buffer
	fmt.Fprintf(&log, "%v %+v %s %+v", secrets, secrets, secrets, newSender(t))
	slog.New(slog.NewTextHandler(&log, nil)).Info("start", "secrets", secrets)
	slog.New(slog.NewJSONHandler(&log, nil)).Info("start", "secrets", secrets)
	if strings.Contains(log.String(), secret[6:20]) {
		t.Errorf("the log has the secret: %s", &log)
	}
}
