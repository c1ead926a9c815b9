package runs

import (
	"context"
	"slices"
	"time"

	"github.com/riverqueue/river"

	"github.com/cronbridge/cronbridge/client"
	"github.com/cronbridge/cronbridge/internal/store"
)

// tickRescueAge is how long a job may hold ticks. It is short, since passing one on twice is harmless.
const tickRescueAge = 2 * sendWindow

// tickJob stands for the timers' ticks that carry its id, and passes them to their subscribers.
type tickJob struct{}

func (tickJob) Kind() string { return "tick" }

// judge gives each tick its result: a schedule's at the gate, and a timer's by recording it.
func (s *Service) judge(ctx context.Context, ticks []*tick) error {
	ofTimer := func(t *tick) bool { return t.Timer != "" }
	if !slices.ContainsFunc(ticks, ofTimer) {
		return s.ticks.do(ctx, ticks)
	}
	ofTimers := slices.DeleteFunc(slices.Clone(ticks), func(t *tick) bool { return !ofTimer(t) })
	if err := s.timerTicks.do(ctx, ofTimers); err != nil || len(ofTimers) == len(ticks) {
		return err
	}
	return s.ticks.do(ctx, slices.DeleteFunc(slices.Clone(ticks), ofTimer))
}

func tickKey(invocation client.Invocation) store.TickKey {
	return store.TickKey{Timer: invocation.Timer, At: store.At(invocation.ScheduledTime.Truncate(time.Minute))}
}

// recordTicks commits many callers' ticks with one job. It reads no subscriber, so
// a provider gets its answer as soon for a hundred thousand as for one.
func (s *Service) recordTicks(ctx context.Context, requests [][]*tick) error {
	ticks := slices.Concat(requests...)
	keys, names := make([]store.TickKey, len(ticks)), make([]string, len(ticks))
	for i, t := range ticks {
		keys[i], names[i] = tickKey(t.Invocation), t.Timer
	}
	return s.store.Update(ctx, func(ctx context.Context, tx *store.Tx) error {
		recorded, err := tx.RecordedTicks(ctx, keys)
		if err != nil {
			return err
		}
		timers, err := tx.Timers(ctx, names)
		if err != nil {
			return err
		}
		now, err := tx.Now(ctx)
		if err != nil {
			return err
		}
		var added []*store.Tick
		for i, t := range ticks {
			if t.judgeTimer(timers[t.Timer], recorded[keys[i]], keys[i].At, now); t.result.Outcome == client.OutcomeAccepted {
				recorded[keys[i]], added = true, append(added, &store.Tick{TickKey: keys[i], Source: t.Source})
			}
		}
		if len(added) == 0 {
			return nil
		}
		job, err := s.enqueueTickJob(ctx, tx)
		if err != nil {
			return err
		}
		for _, row := range added {
			row.JobID = job
		}
		return tx.AddTicks(ctx, added, now)
	})
}

func (t *tick) judgeTimer(timer *store.Timer, recorded bool, at, now store.Instant) {
	t.early = 0
	switch {
	case recorded:
		t.result = client.Result{Outcome: client.OutcomeDuplicate}
	case timer == nil, t.Source != client.SourceExternal && t.Source != client.Source(timer.Backend):
		t.result = client.Result{Outcome: client.OutcomeIgnored, Reason: client.ReasonUnknownTimer}
	case at <= 0:
		t.result = client.Result{Outcome: client.OutcomeIgnored, Reason: client.ReasonBeforeActive}
	case at > now.Add(maxEarly):
		t.result = client.Result{Outcome: client.OutcomeIgnored, Reason: client.ReasonTooEarly}
	case at > now:
		t.result, t.early = client.Result{Outcome: client.OutcomeDeferred, Reason: client.ReasonTooEarly}, at.Sub(now)
	default:
		t.result = client.Result{Outcome: client.OutcomeAccepted}
	}
}

func (s *Service) enqueueTickJob(ctx context.Context, tx *store.Tx) (int64, error) {
	ids, err := tx.Enqueue(ctx, s.jobs, []river.InsertManyParams{{Args: tickJob{}}})
	if err != nil {
		return 0, err
	}
	return ids[0], nil
}

// allRecorded reports whether every one of some timers' ticks is a repeat.
func (s *Service) allRecorded(ctx context.Context, keys []store.TickKey) (bool, error) {
	recorded, err := s.store.RecordedTicks(ctx, keys)
	return !slices.ContainsFunc(keys, func(key store.TickKey) bool { return !recorded[key] }), err
}

// fanOut passes a job's ticks through the gate for each subscriber that is due. After
// a few seconds it records how far it has got, and puts the job back.
func (s *Service) fanOut(ctx context.Context, job *river.Job[tickJob]) error {
	began := time.Now()
	// A schedule that subscribes after this has settled these ticks' times itself.
	if err := s.store.AwaitTimers(ctx); err != nil {
		return err
	}
	rows, err := s.store.TicksOfJob(ctx, job.ID)
	if err != nil {
		return err
	}
	left := rows
	for len(left) > 0 && !s.stopping() && time.Since(began) < sendWindow {
		var batch []*tick
		if batch, left, err = s.nextSubscribers(ctx, left); err != nil {
			return err
		}
		if len(batch) == 0 {
			continue
		}
		if err := s.ticks.do(ctx, batch); err != nil {
			return err
		}
		if slices.ContainsFunc(batch, func(t *tick) bool { return t.early > 0 }) { // the clock has stepped back
			return river.JobSnooze(time.Second)
		}
	}
	if err := s.store.SaveTicks(ctx, job.ID, rows); err != nil || len(left) == 0 {
		return err
	}
	return river.JobSnooze(0)
}

// nextSubscribers makes a batch for the gate. It notes its progress in the rows, and returns those that have more.
func (s *Service) nextSubscribers(ctx context.Context, rows []store.Tick) (batch []*tick, left []store.Tick, err error) {
	for len(rows) > 0 && len(batch) < ticksPerBatch {
		row, room := &rows[0], ticksPerBatch-len(batch)
		ids, err := s.store.DueSubscribers(ctx, row.Timer, row.At, row.Reached, room)
		if err != nil {
			return nil, nil, err
		}
		for _, id := range ids {
			batch = append(batch, &tick{Invocation: client.Invocation{ScheduleID: id, ScheduledTime: row.At.Time(), Source: row.Source}})
			row.Reached = id
		}
		if len(ids) < room {
			row.JobID, row.Reached, rows = 0, "", rows[1:]
		}
	}
	return batch, rows, nil
}

func (s *Service) stopping() bool {
	select {
	case <-s.draining:
		return true
	default:
		return false
	}
}

// rescueTicks gives a new job to the ticks whose own is over, or has been running for longer than age.
func (s *Service) rescueTicks(ctx context.Context, age time.Duration) error {
	owed, err := s.store.TickJobs(ctx)
	if err != nil {
		return err
	}
	lost, err := s.lostJobs(ctx, owed, min(age, tickRescueAge))
	if err != nil || len(lost) == 0 {
		return err
	}
	return s.store.Update(ctx, func(ctx context.Context, tx *store.Tx) error {
		for _, old := range lost {
			job, err := s.enqueueTickJob(ctx, tx)
			if err != nil {
				return err
			}
			if err := tx.HandOverTicks(ctx, old, job); err != nil {
				return err
			}
		}
		return nil
	})
}
