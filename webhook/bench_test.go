package webhook_test

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/cronbridge/cronbridge/webhook"
)

// BenchmarkSendAgainstBarePost alternates the two over loopback, so that both
// meet the same load. The bare POST has its body ready-made, and signs nothing.
func BenchmarkSendAgainstBarePost(b *testing.B) {
	for _, size := range []struct {
		name  string
		bytes int
	}{{"small", 16}, {"4KiB", 4 << 10}, {"256KiB", 256 << 10}} {
		b.Run(size.name, func(b *testing.B) {
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				io.Copy(io.Discard, r.Body)
				io.WriteString(w, `{"ok":true}`)
			}))
			defer server.Close()
			client := loopbackClient(b)
			sender := webhook.NewSender(client, parseSecrets(b, secret), time.Now)
			firing := digest()
			firing.Payload = json.RawMessage(`{"text":"` + strings.Repeat("x", size.bytes) + `"}`)
			body, err := json.Marshal(firing)
			if err != nil {
				b.Fatal(err)
			}

			var bare, sent time.Duration
			for b.Loop() {
				start := time.Now()
				resp, err := client.Post(server.URL, "application/json", bytes.NewReader(body))
				if err != nil {
					b.Fatal(err)
				}
				io.Copy(io.Discard, resp.Body)
				resp.Body.Close()
				between := time.Now()
				if reply := sender.Send(context.Background(), webhook.Target{URL: server.URL}, firing); reply.Verdict != webhook.Succeeded {
					b.Fatal(reply.Message)
				}
				bare, sent = bare+between.Sub(start), sent+time.Since(between)
			}
			b.ReportMetric(float64(sent.Nanoseconds())/float64(b.N), "ns/op")
			b.ReportMetric(float64(sent)/float64(bare), "x-bare")
		})
	}
}

// BenchmarkSendAlone leaves out the network, to show the sender's own work.
func BenchmarkSendAlone(b *testing.B) {
	sender := webhook.NewSender(&http.Client{Transport: instantHub{}}, parseSecrets(b, secret), time.Now)
	target := webhook.Target{URL: "https://hub.example.com/hooks/cron", Headers: map[string]string{"Authorization": "Bearer token"}}
	firing := digest()
	b.ReportAllocs()
	for b.Loop() {
		if reply := sender.Send(context.Background(), target, firing); reply.Verdict != webhook.Succeeded {
			b.Fatal(reply.Message)
		}
	}
}

type instantHub struct{}

func (instantHub) RoundTrip(*http.Request) (*http.Response, error) {
	const body = `{"ok":true}`
	return &http.Response{StatusCode: http.StatusOK, ContentLength: int64(len(body)), Body: io.NopCloser(strings.NewReader(body))}, nil
}
