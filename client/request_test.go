package client_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"github.com/cronbridge/cronbridge/client"
)

// reply is one scripted answer, or a failure to give one.
type reply struct {
	status     int
	body       string
	retryAfter string
	breaksOff  bool
	err        error
}

// script is a transport that gives its replies in turn, and then repeats the last.
type script struct {
	replies  []reply
	requests []*http.Request
	bodies   []string
	times    []time.Time
}

func (s *script) RoundTrip(r *http.Request) (*http.Response, error) {
	next := s.replies[min(len(s.requests), len(s.replies)-1)]
	var sent []byte
	if r.Body != nil {
		sent, _ = io.ReadAll(r.Body)
	}
	s.requests, s.bodies, s.times = append(s.requests, r), append(s.bodies, string(sent)), append(s.times, time.Now())
	if next.err != nil {
		return nil, next.err
	}
	var body io.Reader = strings.NewReader(next.body)
	if next.breaksOff {
		body = io.MultiReader(body, iotest.ErrReader(io.ErrUnexpectedEOF))
	}
	header := http.Header{"Retry-After": {next.retryAfter}, "Location": {"/elsewhere"}}
	return &http.Response{StatusCode: next.status, Header: header, Body: io.NopCloser(body), Request: r}, nil
}

func scripted(t *testing.T, replies ...reply) (*client.Client, *script) {
	t.Helper()
	s := &script{replies: replies}
	api, err := client.New(" http://127.0.0.1/cron/ ", "s3cret\n", client.WithHTTPClient(&http.Client{Transport: s}))
	if err != nil {
		t.Fatal(err)
	}
	return api, s
}

const backlogFull = `{"status":429,"code":"backlog_full","detail":"The backlog is full."}`

func TestAnInvocationWaitsAsTold(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		api, s := scripted(t, reply{status: 429, retryAfter: "40", body: backlogFull}, reply{status: 202, body: `{"outcome":"accepted"}`})
		result, err := api.Invoke(t.Context(), client.Invocation{ScheduleID: "a"})
		if err != nil || result.Outcome != client.OutcomeAccepted {
			t.Fatalf("got %+v, %v", result, err)
		}
		if waited := s.times[1].Sub(s.times[0]); waited < 40*time.Second || waited > 41*time.Second {
			t.Errorf("waited %v, want 40s", waited)
		}
		if first, second := s.requests[0].Header.Get("Idempotency-Key"), s.requests[1].Header.Get("Idempotency-Key"); first == "" || first != second {
			t.Errorf("the keys were %q and %q", first, second)
		}
	})
}

func TestTheLastRefusalIsReturned(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		api, s := scripted(t, reply{status: 429, retryAfter: "40", body: backlogFull})
		if _, err := api.Due(t.Context(), 0); !client.HasCode(err, client.CodeBacklogFull) || len(s.requests) != 5 {
			t.Errorf("got %v after %d requests", err, len(s.requests))
		}
		hurried, cancel := context.WithTimeout(t.Context(), 10*time.Second)
		defer cancel()
		if _, err := api.Due(hurried, 0); !client.HasCode(err, client.CodeBacklogFull) || hurried.Err() != nil {
			t.Errorf("a wait past the deadline gave %v", err)
		}
	})
}

func TestOnlyWhatIsSafeIsRepeated(t *testing.T) {
	for name, c := range map[string]struct {
		first            reply
		put, conditional int // requests made
	}{
		"connection refused": {reply{err: &net.OpError{Op: "dial", Err: errors.New("refused")}}, 2, 2},
		"rate limited":       {reply{status: 429}, 2, 2},
		"answer lost":        {reply{err: io.EOF}, 2, 1},
		"answer broke off":   {reply{status: 200, body: `{"id"`, breaksOff: true}, 2, 1},
		"bad gateway":        {reply{status: 502}, 2, 1},
		"refused":            {reply{status: 422}, 1, 1},
		"redirected":         {reply{status: 301}, 1, 1},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				api, s := scripted(t, c.first, reply{status: 200, body: "{}"})
				if _, err := api.Put(t.Context(), "a", client.Spec{}); len(s.requests) != c.put || (err == nil) != (c.put == 2) {
					t.Errorf("Put made %d requests, want %d: %v", len(s.requests), c.put, err)
				}
				api, s = scripted(t, c.first, reply{status: 200, body: "{}"})
				if _, err := api.PutIf(t.Context(), "a", 3, client.Spec{}); len(s.requests) != c.conditional || (err == nil) != (c.conditional == 2) {
					t.Errorf("PutIf made %d requests, want %d: %v", len(s.requests), c.conditional, err)
				}
			})
		})
	}
}

