package providers_test

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/cronbridge/cronbridge/providers"
	"github.com/cronbridge/cronbridge/translate"
)

func TestPrefixNeverChanges(t *testing.T) {
	// printf 7:default | sha256sum
	if got, want := providers.Prefix("default"), "cb-3214a48d5aff-"; got != want {
		t.Errorf("Prefix = %q, want %q", got, want)
	}
}

func TestNameDependsOnEveryPart(t *testing.T) {
	info := providers.Info{Backend: translate.GCP, Destination: "a"}
	timer := translate.Timer{Expression: "0 9 * * *", Timezone: "UTC"}
	portable := regexp.MustCompile(`^[a-z0-9-]{1,52}$`)
	seen := map[string]bool{}
	for change, name := range map[string]string{
		"nothing":     providers.Name("default", info, timer),
		"namespace":   providers.Name(strings.Repeat("Büro ", 50), info, timer),
		"backend":     providers.Name("default", providers.Info{Backend: translate.Kubernetes, Destination: "a"}, timer),
		"destination": providers.Name("default", providers.Info{Backend: translate.GCP, Destination: "b"}, timer),
		"expression":  providers.Name("default", info, translate.Timer{Expression: "0 8 * * *", Timezone: "UTC"}),
		"zone":        providers.Name("default", info, translate.Timer{Expression: "0 9 * * *", Timezone: "Asia/Tokyo"}),
	} {
		if seen[name] || !portable.MatchString(name) {
			t.Errorf("changing %s gives %q, which is taken or not portable", change, name)
		}
		if ours := strings.HasPrefix(name, providers.Prefix("default")); ours == (change == "namespace") {
			t.Errorf("changing %s gives %q; in the default namespace: %t", change, name, ours)
		}
		seen[name] = true
	}
}

func TestRateIsNamedByItsPhase(t *testing.T) {
	start := time.Date(2027, 1, 4, 8, 0, 0, 0, time.UTC)
	name := func(later time.Duration) string {
		rate := translate.Timer{Expression: "rate(90 minutes)", Timezone: "UTC", Start: start.Add(later)}
		return providers.Name("default", providers.Info{Backend: translate.AWS}, rate)
	}
	if name(0) != name(3*time.Hour) {
		t.Error("a later start in the same phase changed the name")
	}
	if name(0) == name(time.Hour) {
		t.Error("another phase kept the name")
	}
}
