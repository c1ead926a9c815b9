package client_test

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/cronbridge/cronbridge/client"
	"github.com/cronbridge/cronbridge/webhook"
)

func senderWith(secret string, now func() time.Time) *webhook.Sender {
	secrets, err := webhook.ParseSecrets([]string{secret})
	if err != nil {
		panic(err)
	}
	return webhook.NewSender(http.DefaultClient, secrets, now)
}

func TestReceiver(t *testing.T) {
	old, current := webhook.NewSecret(), webhook.NewSecret()
	anHourAgo := func() time.Time { return time.Now().Add(-time.Hour) }
	const firing = `{"run_id":"r","scheduled_time":"2027-01-04T09:00:00+01:00","added_later":1}`
	for name, c := range map[string]struct {
		sender  *webhook.Sender
		body    string
		answer  error
		taken   bool
		status  int
		message string
	}{
		"taken":          {senderWith(current, time.Now), firing, nil, true, 204, ""},
		"older secret":   {senderWith(old, time.Now), firing, nil, true, 204, ""},
		"rejected":       {senderWith(current, time.Now), firing, client.Reject("no such workflow"), true, 422, "no such workflow"},
		"postponed":      {senderWith(current, time.Now), firing, client.Postpone(time.Minute), true, 429, ""},
		"failed":         {senderWith(current, time.Now), firing, errors.New("password=hunter2"), true, 500, "the receiver failed"},
		"another secret": {senderWith(webhook.NewSecret(), time.Now), firing, nil, false, 401, "same secret"},
		"stale":          {senderWith(current, anHourAgo), firing, nil, false, 401, "right time"},
		"not a firing":   {senderWith(current, time.Now), `{"event_id":"e"}`, nil, false, 400, "not a firing"},
		"too large":      {senderWith(current, time.Now), firing + strings.Repeat(" ", 1<<20), nil, false, 413, "limit"},
	} {
		t.Run(name, func(t *testing.T) {
			taken := make(chan client.Firing, 1)
			receiver, err := client.Receiver(func(_ context.Context, f client.Firing) error { taken <- f; return c.answer }, current, old)
			if err != nil {
				t.Fatal(err)
			}
			hub := httptest.NewServer(receiver)
			defer hub.Close()
			reply := c.sender.Post(t.Context(), webhook.Target{URL: hub.URL}, "r", []byte(c.body))
			if reply.Status != c.status || !strings.Contains(reply.Message, c.message) || strings.Contains(reply.Message, "hunter2") || (len(taken) == 1) != c.taken {
				t.Errorf("got %+v, with %d taken", reply, len(taken))
			}
			if c.status == 429 && (reply.Wait < time.Minute || reply.Wait > 2*time.Minute) {
				t.Errorf("postponed by %v, want a minute", reply.Wait)
			}
		})
	}
}

func TestReceiverNeedsASecret(t *testing.T) {
	if _, err := client.Receiver(nil, ""); err == nil {
		t.Error("an unset secret was accepted")
	}
}
