package runs_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/cronbridge/cronbridge/client"
	"github.com/cronbridge/cronbridge/internal/runs"
	"github.com/cronbridge/cronbridge/internal/servertest"
	"github.com/cronbridge/cronbridge/internal/testenv"
	"github.com/cronbridge/cronbridge/schedule"
)

func TestADeploySeesWhatChangedWhileItWasChecked(t *testing.T) {
	t.Parallel()
	testenv.EachDatabase(t, func(t *testing.T, database string) {
		r := newRig(t, database)
		hourly, daily := undelivered("0 * * * *", client.Policy{}), undelivered("0 0 * * *", client.Policy{})
		request := runs.Deploy{Group: "g", Schedules: map[string]client.Spec{"deleted": hourly, "edited": hourly, "kept": hourly}}
		servertest.Must(r.service.Deploy(t.Context(), request))(t)

		request.Schedules["created"] = hourly
		d := servertest.Must(r.service.DeployAround(t.Context(), request, func() {
			r.put("created", daily)
			r.put("edited", daily)
			r.check(r.service.Delete(t.Context(), "deleted", ""))
		}))(t)
		if got := fmt.Sprint(d.Created, d.Unchanged, d.Fields); got != "[deleted] [kept] map[created:[group expression] edited:[expression]]" {
			t.Errorf("the difference is %s", got)
		}
		for id := range request.Schedules {
			if got := servertest.Must(r.service.Schedule(t.Context(), id))(t); got.Expression != hourly.Expression {
				t.Errorf("%s runs at %s", id, got.Expression)
			}
		}
	})
}

func TestADeployRefusesATimeThatPassedWhileItWasChecked(t *testing.T) {
	t.Parallel()
	testenv.EachDatabase(t, func(t *testing.T, database string) {
		r := newRig(t, database)
		once := undelivered("", client.Policy{})
		once.RunAt = r.clock.Now().Add(time.Second).Format(time.RFC3339)
		request := runs.Deploy{Group: "g", Schedules: map[string]client.Spec{"once": once}}
		_, err := r.service.DeployAround(t.Context(), request, func() { r.clock.Advance(time.Second) })
		if refusal, refused := errors.AsType[*runs.Refusal](err); !refused || refusal.Schedules["once"][0].Code != schedule.CodeTimeInPast {
			t.Errorf("got %v, want time_in_past, since it would never run", err)
		}
	})
}
