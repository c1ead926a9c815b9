package gcp

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"cloud.google.com/go/scheduler/apiv1/schedulerpb"
	"google.golang.org/api/option"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/cronbridge/cronbridge/providers"
	"github.com/cronbridge/cronbridge/translate"
)

func newProvider(t *testing.T) *Provider {
	t.Helper()
	p, err := New(Config{Project: "p", Location: "l", ServiceAccount: "a@p.iam.gserviceaccount.com", URL: "https://cronbridge.invalid"})
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func timer(expression string) providers.Timer {
	return providers.Timer{Name: "cb-1", Timer: translate.Timer{Expression: expression, Timezone: "UTC"}}
}

func TestRetriesEndBeforeTheNextTick(t *testing.T) {
	for gap := time.Minute; gap <= 2*time.Hour; gap += time.Minute {
		config := retriesWithin(gap)
		chain, pause := attemptDeadline, config.GetMinBackoffDuration().AsDuration()
		for range config.GetRetryCount() {
			chain += min(pause, config.GetMaxBackoffDuration().AsDuration()) + attemptDeadline
			pause *= 2
		}
		if count := config.GetRetryCount(); chain >= gap || count < 2 || count > 5 || config.GetMinBackoffDuration().GetSeconds() < 1 {
			t.Errorf("a gap of %v gives %v, which can last %v", gap, config, chain)
		}
	}
}

func TestDrift(t *testing.T) {
	p := newProvider(t)
	for want, change := range map[string]func(*schedulerpb.Job){
		"":                     func(j *schedulerpb.Job) { j.TimeZone, j.Description = "Etc/UTC", "a note" },
		"disabled":             func(j *schedulerpb.Job) { j.State = schedulerpb.Job_UPDATE_FAILED },
		"target changed":       func(j *schedulerpb.Job) { j.GetHttpTarget().Uri += "2" },
		"body changed":         func(j *schedulerpb.Job) { j.GetHttpTarget().Body = nil },
		"token changed":        func(j *schedulerpb.Job) { j.GetHttpTarget().GetOidcToken().Audience = "" },
		"deadline changed":     func(j *schedulerpb.Job) { j.AttemptDeadline.Seconds = 180 },
		"retry policy changed": func(j *schedulerpb.Job) { j.RetryConfig = nil },
	} {
		job := p.job(timer("0 9 * * *"))
		job.State = schedulerpb.Job_ENABLED
		change(job)
		if got := drift(p.job(timer("0 9 * * *")), job); got != want {
			t.Errorf("drift = %q, want %q", got, want)
		}
	}
}

func TestOnlyPassingFailuresAreRetried(t *testing.T) {
	for code, want := range map[codes.Code]int{codes.Aborted: 4, codes.Unavailable: 1, codes.AlreadyExists: 0} {
		var retryer briefRetryer
		for n := range want + 1 {
			if _, again := retryer.Retry(status.Error(code, "")); again != (n < want) {
				t.Errorf("%v is retried after failure %d: %t", code, n+1, again)
			}
		}
	}
}

func TestMissingCredentialsFailTheCallNotTheStart(t *testing.T) {
	t.Setenv("GOOGLE_APPLICATION_CREDENTIALS", filepath.Join(t.TempDir(), "missing.json"))
	nothing := httptest.NewServer(http.NotFoundHandler()) // in place of Google and its metadata server
	defer nothing.Close()
	t.Setenv("GCE_METADATA_HOST", nothing.Listener.Addr().String())
	p := newProvider(t)
	p.options = append(p.options, option.WithEndpoint(nothing.Listener.Addr().String()))
	_, err := p.Read(t.Context(), timer("0 9 * * *"))
	if err == nil || errors.Is(err, providers.ErrNotFound) || !strings.HasSuffix(err.Error(), credentialsCure) {
		t.Errorf("Read gives %v, want the cure for credentials", err)
	}
}

func TestSmallestGap(t *testing.T) {
	for expression, want := range map[string]time.Duration{
		"* * * * *":       time.Minute,
		"*/15 9-17 * * *": 15 * time.Minute,
		"0 9 * * *":       time.Hour,
		"5,50 1,3 * * *":  15 * time.Minute, // from 01:50 to 03:05, on the night that has no 02:00
		"nonsense":        time.Minute,
	} {
		if got := smallestGap(timer(expression)); got != want {
			t.Errorf("smallestGap(%q) = %v, want %v", expression, got, want)
		}
	}
}
