package integration

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"flag"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"github.com/cronbridge/cronbridge/client"
	"github.com/cronbridge/cronbridge/internal/servertest"
	"github.com/cronbridge/cronbridge/internal/store"
	"github.com/cronbridge/cronbridge/internal/testenv"
)

var releaseName = flag.String("release", "", "the `name` under which TestWriteReleaseFixtures keeps this version's databases")

const (
	fixtureCredential = "Bearer fixture"
	fixturePayload    = `{"account":9007199254740993,"note":"<é>"}`
)

// fixtureSchedules has every kind of timing. The ids of the rest say where their runs are left.
const fixtureSchedules = `{
	"cron":       {"expression": "0 * * * *", "timezone": "Europe/Berlin", "dst": {"gap": "skip", "repeat": "twice"}},
	"interval":   {"interval": "90m", "anchor": "2027-01-04T09:00:00Z", "catch_up": "all"},
	"dated":      {"scheduled_for": {"date": "2027-08-15", "time": "09:30"}, "timezone": "Asia/Kolkata"},
	"completed":  {"run_at": "2027-01-04T09:00:00Z"},
	"windowed":   {"expression": "*/10 * * * * *", "active_window": {"days": ["sat"], "from": "22:00", "to": "02:00"}},
	"bounded":    {"expression": "0 6 L * *", "start_at": "2027-02-01T00:00:00Z", "end_at": "2028-01-01T00:00:00Z"},
	"remote":     {"expression": "0 6 L * *", "backend": "aws"},
	"assigned":   {"expression": "0 6 1 * *"},
	"paused":     {"expression": "@daily"},
	"deleted":    {"expression": "@hourly"},
	"disabled":   {"expression": "@hourly"},
	"failed":     {"expression": "@hourly"},
	"missed":     {"expression": "* * * * * *", "end_at": "2027-01-04T08:59:50Z", "grace": "1s"},
	"cancelled":  {"expression": "@hourly", "spread": "30m"},
	"spread":     {"expression": "@hourly", "spread": "30m"},
	"retry":      {"expression": "@hourly", "retry": {"attempts": 3, "min_backoff": "10m"}},
	"rate_limit": {"expression": "@hourly"},
	"report":     {"expression": "@hourly", "completion": "callback", "run_timeout": "2h"},
	"queue":      {"expression": "0,1 0 * * * *", "overlap": "queue"}
}`

func TestWriteReleaseFixtures(t *testing.T) {
	if *releaseName == "" {
		t.Skip("it runs only with -release NAME")
	}
	release := filepath.Join(releasesFolder, *releaseName)
	if err := errors.Join(os.MkdirAll(release, 0o755), os.WriteFile(filepath.Join(release, "migrations.sha256"), []byte(migrationHashes(t)), 0o644)); err != nil {
		t.Fatal(err)
	}
	testenv.EachDatabase(t, func(t *testing.T, database string) {
		hub, s, copied := servertest.NewHub(t), startOnAWS(t, database, servertest.Epoch()), make(chan struct{})
		defer close(copied)
		hub.Answer(func(w http.ResponseWriter, _ *http.Request, hook servertest.Webhook) {
			if hook.ScheduleID == "queue" {
				<-copied // so its first run is in flight
			}
			w.Header().Set("Retry-After", "600")
			w.WriteHeader(max(200, map[string]int{"disabled": 410, "failed": 400, "retry": 503, "rate_limit": 429}[hook.ScheduleID]))
		})
		fillFixture(t, s, hub)
		f := fixture{Now: s.Clock.Now(), KeyAnswer: keyedRun(s.API).Body, Answers: map[string]json.RawMessage{}, Bodies: map[string]string{}}
		for _, path := range []string{"/v1/schedules", "/v1/runs", "/v1/groups/fixture", "/v1/devices"} {
			f.Answers[path] = swapURL(t, []byte(s.Do("GET", path, "").Body), hub.URL, absentHub)
		}
		for _, hook := range hub.Received() {
			f.Bodies[hook.RunID] = string(hook.Body)
		}
		f.Database = swapURL(t, copyDatabase(t, database), hub.URL, absentHub)

		var zipped bytes.Buffer
		zipper := gzip.NewWriter(&zipped)
		if err := errors.Join(json.NewEncoder(zipper).Encode(f), zipper.Close(), os.WriteFile(fixturePath(release, database), zipped.Bytes(), 0o644)); err != nil {
			t.Fatal(err)
		}
	})
}

// fillFixture leaves schedules in every state, and runs in every state and wait.
func fillFixture(t *testing.T, s *servertest.Server, hub *servertest.Hub) {
	ctx, specs := t.Context(), map[string]client.Spec{}
	if err := json.Unmarshal([]byte(fixtureSchedules), &specs); err != nil {
		t.Fatal(err)
	}
	for id, spec := range specs {
		spec.Target, spec.Payload = hub.Target(), json.RawMessage(fixturePayload)
		spec.Target.Headers = map[string]*string{"Authorization": new(fixtureCredential)}
		specs[id] = spec
	}
	for _, id := range []string{"deleted", "dated", "paused"} {
		s.Put(id, specs[id])
		delete(specs, id)
	}
	servertest.Must(s.Client.Deploy(ctx, "fixture", specs, client.DeployOptions{}))(t)
	servertest.Must(s.Client.Pause(ctx, "paused"))(t)
	servertest.Must(s.Client.PutDevice(ctx, "kiosk", client.DeviceAccess{}))(t)
	servertest.Must(s.Client.Assign(ctx, "assigned", client.AssignRequest{Device: "kiosk"}))(t)
	testenv.Eventually(t, servertest.Patience, "the timer is registered", func() bool { return s.Get("remote").Registration.State == client.RegistrationRegistered })

	nine := servertest.Epoch().Add(30 * time.Second)
	s.Clock.Set(nine)
	for id, end := range map[string]string{
		"cron": "succeeded", "interval": "succeeded", "completed": "succeeded", "deleted": "succeeded", "disabled": "failed", "failed": "failed",
		"cancelled": "spread", "spread": "spread", "retry": "retry", "rate_limit": "rate_limit", "report": "report", "queue": "pending",
	} {
		s.WaitRun(s.Invoke(id, nine).RunID, end)
	}
	s.Clock.Advance(time.Second)
	s.WaitRun(s.Invoke("queue", s.Clock.Now()).RunID, "queue")
	s.WaitRun(s.Invoke("missed", servertest.Epoch().Add(time.Second)).RunID, "skipped")
	servertest.Must(s.Client.Cancel(ctx, s.Runs("cancelled")[0].ID))(t)
	if err := s.Client.Delete(ctx, "deleted"); err != nil {
		t.Fatal(err)
	}
	keyedRun(s.API)
	s.WaitRun(s.Runs("interval")[1].ID, "succeeded")
	hub.Wait(11)
}

// copyDatabase backs a live database up as an operator would.
func copyDatabase(t *testing.T, database string) []byte {
	t.Helper()
	if store.IsPostgres(database) {
		dump := servertest.Must(exec.Command(testenv.Tool(t, "pg_dump"), "--no-owner", "--inserts", database).Output())(t)
		return regexp.MustCompile(`(?m)^(\\|--|SET transaction_timeout).*\n`).ReplaceAll(dump, nil) // which only some versions understand
	}
	file := filepath.Join(t.TempDir(), "copy.db")
	if err := store.Backup(t.Context(), database, file, false); err != nil {
		t.Fatal(err)
	}
	return servertest.Must(os.ReadFile(file))(t)
}
