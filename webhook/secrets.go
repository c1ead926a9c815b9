package webhook

import (
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
)

const secretPrefix = "whsec_"

// Secrets signs with every secret and verifies with any, so that sender and
// receiver can move to a new secret one after the other.
type Secrets struct {
	signers []*standardwebhooks.Webhook
	texts   []string // to hide, should a target echo one
}

// NewSecret returns a random secret of 256 bits, written as whsec_ and base64.
func NewSecret() string {
	key := make([]byte, 32)
	rand.Read(key)
	return secretPrefix + base64.StdEncoding.EncodeToString(key)
}

// ParseSecrets reads one or more secrets, ignoring blank items and the white
// space around the others. Errors never quote a secret.
func ParseSecrets(list []string) (*Secrets, error) {
	var s Secrets
	for i, text := range list {
		text = strings.TrimSpace(text)
		if text == "" {
			continue
		}
		signer, err := standardwebhooks.NewWebhook(text)
		if err != nil || !strings.HasPrefix(text, secretPrefix) {
			return nil, fmt.Errorf("webhook secret %d is malformed: write %s followed by the output of `openssl rand -base64 32`", i+1, secretPrefix)
		}
		s.signers = append(s.signers, signer)
		s.texts = append(s.texts, text)
	}
	if len(s.signers) == 0 {
		return nil, errors.New("no webhook secret is given")
	}
	return &s, nil
}

// Verify checks that a webhook was signed with one of the secrets, within five
// minutes of the machine's clock.
func (s *Secrets) Verify(h http.Header, body []byte) error {
	err := standardwebhooks.ErrNoMatchingSignature
	for _, signer := range s.signers {
		if err = signer.Verify(body, h); err == nil {
			return nil
		}
	}
	return err
}

// String keeps the secrets out of logs.
func (*Secrets) String() string { return "[hidden]" }

func (s *Secrets) sign(h http.Header, id string, now time.Time, body []byte) error {
	signatures := make([]string, len(s.signers))
	for i, signer := range s.signers {
		var err error
		if signatures[i], err = signer.Sign(id, now, body); err != nil {
			return fmt.Errorf("sign the webhook: %w", err)
		}
	}
	h.Set("Webhook-Id", id)
	h.Set("Webhook-Timestamp", strconv.FormatInt(now.Unix(), 10))
	h.Set("Webhook-Signature", strings.Join(signatures, " "))
	return nil
}
