package fakes

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/cronbridge/cronbridge/providers"
	"github.com/cronbridge/cronbridge/translate"
)

// Delivery is one attempt to call the server, and how it went.
type Delivery struct {
	providers.Tick

	At      time.Time // when it was due to be sent
	Attempt int       // from 1

	Status     int   // zero if there was no answer
	Err        error // why there was none
	Body       string
	RetryAfter time.Duration
}

// attempt is a callback on its way. It outlives its timer, as real ones do.
type attempt struct {
	Delivery
	timer timer
}

// route is where callbacks go.
type route struct {
	send  func(*http.Request) (*http.Response, error)
	token string
}

// SendTo has callbacks sent to the server at an address, whichever the timers hold.
func (c *Cloud) SendTo(address, token string) {
	c.t.Helper()
	server, err := url.Parse(address)
	if err != nil {
		c.t.Fatal(err)
	}
	transport := &http.Transport{DisableKeepAlives: true, ResponseHeaderTimeout: patience}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.route = route{token: token, send: func(r *http.Request) (*http.Response, error) {
		r.URL.Scheme, r.URL.Host, r.Host = server.Scheme, server.Host, server.Host
		return transport.RoundTrip(r)
	}}
}

// SendToHandler has callbacks handed to a handler in this process.
func (c *Cloud) SendToHandler(handler http.Handler, token string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.route = route{token: token, send: func(r *http.Request) (*http.Response, error) {
		recorder := httptest.NewRecorder()
		r.RequestURI, r.RemoteAddr = r.URL.RequestURI(), "127.0.0.1:1"
		handler.ServeHTTP(recorder, r)
		return recorder.Result(), nil
	}}
}

// Repeat has each later tick sent this many more times than once.
func (c *Cloud) Repeat(times int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.repeats = times
}

// Delay has each later tick sent this long after its time.
func (c *Cloud) Delay(d time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.delay = d
}

// Silence has later ticks dropped without a trace, or sent again.
func (c *Cloud) Silence(silent bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.silent = silent
}

// AfterDelivery has hook called after each attempt, on Fire's goroutine and
// before the clock moves on: the place to wait for the server to settle a tick.
func (c *Cloud) AfterDelivery(hook func(Delivery)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.delivered = hook
}

// Fire plays the span (from, to]: every enabled timer ticks at each of its times
// since it was created, and the callbacks are sent in order, one at a time. It
// returns the attempts that it made.
//
// Nothing sleeps. A controlled clock is moved, forwards only, to each attempt's
// time and at last to the span's end. A failed attempt is retried as the service
// would; one that is due after the span, like a delayed one, waits for the next
// Fire. Firing a span again repeats its ticks, late.
func (c *Cloud) Fire(from, to time.Time) []Delivery {
	c.firing.Lock()
	defer c.firing.Unlock()
	var made []Delivery
	for {
		next := c.nextAttempt(&from, to)
		if next == nil {
			c.advanceClock(to)
			return made
		}
		c.advanceClock(next.At)
		if delivery, sent := c.deliver(next); sent {
			made = append(made, delivery)
		}
	}
}

// Start fires by the real clock until the test ends.
func (c *Cloud) Start() {
	ctx, stop := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() {
		for from, ticks := time.Now(), time.Tick(100*time.Millisecond); ; {
			select {
			case <-ctx.Done():
				return
			case to := <-ticks:
				c.Fire(from, to)
				from = to
			}
		}
	})
	c.t.Cleanup(func() { stop(); running.Wait() })
}

// Next returns a timer's first tick after an instant, or the zero time.
func (c *Cloud) Next(name string, after time.Time) (tick time.Time) {
	c.t.Helper()
	c.tamper(name, func(e *entry) { tick = e.nextAfter(after) })
	return tick.UTC()
}

// Callback returns what the server would get for a timer's tick, without sending it.
func (c *Cloud) Callback(name string, tick time.Time) providers.Callback {
	c.t.Helper()
	var request *http.Request
	c.tamper(name, func(e *entry) { request = e.callback(tick, c.route.token) })
	if request == nil {
		c.t.Fatalf("%s sends nothing for %q", c.Backend, name)
	}
	body, _ := io.ReadAll(request.Body)
	return providers.Callback{Header: request.Header, Body: body, Trusted: c.Backend != translate.GCP}
}

