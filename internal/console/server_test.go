package console_test

import (
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/cronbridge/cronbridge/internal/servertest"
	"github.com/cronbridge/cronbridge/internal/testenv"
)

func TestMain(m *testing.M) {
	os.Exit(testenv.Main(m))
}

// site is a real server, and a hub for its webhooks. Nothing runs unless the test asks.
type site struct {
	*servertest.Server
	hub *servertest.Hub
	t   testing.TB
}

// nine is the first whole hour on a site's clock.
func nine() time.Time {
	return servertest.Epoch().Add(30 * time.Second)
}

// startSite uses SQLite, and lets some origins embed the editor.
func startSite(t testing.TB, origins ...string) *site {
	t.Helper()
	return startSiteOn(t, filepath.Join(t.TempDir(), "cronbridge.db"), origins...)
}

func startSiteOn(t testing.TB, database string, origins ...string) *site {
	t.Helper()
	hub := servertest.NewHub(t)
	return &site{servertest.Start(t, database, func(s *servertest.Server) { s.Config.EditorOrigins = origins }), hub, t}
}

// api returns the body of an answer that must be a success.
func (s *site) api(method, path, body string) string {
	s.t.Helper()
	response := s.Do(method, path, body)
	if response.Status >= 300 {
		s.t.Fatalf("%s %s: %d %s", method, path, response.Status, response.Body)
	}
	return response.Body
}

const hourly = `"expression": "0 * * * *"`

// save saves a schedule that calls the hub, with its other fields given as JSON.
func (s *site) save(id, fields string) {
	s.t.Helper()
	s.api(http.MethodPut, "/v1/schedules/"+url.PathEscape(id), fmt.Sprintf(`{"target": {"url": %q}, %s}`, s.hub.URL, fields))
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
