package runs

import "sync"

// origins limits the requests in flight to each target, so that a burst does
// not flatten a hub and a slow hub delays only its own runs.
type origins struct {
	limit int

	mu     sync.Mutex
	active map[string]*origin
}

type origin struct {
	turn  chan struct{} // held by the one job that is starting sends, so the others hold no payloads
	slots chan struct{} // one for each request in flight
	idle  chan func()   // received from by senders with nothing to do, and closed with the last job
	jobs  int
}

// send runs an attempt on a sender that is idle, or else on a new one. Growing
// a new goroutine's stack for every request would cost a twentieth of a burst.
func (o *origin) send(attempt func()) {
	select {
	case o.idle <- attempt:
	default:
		go func() {
			for ; attempt != nil; attempt = <-o.idle {
				attempt()
			}
		}()
	}
}

func newOrigins(limit int) *origins {
	return &origins{limit: limit, active: map[string]*origin{}}
}

// join returns an origin's limits. Call leave once the job's requests have ended.
func (os *origins) join(name string) (o *origin, leave func()) {
	os.mu.Lock()
	defer os.mu.Unlock()
	if o = os.active[name]; o == nil {
		o = &origin{turn: make(chan struct{}, 1), slots: make(chan struct{}, os.limit), idle: make(chan func())}
		os.active[name] = o
	}
	o.jobs++
	return o, func() {
		os.mu.Lock()
		defer os.mu.Unlock()
		if o.jobs--; o.jobs == 0 {
			close(o.idle)
			delete(os.active, name)
		}
	}
}
