package webhook_test

import (
	"context"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cronbridge/cronbridge/webhook"
)

func hijack(t *testing.T, w http.ResponseWriter, use func(*net.TCPConn)) {
	conn, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		t.Error(err)
		return
	}
	defer conn.Close()
	use(conn.(*net.TCPConn))
}

// speaking answers with raw bytes, and hangs up.
func speaking(t *testing.T, raw string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		hijack(t, w, func(conn *net.TCPConn) { io.WriteString(conn, raw) })
	}
}

// babbling answers with a start and then the same bytes again and again, until the sender hangs up.
func babbling(t *testing.T, start, again string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		hijack(t, w, func(conn *net.TCPConn) {
			_, err := io.WriteString(conn, start)
			for written := 0; err == nil; written += len(again) {
				if written > 256<<20 {
					t.Error("the sender is still reading after 256 MiB")
					return
				}
				_, err = io.WriteString(conn, again)
			}
		})
	}
}

func TestBrokenReplies(t *testing.T) {
	t.Parallel()
	reset := func(w http.ResponseWriter, _ *http.Request) {
		hijack(t, w, func(conn *net.TCPConn) { _ = conn.SetLinger(0) })
	}
	filler := strings.Repeat("x", 4096)
	for name, c := range map[string]struct {
		answer  http.HandlerFunc
		verdict webhook.Verdict
		status  int
	}{
		"hangs up":              {speaking(t, ""), webhook.Retry, 0},
		"resets":                {reset, webhook.Retry, 0},
		"is not HTTP":           {speaking(t, "220 mail ready\r\n"), webhook.Retry, 0},
		"stops in the headers":  {speaking(t, "HTTP/1.1 200 OK\r\nContent-Le"), webhook.Retry, 0},
		"stops in a 200's body": {speaking(t, "HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\n{"), webhook.Succeeded, 200},
		"stops in a 500's body": {speaking(t, "HTTP/1.1 500 Oops\r\nContent-Length: 99\r\n\r\n{"), webhook.Retry, 500},
		"hints first":           {speaking(t, "HTTP/1.1 103 Early Hints\r\n\r\nHTTP/1.1 204 No Content\r\n\r\n"), webhook.Succeeded, 204},
		"switches protocols":    {babbling(t, "HTTP/1.1 101 Switching\r\nConnection: upgrade\r\nUpgrade: websocket\r\n\r\n", filler), webhook.Failed, 101},
		"endless hints":         {babbling(t, "", "HTTP/1.1 103 Early Hints\r\nLink: "+filler+"\r\n\r\n"), webhook.Retry, 0},
		"endless headers":       {babbling(t, "HTTP/1.1 200 OK\r\n", "X-More: "+filler+"\r\n"), webhook.Retry, 0},
		"an endless 200":        {babbling(t, "HTTP/1.1 200 OK\r\n\r\n", filler), webhook.Succeeded, 200},
		"an endless 500":        {babbling(t, "HTTP/1.1 500 Oops\r\n\r\n", filler), webhook.Retry, 500},
	} {
		t.Run(name, func(t *testing.T) {
			hub := newHub(t, c.answer)
			reply := newSender(t).Send(t.Context(), hub.target(), digest())
			hub.only(t)
			if reply.Verdict != c.verdict || reply.Status != c.status || reply.Unsent || len(reply.Message) > 300 {
				t.Errorf("got %+v, want %v with status %d", reply, c.verdict, c.status)
			}
		})
	}
}

