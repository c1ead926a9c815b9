package idempotency_test

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"sync"
	"testing"

	"github.com/cronbridge/cronbridge/idempotency"
)

// memory is a Store for one process, whose holds lapse when told to.
type memory struct {
	mu                  sync.Mutex
	records             map[string]idempotency.Record
	held                map[string]bool
	claimErr, finishErr error
}

func newMemory() *memory {
	return &memory{records: map[string]idempotency.Record{}, held: map[string]bool{}}
}

func (m *memory) Claim(_ context.Context, key, fingerprint string) (idempotency.Record, bool, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.claimErr != nil {
		return idempotency.Record{}, false, m.claimErr
	}
	record, known := m.records[key]
	if !known {
		record = idempotency.Record{Fingerprint: fingerprint, Nonce: rand.Text()}
		m.records[key] = record
	}
	if m.held[key] || record.Answer != nil || record.Fingerprint != fingerprint {
		return record, false, nil
	}
	m.held[key] = true
	return record, true, nil
}

func (m *memory) Finish(ctx context.Context, key string, a *idempotency.Answer) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if err := errors.Join(ctx.Err(), m.finishErr); err != nil {
		return err
	}
	record := m.records[key]
	record.Answer = a
	m.records[key], m.held[key] = record, false
	return nil
}

// job is work that numbers its answers, and remembers the nonces that it got.
type job struct {
	keep   bool
	err    error
	during func()
	nonces []string
}

func (j *job) run(nonce string) (idempotency.Answer, bool, error) {
	j.nonces = append(j.nonces, nonce)
	if j.during != nil {
		j.during()
	}
	return idempotency.Answer{Status: 202, Body: fmt.Appendf(nil, "run %d", len(j.nonces))}, j.keep, j.err
}

func expect(t *testing.T, s idempotency.Store, key string, j *job, body string, replayed bool) {
	t.Helper()
	a, gotReplayed, err := idempotency.Do(t.Context(), s, key, "request", j.run)
	if err != nil || a.Status != 202 || string(a.Body) != body || gotReplayed != replayed {
		t.Errorf("got %d %q, replayed %v, %v; want 202 %q, replayed %v", a.Status, a.Body, gotReplayed, err, body, replayed)
	}
}

func expectRefusal(t *testing.T, s idempotency.Store, fingerprint string, want error) {
	t.Helper()
	var j job
	if _, replayed, err := idempotency.Do(t.Context(), s, "key", fingerprint, j.run); !errors.Is(err, want) || replayed || len(j.nonces) > 0 {
		t.Errorf("got %v, replayed %v, after %d runs; want %v and no run", err, replayed, len(j.nonces), want)
	}
}

func expectOneNonce(t *testing.T, j *job) {
	t.Helper()
	if len(j.nonces) != 2 || j.nonces[0] != j.nonces[1] || j.nonces[0] == "" {
		t.Errorf("the nonces were %q, want the same one twice", j.nonces)
	}
}

func TestAKeptAnswerIsReplayed(t *testing.T) {
	t.Parallel()
	store, j := newMemory(), &job{keep: true}
	expect(t, store, "key", j, "run 1", false)
	expect(t, store, "key", j, "run 1", true)
	expectRefusal(t, store, "another request", idempotency.ErrMismatch)
	expect(t, store, "key", j, "run 1", true)
	expect(t, store, "another key", j, "run 2", false)
}

func TestWithoutAKeyEveryRequestIsNew(t *testing.T) {
	t.Parallel()
	j := &job{keep: true}
	expect(t, nil, "", j, "run 1", false)
	expect(t, nil, "", j, "run 2", false)
	if j.nonces[0] == j.nonces[1] {
		t.Errorf("both got the nonce %q", j.nonces[0])
	}
}

func TestAnAnswerThatIsNotKeptIsNotReplayed(t *testing.T) {
	t.Parallel()
	store, j := newMemory(), &job{}
	expect(t, store, "key", j, "run 1", false)
	j.keep = true
	expect(t, store, "key", j, "run 2", false)
	expect(t, store, "key", j, "run 2", true)
	expectOneNonce(t, j)
}

func TestAnErrorIsNotReplayed(t *testing.T) {
	t.Parallel()
	store, j := newMemory(), &job{keep: true, err: errors.New("the database is away")}
	if _, _, err := idempotency.Do(t.Context(), store, "key", "request", j.run); !errors.Is(err, j.err) {
		t.Errorf("got %v, want the work's error", err)
	}
	j.err = nil
	expect(t, store, "key", j, "run 2", false)
	expectOneNonce(t, j)
}

func TestARepeatInFlightIsTurnedAway(t *testing.T) {
	t.Parallel()
	store := newMemory()
	j := &job{keep: true, during: func() {
		expectRefusal(t, store, "request", idempotency.ErrInFlight)
		expectRefusal(t, store, "request", idempotency.ErrInFlight) // so the first repeat released nothing
		expectRefusal(t, store, "another request", idempotency.ErrMismatch)
	}}
	expect(t, store, "key", j, "run 1", false)
	expect(t, store, "key", j, "run 1", true)
}

func TestAPanicReleasesTheKey(t *testing.T) {
	t.Parallel()
	store, j := newMemory(), &job{keep: true, during: func() { panic("bug") }}
	func() {
		defer func() {
			if got := recover(); got != "bug" {
				t.Errorf("recovered %v, want the work's panic", got)
			}
		}()
		_, _, _ = idempotency.Do(t.Context(), store, "key", "request", j.run)
	}()
	j.during = nil
	expect(t, store, "key", j, "run 2", false)
	expectOneNonce(t, j)
}

func TestTheAnswerIsKeptForACallerThatHungUp(t *testing.T) {
	t.Parallel()
	ctx, hangUp := context.WithCancel(t.Context())
	store, j := newMemory(), &job{keep: true, during: hangUp}
	if _, _, err := idempotency.Do(ctx, store, "key", "request", j.run); err != nil {
		t.Fatal(err)
	}
	expect(t, store, "key", j, "run 1", true)
}

func TestNothingRunsIfTheKeyCannotBeClaimed(t *testing.T) {
	t.Parallel()
	store := newMemory()
	store.claimErr = errors.New("the database is away")
	expectRefusal(t, store, "request", store.claimErr)
}

func TestAnAnswerThatCannotBeStoredIsStillGiven(t *testing.T) {
	t.Parallel()
	store, j := newMemory(), &job{keep: true}
	store.finishErr = errors.New("the database is away")
	expect(t, store, "key", j, "run 1", false)
	clear(store.held) // the hold lapses
	expect(t, store, "key", j, "run 2", false)
	expectOneNonce(t, j)
}

func TestConcurrentRepeatsRunOnce(t *testing.T) {
	t.Parallel()
	store, j := newMemory(), &job{keep: true}
	var requests sync.WaitGroup
	for range 50 {
		requests.Go(func() {
			a, _, err := idempotency.Do(t.Context(), store, "key", "request", j.run)
			if string(a.Body) != "run 1" && !errors.Is(err, idempotency.ErrInFlight) {
				t.Errorf("got %q, %v", a.Body, err)
			}
		})
	}
	requests.Wait()
	if len(j.nonces) != 1 {
		t.Errorf("the work ran %d times", len(j.nonces))
	}
}
