package runs

import (
	"context"
	"math"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/cronbridge/cronbridge/internal/store"
)

// addGauges exports what no counter can show: that nothing is happening when it should.
func (s *Service) addGauges(registry prometheus.Registerer) {
	gauge := func(options prometheus.GaugeOpts, whileAway float64, measure func(context.Context) (float64, error)) {
		promauto.With(registry).NewGaugeFunc(options, func() float64 {
			ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
			defer cancel()
			value, err := measure(ctx)
			if err != nil {
				return whileAway
			}
			return value
		})
	}
	gauge(prometheus.GaugeOpts{Name: "cronbridge_database_up", Help: "1 if the database answers this process."}, 0,
		func(ctx context.Context) (float64, error) { return 1, s.store.Ping(ctx) })
	for _, lane := range []store.Lane{store.LaneClock, store.LaneRemote} {
		gauge(prometheus.GaugeOpts{
			Name: "cronbridge_overdue_seconds", Help: "How long the oldest occurrence that is due has waited for its tick.",
			ConstLabels: prometheus.Labels{"lane": string(lane)},
		}, math.NaN(), func(ctx context.Context) (float64, error) { return s.overdue(ctx, lane) })
	}
}

func (s *Service) overdue(ctx context.Context, lane store.Lane) (seconds float64, err error) {
	first, err := s.store.FirstDue(ctx, lane)
	if err != nil || first == 0 {
		return 0, err
	}
	now, err := s.store.Now(ctx)
	return max(now.Sub(first).Seconds(), 0), err
}
