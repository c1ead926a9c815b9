package runs

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/riverqueue/river"

	"github.com/cronbridge/cronbridge/internal/store"
	"github.com/cronbridge/cronbridge/webhook"
)

// staleAfter is how long a job trusts its list of runs. While it waits for a
// slow target, a run may be cancelled, or given to another job.
const staleAfter = 250 * time.Millisecond

// errPutBack means that a job has runs left, and may start no more sends.
var errPutBack = errors.New("the job's time for sending is over")

// courier delivers one job's runs.
type courier struct {
	service  *Service
	jobID    int64
	origin   *origin
	window   <-chan struct{} // closed when it may start no more sends
	started  map[string]bool
	recorded sync.WaitGroup
}

// deliver makes one attempt at each of a job's runs, and returns once the outcomes are recorded.
func (s *Service) deliver(ctx context.Context, job *river.Job[deliveryJob]) error {
	window, cancel := context.WithTimeout(ctx, sendWindow)
	defer cancel()
	origin, leave := s.origins.join(job.Args.Origin)
	defer leave()

	c := &courier{service: s, jobID: job.ID, origin: origin, window: window.Done(), started: map[string]bool{}}
	err := c.sendAll(ctx)
	c.recorded.Wait()
	if errors.Is(err, errPutBack) {
		return river.JobSnooze(0)
	}
	return err
}

func (c *courier) sendAll(ctx context.Context) error {
	if !c.acquire(c.origin.turn) {
		return errPutBack
	}
	defer func() { <-c.origin.turn }()

	var waiting []store.Delivery
	var readAt time.Time
	for first := true; first || len(waiting) > 0; first = false {
		if !c.acquire(c.origin.slots) {
			return errPutBack
		}
		if time.Since(readAt) > staleAfter {
			var err error
			if waiting, err = c.unsent(ctx); err != nil || len(waiting) == 0 {
				<-c.origin.slots
				return err
			}
			readAt = time.Now()
		}
		next := &waiting[0]
		waiting, c.started[next.ID] = waiting[1:], true
		c.recorded.Add(1)
		c.origin.send(func() { c.attempt(ctx, next) })
	}
	return nil
}

// acquire takes a place in a semaphore, unless it is too late to start a send.
func (c *courier) acquire(semaphore chan struct{}) bool {
	select {
	case <-c.window:
		return false
	case <-c.service.draining:
		return false
	default:
	}
	select {
	case semaphore <- struct{}{}:
		return true
	case <-c.window:
	case <-c.service.draining:
	}
	return false
}

func (c *courier) unsent(ctx context.Context) ([]store.Delivery, error) {
	deliveries, err := c.service.store.Deliveries(ctx, c.jobID)
	return slices.DeleteFunc(deliveries, func(d store.Delivery) bool { return c.started[d.ID] }), err
}

// attempt sends one webhook, gives up its slot, and hands the outcome on.
func (c *courier) attempt(ctx context.Context, d *store.Delivery) {
	s := c.service
	o := outcome{RunRef: d.RunRef, jobID: c.jobID, at: s.cfg.Now()}
	began := time.Now()
	if m, err := s.compose(d); err != nil {
		o.reply = webhook.Reply{Verdict: webhook.Failed, Unsent: true, Message: "this server cannot read the run: " + err.Error()}
	} else {
		sending, cancel := context.WithTimeout(context.WithoutCancel(ctx), webhook.Timeout)
		o.policy, o.reply = m.policy, s.cfg.Sender.Send(sending, m.target, m.firing)
		cancel()
	}
	o.took = time.Since(began)
	<-c.origin.slots
	s.metrics.deliveries.WithLabelValues(o.reply.Verdict.String()).Inc()
	c.record(ctx, o)
}

// record keeps trying for as long as the job lasts, since an outcome that is lost
// means that the webhook is sent again.
func (c *courier) record(ctx context.Context, o outcome) {
	c.service.outcomes.add(o, func(err error) {
		if err == nil || ctx.Err() != nil {
			c.recorded.Done()
		} else {
			time.AfterFunc(outcomeRetry, func() { c.record(ctx, o) })
		}
	})
}
