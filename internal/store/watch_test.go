package store

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/cronbridge/cronbridge/internal/testenv"
)

func TestABusyTransactionKeepsUpAPulse(t *testing.T) {
	t.Parallel()
	s := open(t, testenv.PostgresURL(t))
	update(t, s, func(ctx context.Context, tx *Tx) error {
		tx.AddSchedule(Schedule{ID: "a"})
		pulses := map[string]bool{}
		testenv.Eventually(t, time.Minute, "the database has heard two pulses", func() bool {
			heard, _ := column[string](ctx, s.Reader,
				"SELECT query_start::text FROM pg_stat_activity WHERE datname = current_database() AND query = 'SELECT ''pulse'''")
			for _, at := range heard {
				pulses[at] = true
			}
			return len(pulses) >= 2
		})
		return nil
	})
	if row, err := s.Schedule(t.Context(), "a"); row == nil {
		t.Errorf("nothing was committed: %v", err)
	}
}

func TestAStatementWithNoAnswerEndsItsTransactionAndSaysSo(t *testing.T) {
	t.Parallel()
	s := open(t, testenv.PostgresURL(t))
	impatient := &Store{Reader: s.Reader, writer: s.writer}
	impatient.patience = 50 * time.Millisecond
	_, err := impatient.exec(t.Context(), "SELECT pg_sleep(600)")
	if !errors.Is(err, errNoAnswer) || !errors.Is(err, ErrUnavailable) || errors.Is(err, context.Canceled) {
		t.Errorf("got %v, which must not pass for a caller that went away", err)
	}
}
