package reconcile

import (
	"context"
	"errors"
	"time"

	"github.com/cronbridge/cronbridge/client"
	"github.com/cronbridge/cronbridge/providers"
)

// refusal is a callback that was turned away. Anyone can cause one, so it is only ever a hint.
type refusal struct {
	reason string
	at     time.Time
	logged time.Time // when one was last logged
}

// Remote reports whether any remote backend is configured.
func (r *Reconciler) Remote() bool {
	return len(r.keepers) > 0
}

// Verify turns a callback into an invocation, through the first provider that
// knows its shape. The errors are those of [providers.Provider.Verify].
func (r *Reconciler) Verify(ctx context.Context, callback providers.Callback) (client.Invocation, error) {
	for _, k := range r.keepers {
		tick, err := k.provider.Verify(ctx, callback)
		if errors.Is(err, providers.ErrNotOurs) {
			continue
		}
		if err != nil && !errors.Is(err, providers.ErrNoTime) {
			k.refuse(err)
		}
		return client.Invocation{Timer: tick.Timer, ScheduledTime: tick.Time, Source: client.Source(k.info.Backend)}, err
	}
	return client.Invocation{}, providers.ErrNotOurs
}

// refuse counts a refusal, and logs at most one a minute.
func (k *keeper) refuse(err error) {
	k.metrics.refused.WithLabelValues(string(k.info.Backend)).Inc()
	now := time.Now()
	latest := &refusal{reason: err.Error(), at: now, logged: now}
	if last := k.refusal.Load(); last != nil && now.Sub(last.logged) < time.Minute {
		latest.logged = last.logged
	} else {
		k.cfg.Log.Warn("a callback was refused", "backend", k.info.Backend, "error", err)
	}
	k.refusal.Store(latest)
}
