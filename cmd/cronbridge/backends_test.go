package main

import (
	"log/slog"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/alecthomas/kong"

	"github.com/cronbridge/cronbridge/internal/fakes"
	"github.com/cronbridge/cronbridge/providers"
	"github.com/cronbridge/cronbridge/translate"
)

// startFakeBackends starts all three fakes, sets their variables, and returns their flags.
func startFakeBackends(t *testing.T) (clouds []*fakes.Cloud, args []string) {
	t.Helper()
	for _, backend := range []translate.Backend{translate.AWS, translate.GCP, translate.Kubernetes} {
		cloud := fakes.New(t, backend, fakes.Options{})
		for _, variable := range cloud.Env {
			name, value, _ := strings.Cut(variable, "=")
			t.Setenv(name, value)
		}
		clouds, args = append(clouds, cloud), append(args, cloud.Flags...)
	}
	return clouds, args
}

func openBackendArgs(t *testing.T, required translate.Backend, args ...string) ([]providers.Provider, error) {
	t.Helper()
	var flags backendFlags
	if _, err := kong.Must(&flags).Parse(args); err != nil {
		t.Fatal(err)
	}
	return flags.open(t.Context(), required, time.Now, slog.New(slog.DiscardHandler))
}

func TestBackendFlagsOpenAllThreeAtOnce(t *testing.T) {
	clouds, args := startFakeBackends(t)
	opened, err := openBackendArgs(t, translate.Builtin, append(args, "--aws-group", " "+fakes.AWSGroup+"\n")...)
	if err != nil || len(opened) != len(clouds) {
		t.Fatalf("open gives %d providers, %v", len(opened), err)
	}
	for i, cloud := range clouds {
		if calls := cloud.Calls(); len(calls) > 0 {
			t.Errorf("opening %s called it: %v", cloud.Backend, calls)
		}
		if got, want := opened[i].Info().Destination, cloud.Provider.Info().Destination; got != want {
			t.Errorf("the destination is %q, want %q", got, want)
		}
		cloud.Plant("cb-1")
		if names, err := opened[i].List(t.Context(), "cb-"); err != nil || !slices.Equal(names, []string{"cb-1"}) {
			t.Errorf("%s lists %q, %v", cloud.Backend, names, err)
		}
	}

	if opened, err := openBackendArgs(t, translate.Builtin, "--public-url", "https://cronbridge.invalid"); err != nil || len(opened) > 0 {
		t.Errorf("--public-url alone gives %d providers, %v", len(opened), err)
	}
}

func TestBackendMistakesNameTheFlag(t *testing.T) {
	_, good := startFakeBackends(t)
	wantError := func(want string, required translate.Backend, args ...string) {
		t.Helper()
		if _, err := openBackendArgs(t, required, args...); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("open gives %v, want %q and no password", err, want)
		}
	}
	wantError("set --aws-target-arn, --aws-role-arn, --aws-group", translate.AWS)
	wantError("set --gcp-location, --gcp-service-account, --public-url", translate.Builtin, "--gcp-project", "p")
	wantError("set --kubernetes-image, --kubernetes-url", translate.Kubernetes)
	wantError("--public-url is not", translate.Kubernetes, "--kubernetes-image", "image", "--public-url", "cronbridge.invalid")
	for _, mistake := range [][2]string{
		{"--aws-target-arn", "arn:aws:events:us-east-1:123456789012:api-destination/cronbridge/1"},
		{"--aws-target-arn", "arn:aws:events:eu-west-1:123456789012:event-bus/cronbridge"},
		{"--aws-role-arn", "cronbridge"},
		{"--aws-group", "two words"},
		{"--aws-dead-letter-arn", "arn:aws:sqs:us-east-1:123456789012:ticks.fifo"},
		{"--gcp-project", "My Project"},
		{"--gcp-location", "locations/europe-west1"},
		{"--gcp-service-account", "someone@example.com"},
		{"--gcp-keys-url", "http://keys.invalid"},
		{"--public-url", "http://cronbridge.invalid"},
		{"--public-url", "https://admin:hunter2@cronbridge.invalid"},
		{"--kubernetes-image", "https://registry.invalid/cronbridge"},
		{"--kubernetes-namespace", "Cron_Bridge"},
		{"--kubernetes-secret", "hunter2="},
		{"--kubernetes-url", "http://cronbridge/?token=hunter2"},
	} {
		wantError(mistake[0]+" ", translate.Builtin, slices.Concat(good, mistake[:])...)
	}

	t.Setenv("KUBECONFIG", os.DevNull)
	t.Setenv("KUBERNETES_SERVICE_HOST", "")
	wantError("set KUBECONFIG", translate.Builtin, good...)
}
