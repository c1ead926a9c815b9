package console_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/cronbridge/cronbridge/client"
	"github.com/cronbridge/cronbridge/internal/api"
	"github.com/cronbridge/cronbridge/internal/runs"
	"github.com/cronbridge/cronbridge/internal/testenv"
)

func TestFilesAreServedUnderAPolicyAndRevalidated(t *testing.T) {
	s := startServer(t, setup{})
	for path, mediaType := range map[string]string{"/": "text/html", "/editor/editor.js": "text/javascript", "/shared/theme.css": "text/css"} {
		response, _ := s.call(http.MethodGet, path, "")
		if h := response.Header; !strings.HasPrefix(h.Get("Content-Type"), mediaType) || !strings.HasPrefix(h.Get("Content-Security-Policy"), "default-src 'none'") {
			t.Errorf("%s: %s %v", path, response.Status, h)
		}
		if again, _ := s.call(http.MethodGet, path, "", "If-None-Match", response.Header.Get("ETag")); again.StatusCode != http.StatusNotModified {
			t.Errorf("%s with its ETag: %s", path, again.Status)
		}
	}
}

func TestAnAllowedOriginMayValidateAndNothingElse(t *testing.T) {
	const allowed, other, open = "https://hub.example.com", "https://hub.example.com.example.org", "/v1/editor/validate"
	clock := testenv.NewClock(time.Now())
	closed, s := startServer(t, setup{}), startServer(t, setup{origins: []string{allowed}, now: clock.Now})
	check := func(s *site, method, path, origin string, status int, readable bool) {
		t.Helper()
		response, _ := s.call(method, path, `{"expression": "@daily"}`, "Origin", origin, "Access-Control-Request-Method", "POST")
		if got := response.Header.Get("Access-Control-Allow-Origin"); response.StatusCode != status || readable && got != origin || !readable && got != "" {
			t.Errorf("%s %s from %q: %s, readable by %q", method, path, origin, response.Status, got)
		}
	}
	check(s, "GET", "/editor/editor.js", allowed, 200, true)
	check(s, "OPTIONS", open, allowed, 204, true)
	check(s, "POST", open, allowed, 200, true)
	check(s, "POST", "/v1/validate", allowed, 401, false)
	check(s, "GET", "/v1/schedules", allowed, 401, false)
	check(s, "GET", "/v1/overview", allowed, 401, false)
	check(s, "GET", "/editor/editor.js", other, 200, false)
	check(s, "OPTIONS", open, other, 204, false)
	check(s, "POST", open, other, 401, false)
	check(s, "POST", open, "", 401, false)
	check(closed, "POST", open, allowed, 401, false)
	check(closed, "GET", "/editor/editor.js", allowed, 200, false)

	for range 99 {
		check(s, "POST", open, allowed, 200, true)
	}
	check(s, "POST", open, allowed, 429, true)
	s.api("POST", "/v1/validate", "{}")
	clock.Advance(time.Second)
	check(s, "POST", open, allowed, 200, true)
}

func TestOriginsAreReadAsPeopleTypeThem(t *testing.T) {
	got, err := api.ParseOrigins([]string{" HTTPS://Hub.Example.com:443/ ", "", "http://localhost:8080", "http://[::1]:80"})
	if want := []string{"https://hub.example.com", "http://localhost:8080", "http://[::1]"}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
	for _, bad := range []string{"*", "null", "hub.example.com", "https://*.example.com", "https://hub.example.com/app", "https://me@hub.example.com"} {
		if _, err := api.ParseOrigins([]string{bad}); err == nil {
			t.Errorf("%q was taken for an origin", bad)
		}
	}
}

func (s *site) overview(span string) (overview runs.Overview) {
	s.t.Helper()
	testenv.Eventually(s.t, patience, "a forecast", func() bool {
		return json.Unmarshal([]byte(s.api(http.MethodGet, "/v1/overview?range="+span, "")), &overview) == nil && overview.Forecast != nil
	})
	return overview
}

func TestOverviewForecastsEachQuarterOfAnHour(t *testing.T) {
	testenv.EachDatabase(t, func(t *testing.T, database string) {
		now := time.Date(2027, 1, 4, 12, 10, 0, 0, time.UTC)
		s := startServer(t, setup{database: database, now: testenv.NewClock(now).Now})
		target := startHub(t).url
		for _, id := range []string{"hourly", "hourly too", "paused", "deleted"} {
			s.put(id, target)
		}
		s.api("PUT", "/v1/schedules/often", fmt.Sprintf(`{"expression": "* * * * * *", "end_at": "2027-01-04T12:30:01Z", "target": {"url": %q}}`, target))
		s.api("PUT", "/v1/schedules/far", fmt.Sprintf(`{"run_at": "2027-01-05T12:00:00Z", "target": {"url": %q}}`, target))
		s.api("POST", "/v1/schedules/paused/pause", "")
		s.api("DELETE", "/v1/schedules/deleted", "")

		want := &runs.Forecast{AsOf: now, Schedules: map[client.State]int64{"active": 4, "paused": 1}}
		for i := range 96 {
			slot := runs.Slot{Start: now.Add(time.Duration(15*i-10) * time.Minute), Runs: map[int]int64{0: 299, 1: 900, 2: 1}[i]}
			if i > 0 && i%4 == 0 {
				slot.Runs = 2
			}
			want.Load = append(want.Load, slot)
		}
		if diff := cmp.Diff(want, s.overview("24h").Forecast); diff != "" {
			t.Error(diff)
		}
	})
}

func TestOverviewTotalsAddUpAcrossRestarts(t *testing.T) {
	testenv.EachDatabase(t, func(t *testing.T, database string) {
		noon := time.Date(2027, 1, 4, 12, 0, 0, 0, time.UTC)
		clock := testenv.NewClock(noon.Add(-time.Minute))
		start := func() *site { return startServer(t, setup{database: database, now: clock.Now}) }
		s, h := start(), startHub(t)
		s.put("good", h.url)
		s.put("bad", h.url+"/400")
		clock.Set(noon.Add(700 * time.Millisecond))
		s.tick("good", noon)
		s.stop()

		s = start()
		clock.Set(noon.Add(900 * time.Millisecond))
		s.tick("bad", noon)
		clock.Set(noon.Add(2*time.Hour + 200*time.Millisecond))
		s.tick("good", noon.Add(2*time.Hour)) // which leaves 13:00 missed
		s.stop()

		s = start()
		day, week := s.overview("24h").History, s.overview("7d").History
		want := []runs.Period{
			{Start: noon, Succeeded: 1, Failed: 1, MeanLateMS: 800, MaxLateMS: 900},
			{Start: noon.Add(30 * time.Minute)},
			{Start: noon.Add(time.Hour), Skipped: 1},
			{Start: noon.Add(90 * time.Minute)},
			{Start: noon.Add(2 * time.Hour), Succeeded: 1, MeanLateMS: 200, MaxLateMS: 200},
		}
		if diff := cmp.Diff(want, day[43:]); diff != "" {
			t.Errorf("the last day:\n%s", diff)
		}
		if diff := cmp.Diff([]runs.Period{{Start: noon, Succeeded: 2, Failed: 1, Skipped: 1, MeanLateMS: 600, MaxLateMS: 900}}, week[55:]); diff != "" {
			t.Errorf("the last week:\n%s", diff)
		}
	})
}
