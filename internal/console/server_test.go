package console_test

import (
	"context"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/cronbridge/cronbridge/client"
	"github.com/cronbridge/cronbridge/internal/runs"
	"github.com/cronbridge/cronbridge/internal/server"
	"github.com/cronbridge/cronbridge/internal/store"
	"github.com/cronbridge/cronbridge/internal/testenv"
	"github.com/cronbridge/cronbridge/translate"
	"github.com/cronbridge/cronbridge/webhook"
)

const apiToken, invokeToken = "the-console-tests-api-token", "the-console-tests-invoke-token"

func TestMain(m *testing.M) {
	os.Exit(testenv.Main(m))
}

// setup says how a test's server differs from the usual: a new SQLite file, the real time, and no origins.
type setup struct {
	database string
	now      func() time.Time
	origins  []string
}

// site is a real server. It has no built-in clock, so nothing runs unless the test asks.
type site struct {
	*client.Client
	t    testing.TB
	url  string
	stop func()
}

func startServer(t testing.TB, s setup) *site {
	t.Helper()
	if s.database == "" {
		s.database = filepath.Join(t.TempDir(), "cronbridge.db")
	}
	if s.now == nil {
		s.now = time.Now
	}
	ctx, cancel := context.WithCancel(context.Background())
	cfg := server.Config{
		Settings: runs.Settings{
			Namespace: "test", DefaultTimezone: "UTC", DefaultBackend: translate.Builtin, MaxBacklog: 1000, FailureLimit: 100, MaxInFlight: 10,
		},
		Store:          must(store.Open(ctx, store.Options{Database: s.database, Now: s.now, TrustNow: true})),
		Guard:          must(webhook.NewGuard([]string{"127.0.0.0/8"})),
		WebhookSecrets: must(webhook.ParseSecrets([]string{webhook.NewSecret()})),
		APITokens:      []string{apiToken}, InvokeTokens: []string{invokeToken}, InvokeRate: 1000,
		EditorOrigins: s.origins, Now: s.now, Log: slog.New(slog.DiscardHandler),
	}
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		defer cfg.Store.Close()
		if err := server.Run(ctx, cfg, listener); err != nil && ctx.Err() == nil {
			t.Errorf("the server failed: %v", err)
		}
	}()
	stop := func() {
		cancel()
		<-stopped
	}
	t.Cleanup(stop)
	url := "http://" + listener.Addr().String()
	return &site{Client: must(client.New(url, apiToken)), t: t, url: url, stop: stop}
}

// call sends a request with headers given as names and values in turn, and returns the answer and its body.
func (s *site) call(method, path, body string, headers ...string) (*http.Response, string) {
	s.t.Helper()
	request := must(http.NewRequestWithContext(s.t.Context(), method, s.url+path, strings.NewReader(body)))
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		s.t.Fatal(err)
	}
	defer response.Body.Close()
	return response, string(must(io.ReadAll(response.Body)))
}

// api is call with the API token, for a request that must succeed.
func (s *site) api(method, path, body string) string {
	s.t.Helper()
	response, answer := s.call(method, path, body, "Authorization", "Bearer "+apiToken)
	if response.StatusCode >= 300 {
		s.t.Fatalf("%s %s: %s %s", method, path, response.Status, answer)
	}
	return answer
}

// tick calls the gate as a scheduler would, and waits until the run has ended.
func (s *site) tick(id string, at time.Time) {
	s.t.Helper()
	result, err := must(client.New(s.url, invokeToken)).Invoke(s.t.Context(), client.Invocation{ScheduleID: id, ScheduledTime: at})
	if err != nil || result.RunID == "" {
		s.t.Fatalf("tick %s at %v: %+v, %v", id, at, result, err)
	}
	testenv.Eventually(s.t, patience, "the run ends", func() bool { return must(s.Run(s.t.Context(), result.RunID)).State.Finished() })
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
