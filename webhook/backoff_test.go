package webhook_test

import (
	"math"
	"testing"
	"time"

	"github.com/cronbridge/cronbridge/webhook"
)

func TestBackoff(t *testing.T) {
	t.Parallel()
	const s = time.Second
	for name, c := range map[string]struct {
		backoff webhook.Backoff
		waits   []time.Duration // before jitter
	}{
		"default":       {webhook.DefaultBackoff(), []time.Duration{6 * s, 24 * s, 96 * s, 384 * s}},
		"capped":        {webhook.Backoff{Attempts: 5, Min: s, Max: 17 * s}, []time.Duration{s, 4 * s, 16 * s, 17 * s}},
		"constant":      {webhook.Backoff{Attempts: 3, Min: s, Max: s}, []time.Duration{s, s}},
		"max below min": {webhook.Backoff{Attempts: 3, Min: 5 * s}, []time.Duration{5 * s, 5 * s}},
		"no wait":       {webhook.Backoff{Attempts: 3}, []time.Duration{0, 0}},
		"one attempt":   {webhook.Backoff{Attempts: 1, Min: s, Max: s}, nil},
		"zero":          {},
	} {
		for i, least := range c.waits {
			most := min(least+least/5, max(c.backoff.Min, c.backoff.Max))
			seen := map[time.Duration]bool{}
			for range 500 {
				wait, again := c.backoff.After(i + 1)
				if !again || wait < least || wait > most {
					t.Fatalf("%s: after %d failures got %v, %v, want %v to %v", name, i+1, wait, again, least, most)
				}
				seen[wait] = true
			}
			if most > least && len(seen) < 20 {
				t.Errorf("%s: after %d failures there are only %d different waits", name, i+1, len(seen))
			}
		}
		if _, again := c.backoff.After(len(c.waits) + 1); again {
			t.Errorf("%s: there is an attempt after the last", name)
		}
	}
}

func TestBackoffNeverOverflows(t *testing.T) {
	t.Parallel()
	for _, least := range []time.Duration{1, time.Second, math.MaxInt64/4 - 1000, math.MaxInt64} {
		backoff := webhook.Backoff{Attempts: math.MaxInt, Min: least, Max: math.MaxInt64}
		previous := least
		for failures := 1; failures < 2000; failures++ {
			wait, _ := backoff.After(failures)
			if wait < previous {
				t.Fatalf("from %v, wait %d is %v, after %v", least, failures, wait, previous)
			}
			previous = wait
		}
	}
}
