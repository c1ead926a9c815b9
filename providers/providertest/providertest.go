// Package providertest is the suite that every [providers.Provider] passes,
// against a fake and against the real service.
//
// It works in a namespace of its own, removes the timers that it made, and uses
// timings that seldom tick, so it is safe to run in an account that is in use.
package providertest

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/cronbridge/cronbridge/providers"
	"github.com/cronbridge/cronbridge/translate"
)

// Subject is a provider under test. The parts of the suite that need one of the
// functions are left out if it is nil.
type Subject struct {
	Provider providers.Provider

	// PageSize is the service's; one more timer than that is listed. If it is
	// zero, as where a page is costly to fill, four are.
	PageSize int

	// Disable and Change alter a timer's state and its expression behind the
	// provider's back.
	Disable, Change func(t *testing.T, name string)

	// Tick makes a timer fire, and returns the callback and its scheduled time.
	// The timer that it is given ticks every minute.
	Tick func(t *testing.T, name string) (providers.Callback, time.Time)
}

// Run runs the suite.
func Run(t *testing.T, subject Subject) {
	t.Helper()
	run := func(name string, test func(*suite)) {
		t.Run(name, func(t *testing.T) { test(&suite{T: t, Subject: subject, namespace: "providertest " + rand.Text()}) })
	}
	run("info", (*suite).info)
	run("life of a timer", (*suite).life)
	run("listing", (*suite).listing)
	run("another timing is drift", (*suite).otherTiming)
	run("cancelled calls", (*suite).cancelled)
	run("others' callbacks", (*suite).othersCallbacks)
	if subject.Disable != nil {
		run("disabled by hand", func(s *suite) { s.tampering(s.Disable, "disabled") })
	}
	if subject.Change != nil {
		run("changed by hand", func(s *suite) { s.tampering(s.Change, "expression changed") })
	}
	if subject.Tick != nil {
		run("callback", (*suite).callback)
	}
}

type suite struct {
	*testing.T
	Subject
	namespace string
}

func (s *suite) name(timing translate.Timer) providers.Timer {
	return providers.Timer{Name: providers.Name(s.namespace, s.Provider.Info(), timing), Timer: timing}
}

// cron writes a timing that names no weekday in the provider's grammar.
func (s *suite) cron(minuteHourDayMonth, zone string) providers.Timer {
	format := "%s *"
	if s.Provider.Info().Backend == translate.AWS {
		format = "cron(%s ? *)"
	}
	return s.name(translate.Timer{Expression: fmt.Sprintf(format, minuteHourDayMonth), Timezone: zone})
}

// yearly returns the nth of many timers that tick once a year.
func (s *suite) yearly(n int) providers.Timer {
	return s.cron(fmt.Sprintf("%d %d 2 2", n%60, n/60), "Europe/Berlin")
}

// create registers a timer until the test ends.
func (s *suite) create(timer providers.Timer) string {
	s.Helper()
	s.Cleanup(func() {
		if err := s.Provider.Delete(context.WithoutCancel(s.Context()), timer.Name); err != nil {
			s.Errorf("%s is left behind: %v", timer.Name, err)
		}
	})
	resource, err := s.Provider.Create(s.Context(), timer)
	if err != nil {
		s.Fatalf("Create(%s): %v", timer.Expression, err)
	}
	return resource
}

func (s *suite) delete(timer providers.Timer) {
	s.Helper()
	if err := s.Provider.Delete(s.Context(), timer.Name); err != nil {
		s.Fatalf("Delete: %v", err)
	}
}

func (s *suite) wantDrift(timer providers.Timer, want string) providers.Observed {
	s.Helper()
	got, err := s.Provider.Read(s.Context(), timer)
	if err != nil || got.Drift != want {
		s.Errorf("Read(%s) = drift %q, %v; want drift %q", timer.Expression, got.Drift, err, want)
	}
	return got
}

func (s *suite) wantListed(want ...string) {
	s.Helper()
	got, err := s.Provider.List(s.Context(), providers.Prefix(s.namespace))
	slices.Sort(got)
	slices.Sort(want)
	if err != nil || !slices.Equal(got, want) {
		s.Errorf("List = %q, %v; want %q", got, err, want)
	}
}

func (s *suite) info() {
	info := s.Provider.Info()
	if !info.Backend.Remote() || info.Destination == "" || info.ReadsPerSecond <= 0 || info.WritesPerSecond <= 0 {
		s.Errorf("Info = %+v, want a remote backend, a destination and rates", info)
	}
}

