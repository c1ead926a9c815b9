package runs

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/cronbridge/cronbridge/client"
	"github.com/cronbridge/cronbridge/internal/store"
	"github.com/cronbridge/cronbridge/schedule"
)

// detail is what only some runs have.
type detail struct {
	Missed *client.Missed `json:"missed,omitempty"`

	StartedBy string          `json:"started_by,omitempty"`
	DryRun    bool            `json:"dry_run,omitempty"`
	Payload   json.RawMessage `json:"payload,omitempty"` // in place of the definition's

	Original *original `json:"original,omitempty"`
}

// original is the failed run that a retry repeats. The retry sends what that run
// sent, but to the target as it is now, which may have been mended.
type original struct {
	ID            string        `json:"id"`
	Revision      int64         `json:"revision"`
	Timing        string        `json:"timing"`
	At            store.Instant `json:"at"`
	LastSucceeded store.Instant `json:"last_succeeded"`
}

// encode renders one of our own types for a column, with a payload's text unchanged.
func encode[T any](value T) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		panic(fmt.Sprintf("runs: encode %T: %v", value, err)) // only checked values come here
	}
	return strings.TrimSuffix(text.String(), "\n")
}

// decode reads what encode wrote. An empty column gives the zero value.
func decode[T any](column string) (value T, err error) {
	if column == "" {
		return value, nil
	}
	if json.Unmarshal([]byte(column), &value) != nil { // whose error may quote a secret
		return value, fmt.Errorf("a stored %T is damaged", value)
	}
	return value, nil
}

func readTiming(column string) (*schedule.Schedule, error) {
	timing, err := decode[schedule.Timing](column)
	if err != nil {
		return nil, err
	}
	parsed, diagnostics := schedule.Parse(timing, schedule.Defaults{})
	if parsed == nil {
		return nil, errors.New(summarize(diagnostics))
	}
	return parsed, nil
}

func readPolicy(column string) (*policy, error) {
	written, err := decode[client.Policy](column)
	if err != nil {
		return nil, err
	}
	var f findings
	p := checkPolicy(written, nil, &f)
	if f.refused() {
		return nil, errors.New(summarize(f))
	}
	return p, nil
}

// memo remembers what columns parse to, since the schedules of a burst share a few
// timings, policies and targets. What it returns must not be edited.
type memo[T any] struct {
	parse func(string) (T, error)

	mu    sync.Mutex
	known map[string]T
}

func newMemo[T any](parse func(string) (T, error)) *memo[T] {
	return &memo[T]{parse: parse, known: map[string]T{}}
}

func (m *memo[T]) get(column string) (T, error) {
	const capacity = 4096
	m.mu.Lock()
	defer m.mu.Unlock()
	if value, ok := m.known[column]; ok {
		return value, nil
	}
	value, err := m.parse(column)
	if err != nil {
		return value, err
	}
	if len(m.known) == capacity {
		clear(m.known)
	}
	m.known[column] = value
	return value, nil
}
