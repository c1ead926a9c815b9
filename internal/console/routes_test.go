package console_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cronbridge/cronbridge/internal/api"
)

func TestFilesAreServedUnderAPolicyAndRevalidated(t *testing.T) {
	s := startSite(t)
	for path, mediaType := range map[string]string{"/": "text/html", "/editor/editor.js": "text/javascript", "/shared/theme.css": "text/css"} {
		response := s.Do(http.MethodGet, path, "", "Authorization", "")
		if h := response.Header; !strings.HasPrefix(h.Get("Content-Type"), mediaType) || !strings.HasPrefix(h.Get("Content-Security-Policy"), "default-src 'none'") {
			t.Errorf("%s: %d %v", path, response.Status, h)
		}
		if again := s.Do(http.MethodGet, path, "", "If-None-Match", response.Header.Get("ETag")); again.Status != http.StatusNotModified {
			t.Errorf("%s with its ETag: %d", path, again.Status)
		}
	}
}

func TestAnAllowedOriginMayValidateAndNothingElse(t *testing.T) {
	const allowed, other, open = "https://hub.example.com", "https://hub.example.com.example.org", "/v1/editor/validate"
	closed, s := startSite(t), startSite(t, allowed)
	check := func(s *site, method, path, origin string, status int, readable bool) {
		t.Helper()
		response := s.Do(method, path, `{"expression": "@daily"}`, "Authorization", "", "Origin", origin, "Access-Control-Request-Method", "POST")
		if got := response.Header.Get("Access-Control-Allow-Origin"); response.Status != status || readable && got != origin || !readable && got != "" {
			t.Errorf("%s %s from %q: %d, readable by %q", method, path, origin, response.Status, got)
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
	s.Clock.Advance(time.Second)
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
