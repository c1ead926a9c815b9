package providers_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/cronbridge/cronbridge/internal/fakes"
	"github.com/cronbridge/cronbridge/internal/testenv"
	"github.com/cronbridge/cronbridge/providers"
	"github.com/cronbridge/cronbridge/providers/providertest"
	"github.com/cronbridge/cronbridge/translate"
)

func TestSuiteAgainstFakes(t *testing.T) {
	fakes.Each(t, func(t *testing.T, backend translate.Backend) {
		clock := testenv.NewClock(time.Date(2027, 1, 4, 8, 59, 30, 0, time.UTC))
		cloud := fakes.New(t, backend, fakes.Options{Clock: clock, PageSize: 2})
		providertest.Run(t, providertest.Subject{
			Provider: cloud.Provider,
			PageSize: 6,
			Disable:  func(_ *testing.T, name string) { cloud.Disable(name) },
			Change:   func(_ *testing.T, name string) { cloud.Change(name) },
			Tick: func(_ *testing.T, name string) (providers.Callback, time.Time) {
				tick := cloud.Next(name, clock.Now())
				clock.Set(tick.Add(90 * time.Second))
				return cloud.Callback(name, tick), tick
			},
		})
		if left := cloud.Timers(); len(left) > 0 {
			t.Errorf("the suite left %q behind", left)
		}
	})
}

func daily(backend translate.Backend) providers.Timer {
	timer := providers.Timer{Name: "cb-daily", Timer: translate.Timer{Expression: "0 9 * * *", Timezone: "UTC"}}
	if backend == translate.AWS {
		timer.Expression = "cron(0 9 * * ? *)"
	}
	return timer
}

func TestFailuresNameTheCure(t *testing.T) {
	permission := map[translate.Backend]string{translate.AWS: "ServerPolicyArn", translate.GCP: "setup.sh", translate.Kubernetes: "bind the Role"}
	fakes.Each(t, func(t *testing.T, backend translate.Backend) {
		cloud, timer := fakes.New(t, backend, fakes.Options{}), daily(backend)
		for fault, want := range map[fakes.Fault]string{
			fakes.Unauthenticated: "credentials",
			fakes.Denied:          permission[backend],
			fakes.Quota:           "raise",
			fakes.Throttled:       "tried again",
			fakes.Outage:          "tried again",
		} {
			cloud.Fail(fault)
			_, create := cloud.Provider.Create(t.Context(), timer)
			_, list := cloud.Provider.List(t.Context(), "cb-")
			_, read := cloud.Provider.Read(t.Context(), timer)
			for _, err := range []error{create, list, read, cloud.Provider.Delete(t.Context(), timer.Name)} {
				_, cure, _ := strings.Cut(fmt.Sprint(err), "): ")
				if !strings.Contains(strings.ToLower(cure), strings.ToLower(want)) || errors.Is(err, providers.ErrNotFound) {
					t.Errorf("fault %d gives %q, want a cure with %q", fault, err, want)
				}
			}
		}

		cloud.Fail(fakes.None)
		timer.Expression = strings.Replace(timer.Expression, "9", "25", 1)
		if _, err := cloud.Provider.Create(t.Context(), timer); err == nil || !strings.Contains(err.Error(), "cronbridge validate") {
			t.Errorf("a refused expression gives %v", err)
		}
	})
}

func TestListingIsWholeOrFails(t *testing.T) {
	fakes.Each(t, func(t *testing.T, backend translate.Backend) {
		cloud := fakes.New(t, backend, fakes.Options{PageSize: 2})
		for n := range 5 {
			cloud.Plant(fmt.Sprint("cb-", n))
		}
		cloud.Intercept(func(call fakes.Call) fakes.Fault {
			if call.Continued {
				return fakes.Outage
			}
			return fakes.None
		})
		if names, err := cloud.Provider.List(t.Context(), "cb-"); err == nil || names != nil {
			t.Errorf("List = %q, %v; want nothing and an error", names, err)
		}
	})
}

func TestLostAnswerLeavesTheTimer(t *testing.T) {
	fakes.Each(t, func(t *testing.T, backend translate.Backend) {
		cloud := fakes.New(t, backend, fakes.Options{})
		cloud.Intercept(func(call fakes.Call) fakes.Fault {
			if call.Applied {
				return fakes.Throttled
			}
			return fakes.None
		})
		if _, err := cloud.Provider.Create(t.Context(), daily(backend)); err == nil || errors.Is(err, providers.ErrExists) {
			t.Errorf("the first Create gives %v, want the service's error", err)
		}
		if _, err := cloud.Provider.Create(t.Context(), daily(backend)); !errors.Is(err, providers.ErrExists) {
			t.Errorf("the second Create gives %v, want ErrExists", err)
		}
		if got := cloud.Writes(); got != 2 {
			t.Errorf("%d writes, want 2", got)
		}
	})
}