func TestAManualRunKeepsItsKeyAndWaitsForItself(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		inFlight := reply{status: 409, body: `{"code":"key_in_flight","detail":"Wait."}`}
		api, s := scripted(t, reply{err: io.EOF}, inFlight, reply{status: 202, body: `{"id":"r"}`})
		for range 2 {
			if run, err := api.RunNow(t.Context(), "a", client.ManualRun{}); err != nil || run.ID != "r" {
				t.Fatalf("got %+v, %v", run, err)
			}
		}
		key := func(i int) string { return s.requests[i].Header.Get("Idempotency-Key") }
		if key(0) == "" || key(0) != key(2) || key(2) == key(3) {
			t.Errorf("the keys were %q, %q and, for the second call, %q", key(0), key(2), key(3))
		}
	})
}

func TestIDsAndPayloadsGoAsWritten(t *testing.T) {
	api, s := scripted(t, reply{status: 200, body: "{}"})
	const payload = `{"n":9007199254740993,"html":"<b>&"}`
	for id, want := range map[string]string{"a/b c?d#e%": "a%2Fb%20c%3Fd%23e%25", "..": "%2E%2E", "{id}": "%7Bid%7D"} {
		if _, err := api.Put(t.Context(), id, client.Spec{Payload: json.RawMessage(payload)}); err != nil {
			t.Fatal(err)
		}
		last := len(s.requests) - 1
		if got := s.requests[last].URL.RequestURI(); got != "/cron/v1/schedules/"+want || !strings.Contains(s.bodies[last], payload) {
			t.Errorf("%q went to %s with %s", id, got, s.bodies[last])
		}
	}
	if err := api.DeleteGroup(t.Context(), ""); err == nil || len(s.requests) != 3 {
		t.Errorf("an empty name gave %v", err)
	}
}

func TestAProxyIsNotTakenForTheServer(t *testing.T) {
	api, _ := scripted(t, reply{status: 404, body: "<h1>Not Found</h1>"}, reply{status: 200, body: "<h1>Welcome</h1>"})
	_, err := api.Get(t.Context(), "a")
	if problem, ok := errors.AsType[*client.Problem](err); !ok || problem.Status != 404 || client.HasCode(err, client.CodeNotFound) {
		t.Errorf("a bare 404 gave %#v", err)
	}
	if _, err := api.Get(t.Context(), "a"); err == nil || !strings.Contains(err.Error(), "check the URL") {
		t.Errorf("a page gave %v", err)
	}
}

func TestPagesAreFetchedAsTheyAreReached(t *testing.T) {
	api, s := scripted(t, reply{status: 200, body: `{"runs":[{"id":"1"},{"id":"2"}],"next_cursor":"c"}`}, reply{status: 401})
	runs := api.Runs(t.Context(), client.RunFilter{State: client.RunFailed})
	var got []string
	for run, err := range runs {
		got = append(got, fmt.Sprintf("%s %t %d", run.ID, err != nil, len(s.requests)))
	}
	if want := "1 false 1, 2 false 1,  true 2"; strings.Join(got, ", ") != want {
		t.Errorf("got %q, want %s", got, want)
	}
	for range runs {
		break
	}
	if second, anew := s.requests[1].URL.RawQuery, s.requests[2].URL.RawQuery; second != "cursor=c&state=failed" || anew != "state=failed" {
		t.Errorf("the second page asked %s, and a new listing %s", second, anew)
	}
}

func TestSecretsStayOutOfErrorsAndLogs(t *testing.T) {
	for _, address := range []string{"", "localhost:8080", "ftp://host", "http://", "https://me:s3cret@host", "https://host?token=s3cret"} {
		if _, err := client.New(address, "t"); err == nil || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%q gave %v", address, err)
		}
	}
	if api, _ := scripted(t); strings.Contains(fmt.Sprintf("%v %+v", api, api), "s3cret") {
		t.Error("printing a client shows its token")
	}
}
