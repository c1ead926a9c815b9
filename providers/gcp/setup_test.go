package gcp_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cronbridge/cronbridge/internal/testenv"
)

// stubGcloud logs its calls, and finds what is described only if $EXISTS is set.
const stubGcloud = `#!/bin/sh
echo "$*" >>"$LOG"
case $3 in describe) [ -n "$EXISTS" ] ;; *) echo chatter ;; esac
`

// This checks the script's own logic. Only Google can check its commands.
func TestSetupMakesWhatIsMissing(t *testing.T) {
	shell := testenv.Tool(t, "sh")
	for exists, creations := range map[string]int{"": 3, "yes": 0} {
		dir := t.TempDir()
		log := filepath.Join(dir, "log")
		if err := os.WriteFile(filepath.Join(dir, "gcloud"), []byte(stubGcloud), 0o700); err != nil {
			t.Fatal(err)
		}
		setup := exec.CommandContext(t.Context(), shell, "../../deploy/gcp/setup.sh", "acme", "europe-west1")
		setup.Env = []string{"PATH=" + dir + ":/usr/bin:/bin", "LOG=" + log, "EXISTS=" + exists}
		settings, err := setup.Output()
		if err != nil || !strings.HasPrefix(string(settings), "# ") ||
			!strings.HasSuffix(string(settings), "export CRONBRIDGE_GCP_SERVICE_ACCOUNT=cronbridge-tick@acme.iam.gserviceaccount.com\n") {
			t.Errorf("the script printed %q, %v; want only the settings", settings, err)
		}
		calls, _ := os.ReadFile(log)
		if strings.Count(string(calls), " create ") != creations || strings.Count(string(calls), "add-iam-policy-binding") != 2 {
			t.Errorf("want %d creations and two bindings, got:\n%s", creations, calls)
		}
	}
}
