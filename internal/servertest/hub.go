package servertest

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/cronbridge/cronbridge/client"
	"github.com/cronbridge/cronbridge/internal/testenv"
	"github.com/cronbridge/cronbridge/webhook"
)

// Hub receives webhooks on loopback. It fails the test if one does not verify
// with the Standard Webhooks library, and answers 204 until told otherwise.
type Hub struct {
	URL string
	t   testing.TB

	mu       sync.Mutex
	received []Webhook
	answer   func(http.ResponseWriter, *http.Request, Webhook)
}

// Webhook is one request that a hub received.
type Webhook struct {
	webhook.Firing
	Header   http.Header
	Body     []byte
	Received time.Time // by the real clock
}

// NewHub starts a hub that lasts as long as the test.
func NewHub(t testing.TB) *Hub {
	t.Helper()
	verifier, err := standardwebhooks.NewWebhook(WebhookSecret)
	if err != nil {
		t.Fatal(err)
	}
	h := &Hub{t: t}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return // its sender was killed
		}
		hook := Webhook{Header: r.Header, Body: body, Received: time.Now()}
		if err := verifier.VerifyIgnoringTimestamp(body, r.Header); err != nil { // the sender's clock may be a controlled one
			t.Errorf("a webhook does not verify: %v", err)
		}
		if err := json.Unmarshal(body, &hook.Firing); err != nil {
			t.Errorf("a webhook is not a firing: %v", err)
		}
		h.mu.Lock()
		h.received = append(h.received, hook)
		answer := h.answer
		h.mu.Unlock()
		if answer == nil {
			w.WriteHeader(http.StatusNoContent)
		} else {
			answer(w, r, hook)
		}
	}))
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	h.URL = server.URL
	return h
}

// Target is a target that points at the hub.
func (h *Hub) Target() client.Target {
	return client.Target{URL: h.URL + "/hook"}
}

// Answer sets how the hub answers from now on. answer is called concurrently.
func (h *Hub) Answer(answer func(http.ResponseWriter, *http.Request, Webhook)) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.answer = answer
}

// AnswerStatus makes the hub answer with a status, and a Retry-After unless that is "".
func (h *Hub) AnswerStatus(status int, retryAfter string) {
	h.Answer(func(w http.ResponseWriter, _ *http.Request, _ Webhook) {
		if retryAfter != "" {
			w.Header().Set("Retry-After", retryAfter)
		}
		w.WriteHeader(status)
	})
}

// Received returns every request so far, in order of arrival.
func (h *Hub) Received() []Webhook {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.received)
}

// Wait returns every request so far, once there are at least count.
func (h *Hub) Wait(count int) []Webhook {
	h.t.Helper()
	testenv.Eventually(h.t, Patience, fmt.Sprintf("the hub has %d webhooks", count), func() bool {
		h.mu.Lock()
		defer h.mu.Unlock()
		return len(h.received) >= count
	})
	return h.Received()
}
