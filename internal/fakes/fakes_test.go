package fakes_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cronbridge/cronbridge/internal/fakes"
	"github.com/cronbridge/cronbridge/internal/testenv"
	"github.com/cronbridge/cronbridge/providers"
	"github.com/cronbridge/cronbridge/translate"
)

const layout = "2006-01-02 15:04"

func instant(t *testing.T, text string) time.Time {
	t.Helper()
	at, err := time.Parse(layout, text)
	if err != nil {
		t.Fatal(err)
	}
	return at
}

// rig is a fake with one timer, and a server that verifies its ticks.
type rig struct {
	*fakes.Cloud
	clock    *testenv.Clock
	ticks    []string // as verified, in UTC
	refusals []int    // the statuses of the next answers
}

func newRig(t *testing.T, backend translate.Backend, now string, timing translate.Timer) *rig {
	t.Helper()
	r := &rig{clock: testenv.NewClock(instant(t, now))}
	r.Cloud = fakes.New(t, backend, fakes.Options{Clock: r.clock})
	r.SendToHandler(r, "secret")
	if _, err := r.Provider.Create(t.Context(), providers.Timer{Name: "cb-1", Timer: timing}); err != nil {
		t.Fatal(err)
	}
	return r
}

func (r *rig) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	if len(r.refusals) > 0 {
		w.Header().Set("Retry-After", "40")
		w.WriteHeader(r.refusals[0])
		r.refusals = r.refusals[1:]
		return
	}
	body, _ := io.ReadAll(request.Body)
	trusted := request.Header.Get("Authorization") == "Bearer secret"
	tick, err := r.Provider.Verify(request.Context(), providers.Callback{Header: request.Header, Body: body, Trusted: trusted})
	if err != nil || request.URL.Path != "/v1/invocations" {
		http.Error(w, "refused", http.StatusBadRequest)
		return
	}
	r.ticks = append(r.ticks, tick.Time.Format(layout))
}

func (r *rig) play(span time.Duration) []fakes.Delivery {
	return r.Fire(r.clock.Now(), r.clock.Now().Add(span))
}

func (r *rig) wantTicks(t *testing.T, want string) {
	t.Helper()
	if got := strings.Join(r.ticks, ", "); got != want {
		t.Errorf("ticks at %q, want %q", got, want)
	}
	r.ticks = nil
}

func TestFakesFireAsTheirServicesDo(t *testing.T) {
	const aws, gcp, kubernetes, berlin = translate.AWS, translate.GCP, translate.Kubernetes, "Europe/Berlin"
	for _, c := range []struct {
		backend                translate.Backend
		expression, zone, from string
		days                   int
		want                   string
	}{
		{aws, "cron(0 9 ? * 1,TUE *)", "UTC", "2027-01-01 00:00", 7, "2027-01-03 09:00, 2027-01-05 09:00"},
		{aws, "cron(0 9 L * ? *)", "UTC", "2028-02-01 00:00", 40, "2028-02-29 09:00"},
		{aws, "cron(0 9 1W * ? *)", "UTC", "2027-04-20 00:00", 20, "2027-05-03 09:00"},
		{aws, "cron(0 9 31W * ? *)", "UTC", "2027-01-01 00:00", 70, "2027-01-29 09:00"},
		{aws, "cron(0 9 ? * 6L *)", "UTC", "2027-01-01 00:00", 31, "2027-01-29 09:00"},
		{aws, "cron(0 9 ? * 3#2 *)", "UTC", "2027-01-01 00:00", 31, "2027-01-12 09:00"},
		{aws, "cron(5/30 0 1 JAN ? 2028)", "UTC", "2026-12-31 00:00", 800, "2028-01-01 00:05, 2028-01-01 00:35"},
		{aws, "at(2027-01-02T07:30:00)", "UTC", "2027-01-01 00:00", 400, "2027-01-02 07:30"},
		{aws, "rate(11 hours)", "UTC", "2027-01-01 00:00", 1, "2027-01-01 05:00, 2027-01-01 16:00"},
		{gcp, "0 9 2 * 7", "UTC", "2027-01-01 00:00", 7, "2027-01-02 09:00, 2027-01-03 09:00"},
		{gcp, "0-3 9 * * *", "Asia/Kolkata", "2027-01-01 00:00", 1, "2027-01-01 03:30, 2027-01-01 03:31, 2027-01-01 03:32, 2027-01-01 03:33"},
		{kubernetes, "0 9 2 * 0", "UTC", "2027-01-01 00:00", 7, "2027-01-02 09:00, 2027-01-03 09:00"},

		{aws, "cron(30 2 * * ? *)", berlin, "2027-03-27 12:00", 2, "2027-03-29 00:30"},
		{gcp, "30 2 * * *", berlin, "2027-03-27 12:00", 2, "2027-03-29 00:30"},
		{kubernetes, "30 2 * * *", berlin, "2027-03-27 12:00", 2, "2027-03-29 00:30"},
		{aws, "cron(30 2 * * ? *)", berlin, "2027-10-30 12:00", 1, "2027-10-31 00:30"},
		{gcp, "30 2 * * *", berlin, "2027-10-30 12:00", 1, "2027-10-31 00:30"},
		{kubernetes, "30 2 * * *", berlin, "2027-10-30 12:00", 1, "2027-10-31 00:30, 2027-10-31 01:30"},
	} {
		t.Run(string(c.backend)+" "+c.expression, func(t *testing.T) {
			r := newRig(t, c.backend, c.from, translate.Timer{Expression: c.expression, Timezone: c.zone, Start: instant(t, "2026-12-31 07:00")})
			r.play(time.Duration(c.days) * 24 * time.Hour)
			r.wantTicks(t, c.want)
		})
	}
}

