package webhook_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cronbridge/cronbridge/internal/testenv"
	"github.com/cronbridge/cronbridge/webhook"
)

// bodyOf sends a firing, and returns the body that arrives.
func bodyOf(t *testing.T, format webhook.Format, f webhook.Firing) string {
	t.Helper()
	hub := newHub(t, answering(http.StatusOK, ""))
	if reply := newSender(t).Send(t.Context(), webhook.Target{URL: hub.URL, Format: format}, f); reply.Verdict != webhook.Succeeded {
		t.Fatalf("got %+v, want a success", reply)
	}
	return string(hub.only(t).body)
}

func TestStandardBody(t *testing.T) {
	t.Parallel()
	at := time.Date(2027, 1, 4, 8, 0, 0, 0, time.UTC)
	for name, c := range map[string]struct {
		firing webhook.Firing
		want   string
	}{
		"cron": {digest(), `{"run_id":"0b5c7a52-6f0e-5d1c-9a53-3e1f6c2d8b47","schedule_id":"digest","revision":3,"source":"builtin","dry_run":false,` +
			`"scheduled_time":"2027-01-04T09:00:00+01:00","fired_at":"2027-01-04T09:00:00.004+01:00","late_by_ms":4,` +
			`"previous_scheduled_time":"2027-01-01T09:00:00+01:00","next_scheduled_time":"2027-01-05T09:00:00+01:00",` +
			`"last_succeeded_time":"2027-01-01T09:00:00+01:00","timezone":"Europe/Berlin","expression":"0 9 * * 1-5","payload":{"account":42}}`},
		"manual run of an interval with no history": {
			webhook.Firing{
				RunID: "r", ScheduleID: `a"},<b>`, Revision: 1, Source: "manual", DryRun: true, ScheduledTime: at, FiredAt: at,
				Timezone: "UTC", Interval: "90m", StartedBy: "ops", RetryOf: "q",
			},
			`{"run_id":"r","schedule_id":"a\"},<b>","revision":1,"source":"manual","dry_run":true,` +
				`"scheduled_time":"2027-01-04T08:00:00Z","fired_at":"2027-01-04T08:00:00Z","late_by_ms":0,` +
				`"previous_scheduled_time":null,"next_scheduled_time":null,"last_succeeded_time":null,` +
				`"timezone":"UTC","interval":"90m","started_by":"ops","retry_of":"q","payload":{}}`,
		},
	} {
		if got := bodyOf(t, webhook.Standard, c.firing); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, c.want)
		}
	}
}

func TestPayloadValuesArriveUnchanged(t *testing.T) {
	t.Parallel()
	values := []string{
		`9007199254740993`, `-123456789012345678901234567890`, `1.10`, `1e400`, `-0`, `null`, `[]`,
		`"<a href=\"x\">&</a>"`, `"größe 日次 🕘"`, `"\u0000\u00e9\ud83d\udd58"`, "\"\u2028\"", `{"z":1,"a":{"b":[2,{}]}}`,
		`"` + strings.Repeat("x", 256<<10) + `"`,
	}
	for _, format := range []webhook.Format{webhook.Standard, webhook.FlowLike} {
		for _, value := range values {
			firing := digest()
			firing.Payload = json.RawMessage(`{"value":` + value + `}`)
			var got struct {
				Payload struct{ Value json.RawMessage }
			}
			if err := json.Unmarshal([]byte(bodyOf(t, format, firing)), &got); err != nil || string(got.Payload.Value) != value {
				t.Errorf("%s: %.60s arrived as %.60s (%v)", format, value, got.Payload.Value, err)
			}
		}
	}
}

func TestAnUnsetPayloadIsAnEmptyObject(t *testing.T) {
	t.Parallel()
	for _, payload := range []string{"", "null", " null\n", "\t{}\n"} {
		firing := digest()
		firing.Payload = json.RawMessage(payload)
		if got := bodyOf(t, "", firing); !strings.HasSuffix(got, `,"payload":{}}`) {
			t.Errorf("the payload %q gave %s", payload, got)
		}
	}
}

func TestEveryAttemptHasTheSameBodyAndAFreshSignature(t *testing.T) {
	t.Parallel()
	for _, format := range []webhook.Format{webhook.Standard, webhook.FlowLike} {
		hub := newHub(t, answering(http.StatusBadGateway, ""))
		clock := testenv.NewClock(time.Unix(1799049600, 0))
		sender := webhook.NewSender(loopbackClient(t), parseSecrets(t, secret), clock.Now)
		firing := digest()
		firing.Payload = json.RawMessage(`{"e":1,"d":2,"c":3,"b":4,"a":5}`)
		for range 5 {
			sender.Send(t.Context(), webhook.Target{URL: hub.URL, Format: format}, firing)
			clock.Advance(time.Minute)
		}
		seen := hub.deliveries()
		if len(seen) != 5 {
			t.Fatalf("%s: the hub had %d requests, want 5", format, len(seen))
		}
		for i, d := range seen {
			if !bytes.Equal(d.body, seen[0].body) || d.header.Get("Webhook-Id") != firing.RunID {
				t.Errorf("%s: attempt %d is %s under %q, but the first was %s", format, i+1, d.body, d.header.Get("Webhook-Id"), seen[0].body)
			}
			if got, want := d.header.Get("Webhook-Timestamp"), fmt.Sprint(1799049600+60*i); got != want {
				t.Errorf("%s: attempt %d is stamped %s, want %s", format, i+1, got, want)
			}
			if err := library(t, secret).VerifyIgnoringTimestamp(d.body, d.header); err != nil {
				t.Errorf("%s: attempt %d: %v", format, i+1, err)
			}
		}
	}
}

