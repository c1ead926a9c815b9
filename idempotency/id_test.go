package idempotency_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/cronbridge/cronbridge/idempotency"
)

// Stored runs and hubs depend on these ids, so they may never change. They come from Python:
//
//	space = uuid.UUID("7c1f5b0e-93a4-4d62-b857-2ed06ac941f3")
//	uuid.uuid5(space, "3:run,7:default,6:digest,20:2027-01-04T08:00:00Z,")
func TestGoldenIDs(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ namespace, schedule, at, want string }{
		{"default", "digest", "2027-01-04T08:00:00Z", "14f1a9b9-c450-5b86-9194-8cd0ca6889a2"},
		{"default", "digest", "2027-01-03T22:00:00-10:00", "14f1a9b9-c450-5b86-9194-8cd0ca6889a2"},
		{"default", "digest", "2027-01-04T08:00:00.999Z", "14f1a9b9-c450-5b86-9194-8cd0ca6889a2"},
		{"default", "digest", "2027-01-04T08:00:01Z", "332ade93-d1d4-5b47-919e-769f4b0f7e2e"},
		{"staging", "digest", "2027-01-04T08:00:00Z", "31cfdbf4-2e01-5385-a8fd-8381935933b2"},
		{"default", "größe/日次", "1999-12-31T23:59:59Z", "e79d0f18-365d-50c6-84cb-f4a37c5e5cb2"},
		{"default", strings.Repeat("x", 200), "2100-01-01T00:00:00Z", "f34208a0-e4cb-53cc-a881-a3edea3086a5"},
	} {
		at, err := time.Parse(time.RFC3339, c.at)
		if err != nil {
			t.Fatal(err)
		}
		if got := idempotency.RunID(c.namespace, c.schedule, at); got != c.want {
			t.Errorf("%s, %.20s, %s: got %s, want %s", c.namespace, c.schedule, c.at, got, c.want)
		}
	}
	if got, want := idempotency.DerivedID("default", "manual", "nonce"), "a0f48cde-e99f-5188-9158-909f6150583f"; got != want {
		t.Errorf("the derived id is %s, want %s", got, want)
	}
}

func TestNoChoiceOfPartsGivesAnotherID(t *testing.T) {
	t.Parallel()
	const instant = "2027-01-04T08:00:00Z"
	at := time.Date(2027, 1, 4, 8, 0, 0, 0, time.UTC)
	parts := []string{"", "a", "A", "aa", "a/", "/a", "a,", ",a", "a:", ":a", "a\x00", "\x00a", "1:a,", "a,1:a", "run", instant}
	owners := map[string]string{}
	claim := func(id, owner string) {
		if other, taken := owners[id]; taken {
			t.Errorf("%s and %s share an id", owner, other)
		}
		owners[id] = owner
	}
	for _, first := range parts {
		for _, second := range parts {
			claim(idempotency.RunID(first, second, at), fmt.Sprintf("run %q %q", first, second))
			for _, third := range parts {
				claim(idempotency.DerivedID(first, second, third), fmt.Sprintf("derived %q %q %q", first, second, third))
			}
		}
	}
}

func ExampleRunID() {
	nineInBerlin := time.Date(2027, 1, 4, 9, 0, 0, 0, time.FixedZone("CET", 3600))
	fmt.Println(idempotency.RunID("default", "digest", nineInBerlin))
	fmt.Println(idempotency.RunID("default", "digest", nineInBerlin.UTC()))
	// Output:
	// 14f1a9b9-c450-5b86-9194-8cd0ca6889a2
	// 14f1a9b9-c450-5b86-9194-8cd0ca6889a2
}
