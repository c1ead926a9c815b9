package testenv

import (
	"testing"
	"time"
)

// shortestLimit is the least time that the server gives its database for anything.
const shortestLimit = 5 * time.Second

// DespiteStalls calls try, and calls it again if it fails so slowly that a time
// limit may have run out on a stalled machine. A prompt failure is final.
func DespiteStalls(t testing.TB, try func() error) error {
	t.Helper()
	const tries = 3
	for n := 1; ; n++ {
		began := time.Now()
		err := try()
		took := time.Since(began)
		if err == nil || took < shortestLimit || n == tries || t.Context().Err() != nil {
			return err
		}
		t.Logf("trying again what failed after %v: %v", took.Round(time.Second), err)
	}
}
