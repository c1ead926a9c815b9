package runs

import (
	"cmp"
	"fmt"
	"time"

	"github.com/cronbridge/cronbridge/client"
	"github.com/cronbridge/cronbridge/internal/store"
	"github.com/cronbridge/cronbridge/providers"
	"github.com/cronbridge/cronbridge/schedule"
	"github.com/cronbridge/cronbridge/translate"
)

// placedLike reports whether two policies ask for the same place.
func (p *policy) placedLike(other *policy) bool {
	return p.Backend == other.Backend && p.SinkExecution == other.SinkExecution
}

// wantedBackend returns the backend that should run a schedule.
func (s *Service) wantedBackend(p *policy) translate.Backend {
	if p.SinkExecution == client.ExecutionLocal {
		return translate.Builtin
	}
	return cmp.Or(p.Backend, s.cfg.DefaultBackend)
}

func (s *Service) checkPlacement(p *policy, f *findings) {
	backend := s.wantedBackend(p)
	switch _, configured := s.remote(backend); {
	case backend.Remote() && !configured:
		f.refuse(codeNotConfigured, "backend", "%s", notConfigured(backend))
	case !backend.Remote() && (p.SinkExecution == client.ExecutionRemote || p.SinkExecution == client.ExecutionHybrid):
		f.refuse(schedule.CodeConflictingFields, "sink_execution", "%s needs a remote backend: set backend to aws, gcp or kubernetes, or use LOCAL", p.SinkExecution)
	}
}

func (s *Service) remote(backend translate.Backend) (info providers.Info, configured bool) {
	for _, info := range s.cfg.Remotes {
		if info.Backend == backend {
			return info, true
		}
	}
	return info, false
}

func notConfigured(backend translate.Backend) string {
	return fmt.Sprintf("this server is not set up for %[1]s: start it with the --%[1]s-... flags, or choose another backend", backend)
}

func laneOn(home translate.Backend, p *policy) store.Lane {
	if home.Remote() && p.SinkExecution != client.ExecutionHybrid {
		return store.LaneRemote
	}
	return store.LaneClock
}

// place puts a schedule that was just saved on its backend, if it is new or needs no
// timer there. Any other stays where it is until [Service.Plan] has its new timers ready.
func (l *ledger) place(e *entry) {
	home := l.service.wantedBackend(e.policy)
	lane := laneOn(home, e.policy)
	if e.Home == home && e.Lane == lane {
		return
	}
	l.replan(e)
	switch {
	case e.Home == "":
		e.Home, e.Lane = home, lane
	case !home.Remote():
		l.settleDue(e)
		e.Home, e.Lane = home, lane
	case lane == store.LaneClock:
		e.Lane = lane
	}
}

// replan marks a schedule for [Service.Plan], unless it neither has timers nor needs any.
func (l *ledger) replan(e *entry) {
	if e.PlanAt != 0 || e.PlacementError != "" || e.Home.Remote() || l.service.wantedBackend(e.policy).Remote() {
		e.PlanAt, l.unplanned = store.AtOnce, true
	}
}

// allowance is how late a backend may tick before the occurrence is overdue.
func (s *Service) allowance(home translate.Backend) time.Duration {
	if !home.Remote() {
		return time.Second
	}
	return cmp.Or(s.cfg.Backstop, 2*time.Minute) + time.Minute
}
