package integration

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/cronbridge/cronbridge/internal/servertest"
	"github.com/cronbridge/cronbridge/internal/testenv"
)

func TestABadStartIsOneLineAndAnExitCode(t *testing.T) {
	t.Parallel()
	nobody := fmt.Sprintf("postgres://user:hunter2@127.0.0.1:%d/db", testenv.FreePort(t))
	for _, c := range []struct{ flag, env, names string }{
		{flag: "--no-such-flag", names: "--no-such-flag"},
		{flag: "--backend=azure", names: "--backend"},
		{flag: "--backend=aws", names: "--aws-target-arn"},
		{flag: "--default-timezone=Local", names: "--default-timezone"},
		{flag: "--allow-targets=everywhere", names: "--allow-targets"},
		{flag: "--invoke-rate=0", names: "--invoke-rate"},
		{flag: "--listen=nowhere", names: "--listen"},
		{flag: "--database=" + nobody, names: "--database"},
		{env: "CRONBRIDGE_MAX_BACKLOG=many", names: "max-backlog"},
		{env: "CRONBRIDGE_WEBHOOK_SECRET=hunter2!", names: "CRONBRIDGE_WEBHOOK_SECRET"},
		{env: "CRONBRIDGE_INVOKE_TOKEN=" + servertest.APIToken, names: "the same"},
	} {
		args := strings.Fields("serve --listen=127.0.0.1:0 " + c.flag)
		p := start(t, append(secrets(), strings.Fields(c.env)...), args...)
		code, output := p.wait(), p.output.String()
		if code == 0 || strings.Count(output, "\n") != 1 || !strings.Contains(output, c.names) || strings.Contains(output, "hunter2") {
			t.Errorf("%s%s: exit code %d and %q, want one line that names %s", c.flag, c.env, code, output, c.names)
		}
	}
}

func TestSecretsThatAreNotSetAreMadeOnceAndKeptPrivate(t *testing.T) {
	t.Parallel()
	database := filepath.Join(t.TempDir(), "cronbridge.db")
	s := newServer(t, database)
	s.env = []string{"CRONBRIDGE_INVOKE_TOKEN=" + servertest.InvokeToken}
	var first string
	for range 2 {
		s.start(t)
		kept := string(servertest.Must(os.ReadFile(database + ".secrets"))(t))
		if first == "" {
			first = kept
		}
		token := strings.TrimPrefix(strings.Fields(first)[0], "CRONBRIDGE_API_TOKEN=")
		if made, none := s.Do("GET", "/v1/schedules", "", "Authorization", "Bearer "+token), s.Do("GET", "/v1/schedules", ""); made.Status != 200 || none.Status != 401 {
			t.Errorf("the token that was made gets %d, and another %d", made.Status, none.Status)
		}
		s.signal(syscall.SIGTERM)
		if code := s.wait(); code != 0 || kept != first || strings.Contains(kept, "INVOKE") || strings.Contains(s.output.String(), token) {
			t.Errorf("exit code %d; the file changed, holds a secret that was set, or was logged", code)
		}
	}
	if mode := servertest.Must(os.Stat(database + ".secrets"))(t).Mode().Perm(); mode != 0o600 {
		t.Errorf("the file's mode is %v", mode)
	}
}

func TestPostgreSQLNeedsItsSecretsGiven(t *testing.T) {
	t.Parallel()
	p := start(t, nil, "serve", "--listen=127.0.0.1:0", "--database", testenv.PostgresURL(t))
	if code := p.wait(); code == 0 || !strings.Contains(p.output.String(), "CRONBRIDGE_API_TOKEN") {
		t.Errorf("exit code %d and %q", code, p.output.String())
	}
}
