package reconcile

import (
	"context"
	"errors"

	"golang.org/x/time/rate"

	"github.com/cronbridge/cronbridge/providers"
)

// pacedProvider keeps to a provider's quotas, and counts its calls.
type pacedProvider struct {
	providers.Provider
	reads, writes *rate.Limiter
	metrics       *metrics
}

func pace(provider providers.Provider, m *metrics) *pacedProvider {
	info := provider.Info()
	return &pacedProvider{
		Provider: provider, metrics: m,
		reads:  rate.NewLimiter(rate.Limit(info.ReadsPerSecond), 1),
		writes: rate.NewLimiter(rate.Limit(info.WritesPerSecond), 1),
	}
}

func (p *pacedProvider) Create(ctx context.Context, t providers.Timer) (resource string, err error) {
	err = p.call(ctx, "create", p.writes, func() (err error) {
		resource, err = p.Provider.Create(ctx, t)
		return err
	})
	return resource, err
}

func (p *pacedProvider) List(ctx context.Context, prefix string) (names []string, err error) {
	err = p.call(ctx, "list", p.reads, func() (err error) {
		names, err = p.Provider.List(ctx, prefix)
		return err
	})
	return names, err
}

func (p *pacedProvider) Read(ctx context.Context, t providers.Timer) (observed providers.Observed, err error) {
	err = p.call(ctx, "read", p.reads, func() (err error) {
		observed, err = p.Provider.Read(ctx, t)
		return err
	})
	return observed, err
}

func (p *pacedProvider) Delete(ctx context.Context, name string) error {
	return p.call(ctx, "delete", p.writes, func() error { return p.Provider.Delete(ctx, name) })
}

func (p *pacedProvider) call(ctx context.Context, kind string, quota *rate.Limiter, call func() error) error {
	if err := quota.Wait(ctx); err != nil {
		return err
	}
	err, result := call(), "ok"
	if err != nil && !errors.Is(err, providers.ErrExists) && !errors.Is(err, providers.ErrNotFound) {
		result = "error"
	}
	p.metrics.calls.WithLabelValues(string(p.Info().Backend), kind, result).Inc()
	return err
}
