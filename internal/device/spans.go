package device

import (
	"slices"
	"time"
)

// spans are the stretches of time in which a schedule's occurrences have been
// settled, oldest first. They outlive the holding, so no update, rollback or
// change of the clock runs an occurrence again. A single high-water mark would
// do as much, but one leap of the clock into the future would then stop the
// schedule until that future came.
type spans []span

type span struct {
	First time.Time `json:"first"`
	Last  time.Time `json:"last"`
}

// maxSpans bounds a schedule's record. Joining two spans forgets only what did not run between them.
const maxSpans = 16

func (s spans) covers(at time.Time) bool {
	return slices.ContainsFunc(s, func(one span) bool { return !at.Before(one.First) && !at.After(one.Last) })
}

func (s spans) latest() time.Time {
	if len(s) == 0 {
		return time.Time{}
	}
	return s[len(s)-1].Last
}

// with adds an occurrence that is not covered. It lengthens the span that ends
// with the previous occurrence, if there is one.
func (s spans) with(at, previous time.Time) spans {
	i, _ := slices.BinarySearchFunc(s, at, func(one span, at time.Time) int { return one.First.Compare(at) })
	if i > 0 && s[i-1].Last.Equal(previous) {
		s[i-1].Last = at
		return s
	}
	if s = slices.Insert(s, i, span{at, at}); len(s) <= maxSpans {
		return s
	}
	gap := func(i int) time.Duration { return s[i].First.Sub(s[i-1].Last) }
	narrowest := 1
	for i := 2; i < len(s); i++ {
		if gap(i) < gap(narrowest) {
			narrowest = i
		}
	}
	s[narrowest-1].Last = s[narrowest].Last
	return slices.Delete(s, narrowest, narrowest+1)
}