func TestRequest(t *testing.T) {
	t.Parallel()
	hub := newHub(t, answering(http.StatusNoContent, ""))
	newSender(t).Send(t.Context(), webhook.Target{
		URL: " " + hub.URL + "/hooks/a%2Fb?team=1#top\n",
		Headers: map[string]string{
			"authorization": "Bearer token", "X-Empty": "", "user-agent": "billing",
			"webhook-id": "forged", "IDEMPOTENCY-KEY": "forged", "Content-Type": "text/plain",
		},
	}, digest())

	got := hub.only(t)
	if got.method != http.MethodPost || got.uri != "/hooks/a%2Fb?team=1" {
		t.Errorf("got %s %s", got.method, got.uri)
	}
	for name, want := range map[string]string{
		"Authorization": "Bearer token", "X-Empty": "", "User-Agent": "billing", "Content-Type": "application/json",
		"Webhook-Id": digest().RunID, "Idempotency-Key": digest().RunID, "Content-Length": fmt.Sprint(len(got.body)),
	} {
		if values := got.header.Values(name); len(values) != 1 || values[0] != want {
			t.Errorf("%s is %q, want only %q", name, values, want)
		}
	}
}

func TestWhatCannotBeSentFailsAtOnce(t *testing.T) {
	t.Parallel()
	hub := newHub(t, answering(http.StatusOK, ""))
	address := hub.Listener.Addr().String()
	for _, c := range []struct {
		target  webhook.Target
		payload string
		want    string
	}{
		{target: webhook.Target{URL: hub.URL, Format: "soap"}, want: `use "standard" or "flow-like"`},
		{target: hub.target(), payload: `[1]`, want: "not a JSON object"},
		{target: hub.target(), payload: `{`, want: "not a JSON object"},
		{target: webhook.Target{URL: hub.URL, Format: webhook.FlowLike}, payload: `{"a":}`, want: "not a JSON object"},
		{target: webhook.Target{URL: hub.URL + "/hunter2%zz"}, want: "malformed"},
		{target: webhook.Target{URL: "ftp://" + address}, want: "http:// or https://"},
		{target: webhook.Target{URL: "http://ops:hunter2@" + address}, want: "Authorization header"},
		{target: webhook.Target{URL: hub.URL, Headers: map[string]string{"X-Key": "hunter2\r\nX-Admin: 1"}}, want: "line break"},
		{target: webhook.Target{URL: hub.URL, Headers: map[string]string{"X-Key: hunter2": ""}}, want: "a header's name"},
	} {
		firing := digest()
		firing.Payload = json.RawMessage(c.payload)
		reply := newSender(t).Send(t.Context(), c.target, firing)
		if reply.Verdict != webhook.Failed || !reply.Unsent || !strings.Contains(reply.Message, c.want) || strings.Contains(reply.Message, "hunter2") {
			t.Errorf("got %+v, want an unsent failure that says %q and no secret", reply, c.want)
		}
	}
	if n := len(hub.deliveries()); n > 0 {
		t.Errorf("the hub had %d requests", n)
	}
}

func TestConnectionsAreReusedUnlessTurnedOff(t *testing.T) {
	t.Parallel()
	for idle, want := range map[int]int32{4: 1, 0: 6} {
		var connections, requests atomic.Int32
		server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			answering([]int{200, 429, 500}[requests.Add(1)%3], strings.Repeat("words ", 2000))(w, r)
		}))
		server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
			if state == http.StateNew {
				connections.Add(1)
			}
		}
		server.Start()
		sender := webhook.NewSender(newGuard(t, "127.0.0.1").Client(idle), parseSecrets(t, secret), time.Now)
		for range 6 {
			sender.Send(t.Context(), webhook.Target{URL: server.URL}, digest())
		}
		server.Close()
		if got := connections.Load(); got != want {
			t.Errorf("keeping %d idle, six requests used %d connections, want %d", idle, got, want)
		}
	}
}

func TestConcurrentSendsStayApart(t *testing.T) {
	t.Parallel()
	hub, sender := newHub(t, answering(http.StatusOK, "")), newSender(t)
	var senders sync.WaitGroup
	for i := range 16 {
		senders.Go(func() {
			for j := range 20 {
				firing := digest()
				firing.RunID = fmt.Sprint(i, "-", j)
				sender.Send(t.Context(), hub.target(), firing)
			}
		})
	}
	senders.Wait()

	ids := map[string]bool{}
	for _, d := range hub.deliveries() {
		var got webhook.Firing
		if err := json.Unmarshal(d.body, &got); err != nil || got.RunID != d.header.Get("Webhook-Id") {
			t.Fatalf("%s arrived under %q (%v)", d.body, d.header.Get("Webhook-Id"), err)
		}
		if err := library(t, secret).Verify(d.body, d.header); err != nil {
			t.Fatal(err)
		}
		ids[got.RunID] = true
	}
	if len(ids) != 320 {
		t.Errorf("%d runs arrived, want 320", len(ids))
	}
}