func (c *Cloud) advanceClock(to time.Time) {
	if clock := c.options.Clock; clock != nil && to.After(clock.Now()) {
		clock.Set(to)
	}
}

// nextAttempt takes the earliest attempt that is due by to. On the way it queues
// the ticks that come first, and moves the cursor past them.
func (c *Cloud) nextAttempt(cursor *time.Time, to time.Time) *attempt {
	c.mu.Lock()
	defer c.mu.Unlock()
	for {
		tick, names := c.nextTick(*cursor, to)
		if len(c.queue) > 0 {
			if first := c.queue[0]; !first.At.After(to) && (names == nil || !first.At.After(tick)) {
				c.queue = c.queue[1:]
				return first
			}
		}
		if names == nil {
			return nil
		}
		for _, name := range names {
			c.queueTick(name, tick)
		}
		*cursor = tick
	}
}

// nextTick returns the first instant in (after, to] at which timers tick, and their names.
func (c *Cloud) nextTick(after, to time.Time) (first time.Time, names []string) {
	for name, e := range c.timers {
		switch due := e.nextAfter(after); {
		case !e.enabled() || due.IsZero() || due.After(to):
		case names == nil || due.Before(first):
			first, names = due, []string{name}
		case due.Equal(first):
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return first, names
}

func (e *entry) nextAfter(after time.Time) time.Time {
	if after.Before(e.created) {
		after = e.created
	}
	if e.after.IsZero() || after.Before(e.after) || !e.due.IsZero() && !e.due.After(after) {
		e.after, e.due = after, e.next(after)
	}
	return e.due
}

func (c *Cloud) queueTick(name string, tick time.Time) {
	retrying := slices.ContainsFunc(c.queue, func(a *attempt) bool { return a.Timer == name && a.Attempt > 1 })
	if c.silent || retrying && c.Backend == translate.GCP { // Cloud Scheduler skips a tick while it retries another
		return
	}
	for range 1 + c.repeats {
		c.enqueue(&attempt{
			timer:    c.timers[name].timer,
			Delivery: Delivery{Tick: providers.Tick{Timer: name, Time: tick.UTC()}, At: tick.Add(c.delay), Attempt: 1},
		})
	}
}

// enqueue keeps the queue in order of time, and then of arrival.
func (c *Cloud) enqueue(a *attempt) {
	i, _ := slices.BinarySearchFunc(c.queue, a.At, func(queued *attempt, at time.Time) int { return cmp.Or(queued.At.Compare(at), -1) })
	c.queue = slices.Insert(c.queue, i, a)
}

func (c *Cloud) deliver(a *attempt) (Delivery, bool) {
	c.mu.Lock()
	route, hook := c.route, c.delivered
	request := a.timer.callback(a.Time, route.token)
	c.mu.Unlock()
	if request == nil {
		return Delivery{}, false
	}
	if route.send == nil {
		c.t.Errorf("the %s fake has nowhere to send a tick: set Options.URL, or call SendTo", c.Backend)
		return Delivery{}, false
	}

	done := a.Delivery
	if response, err := route.send(request); err != nil {
		done.Err = err
	} else {
		body, _ := io.ReadAll(response.Body)
		_ = response.Body.Close()
		seconds, _ := strconv.Atoi(response.Header.Get("Retry-After"))
		done.Status, done.Body, done.RetryAfter = response.StatusCode, string(body), time.Duration(seconds)*time.Second
	}
	if done.Status/100 != 2 {
		c.mu.Lock()
		if pause, again := a.timer.retry(done); again {
			a.At, a.Attempt = a.At.Add(pause), a.Attempt+1
			c.enqueue(a)
		}
		c.mu.Unlock()
	}
	if hook != nil {
		hook(done)
	}
	return done, true
}

// post returns a POST, or nil if address is not a URL.
func post(address string, body []byte, header map[string]string) *http.Request {
	request, err := http.NewRequestWithContext(context.Background(), http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return nil
	}
	for name, value := range header {
		request.Header.Set(name, value)
	}
	return request
}

// doubling is the pause after a failed attempt, from first up to longest.
func doubling(attempt int, first, longest time.Duration) time.Duration {
	return min(first<<min(attempt-1, 20), longest)
}