// The hub is at the end of a pipe, so that its slowness passes on synctest's clock.
func TestSlowHubs(t *testing.T) {
	t.Parallel()
	const late = "the target did not answer in time"
	for name, c := range map[string]struct {
		start, drip string
		format      webhook.Format
		deadline    time.Duration
		takes       time.Duration
		want        webhook.Reply
	}{
		"hangs": {takes: webhook.Timeout, want: webhook.Reply{Verdict: webhook.Retry, Message: late}},
		"hangs past the caller's deadline": {
			deadline: 5 * time.Second, takes: 5 * time.Second, want: webhook.Reply{Verdict: webhook.Retry, Message: late},
		},
		"trickles headers": {
			start: "HTTP/1.1 200 OK\r\n", drip: "X-More: 1\r\n",
			takes: webhook.Timeout, want: webhook.Reply{Verdict: webhook.Retry, Message: late},
		},
		"trickles a 200": {
			start: "HTTP/1.1 200 OK\r\n\r\n", drip: ".",
			takes: time.Second, want: webhook.Reply{Verdict: webhook.Succeeded, Status: 200},
		},
		"stalls inside a secret": {
			start: "HTTP/1.1 401 Unauthorized\r\n\r\nexpected " + secret[6:12],
			takes: time.Second, want: webhook.Reply{Verdict: webhook.Failed, Status: 401, Message: "the target answered 401 Unauthorized"},
		},
		"trickles a flow-like verdict": {
			start: "HTTP/1.1 200 OK\r\n\r\n{", drip: " ", format: webhook.FlowLike, takes: webhook.Timeout,
			want: webhook.Reply{Verdict: webhook.Retry, Status: 200, Message: "the hub's answer broke off: context deadline exceeded"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				near, far := net.Pipe()
				hungUp := make(chan struct{})
				go func() {
					defer close(hungUp)
					trickle(far, c.start, c.drip)
				}()
				client := newGuard(t).Client(1)
				client.Transport.(*http.Transport).DialContext = func(context.Context, string, string) (net.Conn, error) { return near, nil }
				ctx := t.Context()
				if c.deadline > 0 {
					var cancel context.CancelFunc
					ctx, cancel = context.WithTimeout(ctx, c.deadline)
					defer cancel()
				}

				start := time.Now()
				reply := webhook.NewSender(client, parseSecrets(t, secret), time.Now).
					Send(ctx, webhook.Target{URL: "http://hub.test", Format: c.format}, digest())
				if took := time.Since(start); reply != c.want || took != c.takes {
					t.Errorf("got %+v after %v, want %+v after %v", reply, took, c.want, c.takes)
				}
				<-hungUp
			})
		})
	}
}

// trickle reads a request, and answers a little at a time until the sender hangs up.
func trickle(conn net.Conn, start, drip string) {
	_, err := conn.Read(make([]byte, 4096))
	for next := start; err == nil; next = drip {
		if next == "" {
			_, err = conn.Read(make([]byte, 4096))
			continue
		}
		_, err = io.WriteString(conn, next)
		time.Sleep(700 * time.Millisecond)
	}
}

func TestCancellingEndsAnAttempt(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	hub := newHub(t, func(_ http.ResponseWriter, r *http.Request) {
		cancel()
		<-r.Context().Done()
	})
	if reply := newSender(t).Send(ctx, hub.target(), digest()); reply.Verdict != webhook.Retry || reply.Unsent {
		t.Errorf("got %+v, want a retry that may have been seen", reply)
	}
}

func TestAHubThatIsDownCannotHaveSeenTheRun(t *testing.T) {
	t.Parallel()
	hub := newHub(t, nil)
	hub.Close()
	reply := newSender(t).Send(t.Context(), webhook.Target{URL: hub.URL + "/hunter2"}, digest())
	if reply.Verdict != webhook.Retry || !reply.Unsent || !strings.Contains(reply.Message, "refused") || strings.Contains(reply.Message, "hunter2") {
		t.Errorf("got %+v, want an unsent retry that gives the cause but not the path", reply)
	}
}

// On a reused connection the transport tries again by itself, and reports only the second try's error.
func TestAHubThatReadsTheRunAndGoesDownMayHaveSeenIt(t *testing.T) {
	t.Parallel()
	var requests atomic.Int32
	server := httptest.NewUnstartedServer(nil)
	server.Config.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		io.Copy(io.Discard, r.Body)
		if requests.Add(1) == 2 {
			server.Listener.Close()
			speaking(t, "")(w, r)
		}
	})
	server.Start()
	defer server.Close()
	sender, target := newSender(t), webhook.Target{URL: server.URL}
	sender.Send(t.Context(), target, digest())
	if reply := sender.Send(t.Context(), target, digest()); reply.Verdict != webhook.Retry || reply.Unsent {
		t.Errorf("got %+v, want a retry that may have been seen", reply)
	}
}

func TestCertificatesAreChecked(t *testing.T) {
	t.Parallel()
	server := httptest.NewUnstartedServer(answering(http.StatusOK, ""))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	target := webhook.Target{URL: server.URL}

	if reply := newSender(t).Send(t.Context(), target, digest()); reply.Verdict != webhook.Retry || !reply.Unsent || !strings.Contains(reply.Message, "certificate") {
		t.Errorf("an unknown certificate gave %+v", reply)
	}
	trusting := webhook.NewSender(server.Client(), parseSecrets(t, secret), time.Now)
	if reply := trusting.Send(t.Context(), target, digest()); reply.Verdict != webhook.Succeeded {
		t.Errorf("a known certificate gave %+v", reply)
	}
}
