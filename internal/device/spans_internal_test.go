package device

import (
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestSpansNeverForgetAnOccurrence(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var s spans
		var added []time.Time
		for _, minute := range rapid.SliceOfN(rapid.Int64Range(1, 200), 0, 100).Draw(t, "minutes") {
			if at := time.Unix(60*minute, 0); !s.covers(at) {
				s, added = s.with(at, at.Add(-time.Minute)), append(added, at)
			}
		}
		for _, at := range added {
			if !s.covers(at) || at.After(s.latest()) || len(s) > maxSpans {
				t.Fatalf("%v does not cover %v", s, at)
			}
		}
	})
}