func TestFakesRefuseWhatIsNotDocumented(t *testing.T) {
	refused := map[translate.Backend][]string{
		translate.AWS: {
			"0 9 * * ? *", "cron(0 9 * * * *)", "cron(0 9 ? * ? *)", "cron(0 9 ? * 0 *)", "cron(0 9 ? * */2 *)", "cron(0 22-2 * * ? *)",
			"cron(0 9 ? * 2#1,3#1 *)", "cron(0 9 LW * ? *)", "cron(0 9 1 1 ? 2020)", "rate(0 minutes)", "rate(5 seconds)", "at(2027-01-02T07:30:00Z)",
		},
		translate.GCP:        {"0 0 9 * * *", "@daily", "5/15 * * * *", "0 9 ? * 1", "0 9 L * *", "0 9 */2 * 1", "0 0 31 2 *"},
		translate.Kubernetes: {"0 9 * * 7", "0 9 * * FRI-MON", "0 9 L * *", "TZ=UTC 0 9 * * *"},
	}
	fakes.Each(t, func(t *testing.T, backend translate.Backend) {
		cloud := fakes.New(t, backend, fakes.Options{})
		for _, expression := range refused[backend] {
			timer := providers.Timer{Name: "cb-1", Timer: translate.Timer{Expression: expression, Timezone: "UTC"}}
			if _, err := cloud.Provider.Create(t.Context(), timer); err == nil || len(cloud.Timers()) > 0 {
				t.Fatalf("%q was accepted", expression)
			}
		}
	})
}

func hourly(backend translate.Backend) translate.Timer {
	if backend == translate.AWS {
		return translate.Timer{Expression: "cron(0 * * * ? *)", Timezone: "UTC"}
	}
	return translate.Timer{Expression: "0 * * * *", Timezone: "UTC"}
}

func TestKnobs(t *testing.T) {
	fakes.Each(t, func(t *testing.T, backend translate.Backend) {
		r := newRig(t, backend, "2027-01-01 08:30", hourly(backend))
		r.Silence(true)
		r.play(time.Hour)
		r.wantTicks(t, "")

		r.Silence(false)
		r.Fire(instant(t, "2027-01-01 00:00"), r.clock.Now())
		r.wantTicks(t, "2027-01-01 09:00") // late, and none from before the timer was made

		r.Repeat(1)
		r.Delay(45 * time.Minute)
		r.play(time.Hour)
		r.wantTicks(t, "")

		r.Disable("cb-1")
		var arrivals []string
		r.AfterDelivery(func(fakes.Delivery) { arrivals = append(arrivals, r.clock.Now().Format("15:04")) })
		r.play(3 * time.Hour)
		r.wantTicks(t, "2027-01-01 10:00, 2027-01-01 10:00")
		if !slices.Equal(arrivals, []string{"10:45", "10:45"}) {
			t.Errorf("the delayed ticks arrived at %q", arrivals)
		}
	})
}

func TestRetries(t *testing.T) {
	fakes.Each(t, func(t *testing.T, backend translate.Backend) {
		r := newRig(t, backend, "2027-01-01 08:30", hourly(backend))
		r.refusals = []int{http.StatusTooManyRequests, http.StatusServiceUnavailable}
		made := r.play(time.Hour)
		r.wantTicks(t, "2027-01-01 09:00")
		if len(made) != 3 {
			t.Fatalf("%d attempts, want 3", len(made))
		}
		if honoured := made[1].At.Sub(made[0].At) == 40*time.Second; honoured == (backend == translate.GCP) {
			t.Errorf("Retry-After honoured: %t", honoured)
		}

		r.refusals = []int{http.StatusNotFound}
		if final := len(r.play(time.Hour)) == 1; final != (backend == translate.AWS) {
			t.Errorf("a 404 is final: %t", final)
		}
	})
}

func TestCallbacksGoOverHTTP(t *testing.T) {
	fakes.Each(t, func(t *testing.T, backend translate.Backend) {
		r := newRig(t, backend, "2027-01-01 08:30", hourly(backend))
		server := httptest.NewServer(r)
		r.SendTo(server.URL, "secret")
		r.play(time.Hour)
		server.Close()
		r.wantTicks(t, "2027-01-01 09:00")
	})
}
