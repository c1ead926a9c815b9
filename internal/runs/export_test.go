package runs

import (
	"context"
	"time"
)

// One step of each loop, for tests that would otherwise wait for it.

func (s *Service) Wake(ctx context.Context) (time.Duration, error)        { return s.wake(ctx) }
func (s *Service) Prune(ctx context.Context) (time.Duration, error)       { return s.prune(ctx) }
func (s *Service) SendNotices(ctx context.Context) (time.Duration, error) { return s.sendNotices(ctx) }
