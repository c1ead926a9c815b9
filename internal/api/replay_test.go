package api_test

import (
	"testing"

	"github.com/cronbridge/cronbridge/internal/servertest"
)

func TestARefusedManualRunIsReplayed(t *testing.T) {
	eachServer(t, func(t *testing.T, s *servertest.Server, hub *servertest.Hub) {
		run := func(key, body string) servertest.Response {
			return s.Do("POST", "/v1/schedules/a/runs", body, "Idempotency-Key", key)
		}
		missing := run("missing", "")
		expect(t, missing, 404)
		s.Put("a", cron("0 9 * * *", hub))
		expect(t, s.Do("POST", "/v1/schedules/a/pause", ""), 200)
		paused := run("paused", "")
		expect(t, paused, 409, "resume it")
		expect(t, s.Do("POST", "/v1/schedules/a/resume", ""), 200)

		for key, first := range map[string]servertest.Response{"missing": missing, "paused": paused} {
			repeat := run(key, "")
			if repeat.Status != first.Status || repeat.Body != first.Body || repeat.Header.Get("Content-Type") != "application/problem+json" {
				t.Errorf("%s: %s was replayed as %d %s, of type %s", key, first.Body, repeat.Status, repeat.Body, repeat.Header.Get("Content-Type"))
			}
			if first.Header.Get("Idempotent-Replayed") != "" || repeat.Header.Get("Idempotent-Replayed") != "true" {
				t.Errorf("%s: only the repeat should be marked as replayed", key)
			}
		}
		expect(t, run("paused", `{"dry_run": true}`), 422, "key_reused")
		if runs := s.Runs("a"); len(runs) > 0 {
			t.Errorf("a refused request started %+v", runs)
		}

		expect(t, run("unread", `{"dry_run": `), 400)
		expect(t, run("unread", `{"dry_run": true}`), 202)
	})
}
