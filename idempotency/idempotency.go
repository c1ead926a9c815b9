// Package idempotency makes repeats harmless, in two ways.
//
// [RunID] names an occurrence the same wherever and however often it fires, so
// that every copy of it meets the same row. [Do] answers a request that repeats
// an Idempotency-Key with the answer that the first one got.
package idempotency

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"
)

const (
	// Header carries a request's key.
	Header = "Idempotency-Key"
	// Lifetime is how long a Store keeps a key.
	Lifetime = 24 * time.Hour

	finishTimeout = 5 * time.Second
)

var (
	// ErrMismatch means that the key belongs to a different request.
	ErrMismatch = errors.New("this Idempotency-Key was used for a different request: send a new key")
	// ErrInFlight means that the first request with the key has not been answered yet.
	ErrInFlight = errors.New("a request with this Idempotency-Key is still in progress: try again shortly")
)

// Store keeps keys for their Lifetime. A hold must lapse by itself, since its
// holder may crash before it calls Finish.
type Store interface {
	// Claim takes the key for the caller. held is false if another request holds
	// it, it has an answer, or it belongs to another fingerprint. The nonce is
	// the same each time a key is claimed.
	Claim(ctx context.Context, key, fingerprint string) (r Record, held bool, err error)
	// Finish records a held key's answer. A nil answer releases the key without one.
	Finish(ctx context.Context, key string, a *Answer) error
}

// Record is what a Store knows of a key.
type Record struct {
	Fingerprint string
	Nonce       string
	Answer      *Answer // nil until one is kept
}

// Answer is an HTTP response that can be given again.
type Answer struct {
	Status int
	Body   []byte
}

// Do runs work once per key, and replays its answer to later requests with the
// same key and fingerprint. With an empty key it just runs work.
//
// An error, or an answer that work does not ask to keep, is never replayed: the
// next request runs work again. So it does if the answer could not be stored,
// which does not fail the request. Every such run gets the same nonce, and work
// that derives its ids from it (see [DerivedID]) still takes effect only once.
func Do(ctx context.Context, s Store, key, fingerprint string,
	work func(nonce string) (a Answer, keep bool, err error),
) (a Answer, replayed bool, err error) {
	if key == "" {
		a, _, err = work(rand.Text())
		return a, false, err
	}

	record, held, err := s.Claim(ctx, key, fingerprint)
	switch {
	case err != nil:
		return Answer{}, false, fmt.Errorf("claim the idempotency key: %w", err)
	case held:
		a, err = runHeld(ctx, s, key, record.Nonce, work)
		return a, false, err
	case record.Fingerprint != fingerprint:
		return Answer{}, false, ErrMismatch
	case record.Answer == nil:
		return Answer{}, false, ErrInFlight
	default:
		return *record.Answer, true, nil
	}
}

// runHeld runs work and gives the key back, even if work panics or the caller
// has hung up, which is just when a repeat is likeliest.
func runHeld(ctx context.Context, s Store, key, nonce string, work func(string) (Answer, bool, error)) (Answer, error) {
	var kept *Answer
	defer func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), finishTimeout)
		defer cancel()
		_ = s.Finish(ctx, key, kept) // the work is done, and the nonce makes a repeat safe
	}()
	answer, keep, err := work(nonce)
	if keep && err == nil {
		kept = &answer
	}
	return answer, err
}