func (s *suite) life() {
	timers := []providers.Timer{s.yearly(0), s.cron("0,30 1-3 2 2", "UTC")}
	if s.Provider.Info().Backend == translate.AWS {
		timers = append(timers,
			s.name(translate.Timer{Expression: "rate(400 days)", Timezone: "UTC", Start: time.Date(2020, 1, 1, 8, 30, 0, 0, time.UTC)}),
			s.name(translate.Timer{Expression: "at(2099-08-15T07:30:00)", Timezone: "UTC"}))
	}
	for _, timer := range timers {
		resource := s.create(timer)
		if got := s.wantDrift(timer, ""); resource == "" || got.Resource != resource {
			s.Errorf("Create gives the resource %q, and Read %q", resource, got.Resource)
		}
		if _, err := s.Provider.Create(s.Context(), timer); !errors.Is(err, providers.ErrExists) {
			s.Errorf("a second Create gives %v, want ErrExists", err)
		}
		s.wantListed(timer.Name)

		s.delete(timer)
		s.delete(timer)
		if _, err := s.Provider.Read(s.Context(), timer); !errors.Is(err, providers.ErrNotFound) {
			s.Errorf("Read after Delete gives %v, want ErrNotFound", err)
		}
		s.wantListed()
	}
}

func (s *suite) listing() {
	neighbour := *s
	neighbour.namespace += " next door"
	neighbour.create(neighbour.yearly(0))

	var names []string
	for n := range max(s.PageSize+1, 4) {
		s.create(s.yearly(n))
		names = append(names, s.yearly(n).Name)
	}
	s.wantListed(names...)
	neighbour.wantListed(neighbour.yearly(0).Name)
}

func (s *suite) otherTiming() {
	timer := s.yearly(0)
	s.create(timer)
	later, elsewhere := timer, timer
	later.Expression, elsewhere.Timezone = s.yearly(1).Expression, "Asia/Tokyo"
	s.wantDrift(later, "expression changed")
	s.wantDrift(elsewhere, "time zone changed")
}

func (s *suite) tampering(tamper func(*testing.T, string), drift string) {
	timer := s.yearly(0)
	s.create(timer)
	tamper(s.T, timer.Name)
	s.wantDrift(timer, drift)
	s.wantListed(timer.Name)

	s.delete(timer)
	s.create(timer)
	s.wantDrift(timer, "")
}

// cancelled checks that a call which was never answered does not pass for "there is no such timer".
func (s *suite) cancelled() {
	timer := s.yearly(0)
	ctx, cancel := context.WithCancel(s.Context())
	cancel()
	if names, err := s.Provider.List(ctx, providers.Prefix(s.namespace)); err == nil {
		s.Errorf("List = %q, want an error", names)
	}
	if _, err := s.Provider.Read(ctx, timer); err == nil || errors.Is(err, providers.ErrNotFound) {
		s.Errorf("Read gives %v, want another error", err)
	}
	if err := s.Provider.Delete(ctx, timer.Name); err == nil {
		s.Error("Delete gives no error")
	}
}

func (s *suite) othersCallbacks() {
	for _, body := range []string{
		"", "null", "[]", "{", "not JSON", `{"detail":7}`,
		`{"timer":"cb-1","scheduled_time":"2027-01-04T09:00:00Z"}`,
		`{"schedule_id":"digest","scheduled_time":"2027-01-04T09:00:00Z"}`,
	} {
		callback := providers.Callback{Header: http.Header{"Authorization": {"Bearer token"}}, Body: []byte(body), Trusted: true}
		if tick, err := s.Provider.Verify(s.Context(), callback); !errors.Is(err, providers.ErrNotOurs) {
			s.Errorf("Verify(%s) = %v, %v; want ErrNotOurs", body, tick, err)
		}
	}
}

func (s *suite) callback() {
	timer := s.cron("* * * *", "Asia/Kolkata")
	s.create(timer)
	callback, scheduled := s.Tick(s.T, timer.Name)
	want := providers.Tick{Timer: timer.Name, Time: scheduled.UTC()}
	for range 2 { // a repeat is the same tick
		if got, err := s.Provider.Verify(s.Context(), callback); err != nil || got != want {
			s.Errorf("Verify = %v, %v; want %v", got, err, want)
		}
	}

	callback.Header.Set("Authorization", "Bearer wrong")
	callback.Trusted = false
	if _, err := s.Provider.Verify(s.Context(), callback); !errors.Is(err, providers.ErrUnauthorized) {
		s.Errorf("with a wrong token Verify gives %v, want ErrUnauthorized", err)
	}
}
