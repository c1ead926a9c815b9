package store

import (
	"context"
	"time"

	"github.com/cronbridge/cronbridge/client"
)

// Tick is one firing of a timer.
type Tick struct {
	TickKey
	Source  client.Source
	JobID   int64  // the job that passes it to the subscribers; 0 once all have had it
	Reached string // the last subscriber that is known to have had it
}

// TickKey is what a tick's repeats have in common.
type TickKey struct {
	Timer string
	At    Instant
}

func (t *Tick) fields() fields {
	return fields{
		text("timer", &t.Timer),
		instant("scheduled_at", &t.At),
		text("source", (*string)(&t.Source)),
		number("job_id", &t.JobID),
		text("reached", &t.Reached),
	}
}

// RecordedTicks reports which of some ticks have a row. It may report others too.
func (r Reader) RecordedTicks(ctx context.Context, keys []TickKey) (map[TickKey]bool, error) {
	recorded := map[TickKey]bool{}
	if len(keys) == 0 {
		return recorded, nil
	}
	timers, times := make([]string, len(keys)), make([]int64, len(keys))
	for i, key := range keys {
		timers[i], times[i] = key.Timer, int64(key.At)
	}
	err := visitRows(ctx, r, func(t *Tick) { recorded[t.TickKey] = true }, "FROM ticks WHERE timer IN ? AND scheduled_at IN ?", timers, times)
	return recorded, err
}

// AddTicks records new ticks, and that their timers fired now.
func (tx *Tx) AddTicks(ctx context.Context, ticks []*Tick, now Instant) error {
	if err := insertRows(ctx, tx, "ticks", ticks, ""); err != nil {
		return err
	}
	timers := make([]string, len(ticks))
	for i, t := range ticks {
		timers[i] = t.Timer
	}
	_, err := tx.exec(ctx, "UPDATE timers SET fired_at = ? WHERE name IN ?", now, timers)
	return err
}

// TicksOfJob lists the ticks that a job has yet to pass on, oldest first.
func (r Reader) TicksOfJob(ctx context.Context, jobID int64) ([]Tick, error) {
	return selectRows[Tick](ctx, r, "FROM ticks WHERE job_id > 0 AND job_id = ? ORDER BY scheduled_at, timer", jobID)
}

// SaveTicks records how far a job has got with some ticks, unless they have been given another.
func (s *Store) SaveTicks(ctx context.Context, jobID int64, ticks []Tick) error {
	rows := make([]*Tick, len(ticks))
	for i := range ticks {
		rows[i] = &ticks[i]
	}
	return s.Update(ctx, func(ctx context.Context, tx *Tx) error {
		held, err := column[string](ctx, tx.Reader, "SELECT timer FROM ticks WHERE job_id > 0 AND job_id = ? FOR UPDATE", jobID)
		if err != nil || len(held) == 0 {
			return err
		}
		return insertRows(ctx, tx, "ticks", rows, "ON CONFLICT (timer, scheduled_at) DO UPDATE SET job_id = excluded.job_id, reached = excluded.reached")
	})
}

// TickJobs lists the jobs that have ticks to pass on.
func (r Reader) TickJobs(ctx context.Context) ([]int64, error) {
	return column[int64](ctx, r, "SELECT DISTINCT job_id FROM ticks WHERE job_id > 0")
}

// HandOverTicks gives the ticks of one job to another.
func (tx *Tx) HandOverTicks(ctx context.Context, from, to int64) error {
	_, err := tx.exec(ctx, "UPDATE ticks SET job_id = ? WHERE job_id > 0 AND job_id = ?", to, from)
	return err
}

// PruneTicks deletes the finished ticks from before some time, a few minutes' worth to a transaction.
func (s *Store) PruneTicks(ctx context.Context, before Instant) error {
	for {
		oldest, err := one[Instant](ctx, s.Reader, "SELECT scheduled_at FROM ticks WHERE scheduled_at < ? AND job_id = 0 ORDER BY scheduled_at LIMIT 1", before)
		if err != nil || oldest == 0 {
			return err
		}
		if _, err := s.exec(ctx, "DELETE FROM ticks WHERE scheduled_at < ? AND job_id = 0", min(oldest.Add(10*time.Minute), before)); err != nil {
			return err
		}
	}
}
