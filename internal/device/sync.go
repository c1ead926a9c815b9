package device

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/cronbridge/cronbridge/client"
	"github.com/cronbridge/cronbridge/internal/handover"
)

const (
	callTimeout  = time.Minute
	maxPlanBytes = 64 << 20

	// reportDelay lets the runs of one burst go in one call.
	reportDelay = time.Second

	// maxSkew is how far the device's clock may be from the server's without a warning.
	maxSkew = time.Minute
)

// Server is how an agent reaches its server.
type Server struct {
	URL       string
	Token     string
	Poll      time.Duration // between calls when there is nothing to say
	Transport http.RoundTripper
}

// errUnanswered marks a call that is worth making again.
var errUnanswered = errors.New("no answer from the server")

// keepInTouch calls the server until ctx ends.
func (a *Agent) keepInTouch(ctx context.Context) error {
	var trouble string // the last that was logged
	for ctx.Err() == nil {
		more, err := a.sync(ctx)
		finished := a.finished
		switch {
		case ctx.Err() != nil:
			return nil
		case errors.Is(err, errUnanswered):
			if trouble != err.Error() {
				a.cfg.Log.Warn("going on offline: if this lasts, check --url and the network", "error", err)
			}
			trouble, finished = err.Error(), nil
		case err != nil:
			return err
		case trouble != "":
			a.cfg.Log.Info("the server answers again")
			trouble = ""
		}
		if more {
			continue
		}
		poll := a.cfg.Server.Poll
		select {
		case <-time.After(poll - rand.N(poll/5+1)): // so that a fleet does not call in step
		case <-finished:
			select {
			case <-time.After(reportDelay):
			case <-ctx.Done():
			}
		case <-ctx.Done():
		}
	}
	return nil
}

// sync makes one call and follows its answer. It reports whether there is more to say at once.
func (a *Agent) sync(ctx context.Context) (more bool, err error) {
	a.mu.Lock()
	call := a.standing()
	runs, last, err := a.state.unreported(handover.RunsPerCall)
	a.mu.Unlock()
	if err != nil {
		return false, err
	}
	call.Runs = runs
	plan, err := a.cfg.Server.post(ctx, &call)

	a.mu.Lock()
	defer a.mu.Unlock()
	if refusal, ok := errors.AsType[*client.Problem](err); ok {
		return false, errors.Join(fmt.Errorf("the server turned this device away, so it runs nothing more: %w", refusal), a.loseAccess())
	}
	if err != nil {
		return false, err
	}
	a.noteTerms(&plan)
	if len(runs) > 0 {
		a.state.acknowledge(last)
	}
	if err := a.follow(&plan); err != nil {
		return false, err
	}
	next := a.standing()
	return len(runs) == handover.RunsPerCall || next.Terms != call.Terms || !reflect.DeepEqual(next.Holdings, call.Holdings), nil
}

// standing returns a call without its runs. All that it says is on disk, or holds without being so.
func (a *Agent) standing() handover.Call {
	call := handover.Call{Device: a.identity.Device, Instance: a.identity.Instance, Features: handover.Features(), Clock: a.now(), Terms: a.identity.Terms}
	going := make(map[string]bool, len(a.runs))
	for _, r := range a.runs {
		going[r.ScheduleID] = true
	}
	said := make(map[string]handover.Holding, len(a.holdings))
	for _, o := range a.owed {
		said[o.Assignment] = o
	}
	for _, h := range a.holdings {
		one := said[h.Assignment]
		one.Assignment, one.Version = h.Assignment, h.Version
		if h.GivenUp && !going[h.ScheduleID] { // or the server's first run could overlap the device's last
			one.Release = &handover.Release{StoppedAt: h.StoppedAt, LatestRun: h.past.latest()}
		}
		said[h.Assignment], call.LatestRun = one, later(call.LatestRun, h.past.latest())
	}
	for _, one := range said {
		call.Holdings = append(call.Holdings, one)
	}
	slices.SortFunc(call.Holdings, func(a, b handover.Holding) int { return cmp.Compare(a.Assignment, b.Assignment) })
	return call
}

// noteTerms logs what an operator should know of a plan, when it is news.
func (a *Agent) noteTerms(plan *handover.Plan) {
	if plan.Terms != a.identity.Terms && !plan.AccessUntil.IsZero() {
		a.cfg.Log.Info("this device runs nothing once its access ends", "access_until", plan.AccessUntil)
	}
	ahead := a.now().Sub(plan.Clock)
	skewed := ahead.Abs() > maxSkew
	if skewed && !a.skewed {
		a.cfg.Log.Warn("this device's clock differs from the server's, and it runs by its own: set it", "ahead_by", ahead.Round(time.Second).String())
	}
	a.skewed = skewed
}

// loseAccess keeps the device from running anything, also after a restart with
// no network, until the server gives it a plan again.
func (a *Agent) loseAccess() error {
	if now := a.now(); a.hasAccess(now) {
		a.identity.AccessUntil = now
	}
	a.identity.Terms = ""
	a.state.put(kindIdentity, "", a.identity)
	return a.state.commit()
}

// post returns a [*client.Problem] if the server itself turns the device away, and otherwise wraps errUnanswered.
func (s *Server) post(ctx context.Context, call *handover.Call) (plan handover.Plan, err error) {
	status, body, err := s.exchange(ctx, call)
	if err != nil {
		if failure, ok := errors.AsType[*url.Error](err); ok {
			err = failure.Err
		}
		return plan, fmt.Errorf("%w at %s: %w", errUnanswered, s.URL, err)
	}
	// Anything between here and the server may answer 200, and an empty plan would drop every schedule.
	if status == http.StatusOK && json.Unmarshal(body, &plan) == nil && plan.Terms != "" {
		return plan, nil
	}
	var problem client.Problem
	switch readable := json.Unmarshal(body, &problem) == nil; {
	case !readable || problem.Code == "" || problem.Detail == "":
		return plan, fmt.Errorf("%w at %s: something else answered %d", errUnanswered, s.URL, status)
	case problem.Code == client.CodeUnauthorized || problem.Code == client.CodeConflict:
		return plan, &problem
	}
	return plan, fmt.Errorf("%w at %s: %s", errUnanswered, s.URL, problem.Detail)
}

// exchange follows no redirect, which could take the token elsewhere.
func (s *Server) exchange(ctx context.Context, call *handover.Call) (status int, body []byte, err error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	if body, err = json.Marshal(call); err != nil {
		return 0, nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, strings.TrimRight(s.URL, "/")+handover.Path, bytes.NewReader(body))
	if err != nil {
		return 0, nil, err
	}
	request.Header.Set("Authorization", "Bearer "+s.Token)
	request.Header.Set("Content-Type", "application/json")
	response, err := s.Transport.RoundTrip(request)
	if err != nil {
		return 0, nil, err
	}
	defer response.Body.Close()
	body, err = io.ReadAll(io.LimitReader(response.Body, maxPlanBytes))
	return response.StatusCode, body, err
}
