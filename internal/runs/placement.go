package runs

import (
	"cmp"
	"slices"
	"time"

	"github.com/cronbridge/cronbridge/client"
	"github.com/cronbridge/cronbridge/internal/store"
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
	switch backend := s.wantedBackend(p); {
	case backend.Remote() && !slices.Contains(s.cfg.Remotes, backend):
		f.refuse(codeNotConfigured, "backend", "this server is not set up for %[1]s: start it with the --%[1]s-... flags, or choose another backend", backend)
	case !backend.Remote() && (p.SinkExecution == client.ExecutionRemote || p.SinkExecution == client.ExecutionHybrid):
		f.refuse(schedule.CodeConflictingFields, "sink_execution", "%s needs a remote backend: set backend to aws, gcp or kubernetes, or use LOCAL", p.SinkExecution)
	}
}

// place puts a schedule that was just saved on its backend.
func (l *ledger) place(e *entry) {
	e.Home, e.Lane = l.service.wantedBackend(e.policy), store.LaneClock
	if e.Home.Remote() && e.policy.SinkExecution != client.ExecutionHybrid {
		e.Lane = store.LaneRemote
	}
}

// allowance is how late a backend may tick before the occurrence is overdue.
func (s *Service) allowance(home translate.Backend) time.Duration {
	if !home.Remote() {
		return time.Second
	}
	return cmp.Or(s.cfg.Backstop, 2*time.Minute) + time.Minute
}
