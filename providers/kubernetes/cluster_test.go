package kubernetes_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/cronbridge/cronbridge/internal/fakes"
	"github.com/cronbridge/cronbridge/providers"
	"github.com/cronbridge/cronbridge/providers/providertest"
	"github.com/cronbridge/cronbridge/translate"
)

func TestAgainstRealCluster(t *testing.T) {
	const token, path = "invoke-token", "/$(CRONBRIDGE_INVOKE_TOKEN)/a$$b" // which the kubelet must leave alone
	callbacks := make(chan providers.Callback, 1)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != path+"/v1/invocations" {
			http.NotFound(w, r)
			return
		}
		body, _ := io.ReadAll(r.Body)
		callbacks <- providers.Callback{Header: r.Header, Body: body, Trusted: r.Header.Get("Authorization") == "Bearer "+token}
		w.WriteHeader(http.StatusAccepted)
		fmt.Fprint(w, `{"outcome":"accepted"}`)
	}))
	defer server.Close()
	cluster := fakes.StartCluster(t, server.URL+path, token)
	binary := filepath.Join(t.TempDir(), "cronbridge")
	if output, err := exec.CommandContext(t.Context(), "go", "build", "-o", binary, "../../cmd/cronbridge").CombinedOutput(); err != nil {
		t.Fatalf("build: %v\n%s", err, output)
	}

	patch := func(t *testing.T, name, operation, field, value string) {
		t.Helper()
		cluster.Kubectl(t, "patch", "cronjob", name, "--type=json", "--patch", fmt.Sprintf(`[{"op":%q,"path":"/spec/%s","value":%s}]`, operation, field, value))
	}
	providertest.Run(t, providertest.Subject{
		Provider: cluster.Provider,
		Disable:  func(t *testing.T, name string) { patch(t, name, "replace", "suspend", "true") },
		Change:   func(t *testing.T, name string) { patch(t, name, "replace", "schedule", `"44 4 4 4 *"`) },
		Tick: func(t *testing.T, name string) (providers.Callback, time.Time) {
			cluster.Backdate(t, name)
			run := cluster.RunPod(t, binary, name) // that there is a Pod shows that it meets the restricted profile
			if run.ExitCode != 0 {
				t.Fatalf("the Pod failed: %+v", run)
			}
			return <-callbacks, run.Scheduled
		},
	})

	yearly := func(name string) providers.Timer {
		timer := providers.Timer{Name: name, Timer: translate.Timer{Expression: "0 0 2 2 *", Timezone: "UTC"}}
		if _, err := cluster.Provider.Create(t.Context(), timer); err != nil {
			t.Fatal(err)
		}
		return timer
	}
	t.Run("drift", func(t *testing.T) {
		const container = "jobTemplate/spec/template/spec/containers/0/"
		for i, c := range []struct{ operation, field, value, want string }{
			{"add", container + "env/0", `{"name":"INJECTED","value":"1"}`, ""},
			{"replace", container + "env", "[]", "environment changed"},
			{"replace", container + "image", `"other"`, "image changed"},
			{"add", container + "command", `["true"]`, "command changed"},
			{"add", "jobTemplate/spec/parallelism", "0", "disabled"},
			{"replace", "concurrencyPolicy", `"Forbid"`, "concurrency policy changed"},
			{"replace", "startingDeadlineSeconds", "1", "deadline changed"},
		} {
			timer := yearly(fmt.Sprint("cb-drift-", i))
			patch(t, timer.Name, c.operation, c.field, c.value)
			if got, err := cluster.Provider.Read(t.Context(), timer); err != nil || got.Drift != c.want {
				t.Errorf("changing %s gives drift %q, %v; want %q", c.field, got.Drift, err, c.want)
			}
		}
	})

	t.Run("a Job made by hand", func(t *testing.T) {
		cluster.Kubectl(t, "create", "job", "by-hand", "--from=cronjob/"+yearly("cb-manual").Name)
		if run := cluster.RunPod(t, binary, "by-hand"); run.ExitCode != 1 || !strings.Contains(run.Output, "no scheduled time") || len(callbacks) > 0 {
			t.Errorf("the Pod gave %+v and %d callbacks, want a failure and none", run, len(callbacks))
		}
	})

	t.Run("the shipped manifests", func(t *testing.T) {
		got := cluster.Kubectl(t, "apply", "--server-side", "--dry-run=server", "--kustomize", "../../deploy/kubernetes")
		if !strings.Contains(got, "deployment.apps/cronbridge") {
			t.Errorf("kubectl applied only:\n%s", got)
		}
	})
}
