// Package wire holds what the providers have in common in talking to their
// services: addresses, ticks, drift and the wording of failures.
package wire

import (
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/cronbridge/cronbridge/providers"
)

// Timeout bounds one call to a service, with its retries.
const Timeout = 30 * time.Second

// InvocationPath is where a server takes callbacks.
const InvocationPath = "/v1/invocations"

// BaseURL returns a server's address in one spelling, with no slash at the end.
// It also takes the address of the server's invocation endpoint. The error does
// not repeat the text, which may hold a password.
func BaseURL(text string) (*url.URL, error) {
	u, err := url.Parse(strings.TrimSpace(text))
	if err != nil || u.Hostname() == "" || (u.Scheme != "http" && u.Scheme != "https") {
		return nil, errors.New("is not an http or https URL: write it like https://cron.example.com")
	}
	if u.User != nil || u.RawQuery != "" || u.Fragment != "" {
		return nil, errors.New("has a user, query or fragment, which every timer would show: remove it")
	}
	defaultPort := map[string]string{"http": ":80", "https": ":443"}[u.Scheme]
	return &url.URL{
		Scheme: u.Scheme,
		Host:   strings.TrimSuffix(strings.ToLower(u.Host), defaultPort),
		Path:   strings.TrimSuffix(strings.TrimRight(u.Path, "/"), InvocationPath),
	}, nil
}

// Tick reads a timer's name and an RFC 3339 time with any offset and fraction.
func Tick(timer, scheduledTime string) (providers.Tick, error) {
	if timer == "" {
		return providers.Tick{}, errors.New("the callback names no timer: run cronbridge reconcile to restore the timer")
	}
	at, err := time.Parse(time.RFC3339, strings.TrimSpace(scheduledTime))
	if err != nil {
		return providers.Tick{}, fmt.Errorf("the scheduled time %.60q is not RFC 3339: run cronbridge reconcile to restore the timer", scheduledTime)
	}
	return providers.Tick{Timer: timer, Time: at.UTC().Truncate(time.Minute)}, nil
}

// Drift collects the ways in which a registered timer differs from the one that
// was asked for. It names fields and never their values, which anyone may have
// written.
type Drift []string

// Flag notes a state, such as "disabled", if the timer is in it.
func (d *Drift) Flag(state string, holds bool) {
	if holds {
		*d = append(*d, state)
	}
}

// Expect notes that a field was changed, unless it is the same.
func (d *Drift) Expect(field string, same bool) {
	d.Flag(field+" changed", !same)
}

func (d *Drift) String() string {
	return strings.Join(*d, ", ")
}

// Failure words a failed call as "reason: cure", on one line of bounded length.
// It unwraps to cause, whose own text is not shown.
func Failure(cause error, reason, cure string) error {
	reason = strings.TrimRight(strings.Join(strings.Fields(reason), " "), ".: ")
	return &failure{text: fmt.Sprintf("%.600s: %s", reason, cure), cause: cause}
}

type failure struct {
	text  string
	cause error
}

func (f *failure) Error() string { return f.text }
func (f *failure) Unwrap() error { return f.cause }
