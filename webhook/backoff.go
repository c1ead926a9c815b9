package webhook

import (
	"math"
	"math/rand/v2"
	"time"
)

// Backoff spaces the attempts at one run. The first wait is Min, and each
// later one is four times as long, up to Max: a blip costs seconds, and a few
// attempts still outlast a deploy.
type Backoff struct {
	Attempts int // in all, the first included
	Min, Max time.Duration
}

// DefaultBackoff makes five attempts within about ten minutes.
func DefaultBackoff() Backoff {
	return Backoff{Attempts: 5, Min: 6 * time.Second, Max: 10 * time.Minute}
}

// After returns how long to wait once so many attempts have failed, jitter
// included, or false if they are used up.
func (b Backoff) After(failedAttempts int) (time.Duration, bool) {
	if failedAttempts >= b.Attempts {
		return 0, false
	}
	if b.Min <= 0 {
		return 0, true
	}
	ceiling := max(b.Min, b.Max)
	wait := float64(b.Min) * math.Pow(4, float64(max(failedAttempts-1, 0)))
	if wait >= float64(ceiling) {
		return ceiling, true
	}
	return min(jitter(time.Duration(wait)), ceiling), true
}

// jitter lengthens a wait by up to a fifth, so that runs that were turned away
// together do not come back together.
func jitter(wait time.Duration) time.Duration {
	return wait + rand.N(min(wait/5, math.MaxInt64-wait)+1)
}
