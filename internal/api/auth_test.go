package api_test

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/cronbridge/cronbridge/internal/servertest"
)

// Walking the OpenAPI document covers every route that is ever added.
func TestEachRouteTakesOnlyItsOwnToken(t *testing.T) {
	s := oneServer(t)
	var document struct {
		Paths map[string]map[string]struct{ Security []map[string][]string }
	}
	if err := json.Unmarshal([]byte(s.Do("GET", "/openapi.json", "", "Authorization", "").Body), &document); err != nil || len(document.Paths) < 15 {
		t.Fatalf("the OpenAPI document has %d paths: %v", len(document.Paths), err)
	}
	tokens := map[string]string{"api_token": servertest.APIToken, "invoke_token": servertest.InvokeToken, "none": "", "wrong": "guess"}
	var open []string
	for path, methods := range document.Paths {
		for method, operation := range methods {
			if operation.Security == nil {
				open = append(open, path)
				continue
			}
			for name, token := range tokens {
				r := s.Do(strings.ToUpper(method), regexp.MustCompile(`{\w+}`).ReplaceAllString(path, "x"), "{}", "Authorization", "Bearer "+token)
				allowed := slices.ContainsFunc(operation.Security, func(scheme map[string][]string) bool { return scheme[name] != nil })
				if allowed == (r.Status == 401) {
					t.Errorf("%s %s with the token %s: %d", method, path, name, r.Status)
				}
			}
		}
	}
	for _, path := range open {
		if !slices.Contains([]string{"/healthz", "/readyz"}, path) && !strings.HasSuffix(path, "/validate") || path == "/v1/validate" {
			t.Errorf("%s is open", path)
		}
	}
}

func TestTokensRotate(t *testing.T) {
	s := oneServer(t, func(s *servertest.Server) { s.Config.APITokens = []string{"new", servertest.APIToken} })
	for authorization, status := range map[string]int{
		"Bearer new": 200, "bearer  " + servertest.APIToken: 200, "Bearer new," + servertest.APIToken: 401, "Basic new": 401, "new": 401,
	} {
		expect(t, s.Do("GET", "/v1/schedules", "", "Authorization", authorization), status)
	}
}

func TestProbesAreOpenAndMetricsAreNot(t *testing.T) {
	s := oneServer(t)
	expect(t, s.Do("GET", "/healthz", "", "Authorization", ""), 200)
	expect(t, s.Do("GET", "/readyz", "", "Authorization", ""), 200)
	expect(t, s.Do("GET", "/metrics", "", "Authorization", ""), 401)
	expect(t, s.Do("GET", "/metrics", ""), 200, "cronbridge_backlog_runs 0")
}
