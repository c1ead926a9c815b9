package runs

import (
	"context"
	"time"

	"github.com/cronbridge/cronbridge/client"
)

// One step of each loop, for tests that would otherwise wait for it.

func (s *Service) Wake(ctx context.Context) (time.Duration, error)        { return s.wake(ctx) }
func (s *Service) Prune(ctx context.Context) (time.Duration, error)       { return s.prune(ctx) }
func (s *Service) SendNotices(ctx context.Context) (time.Duration, error) { return s.sendNotices(ctx) }

// DeployAround is Deploy, with something happening between its checks and its transaction.
func (s *Service) DeployAround(ctx context.Context, request Deploy, meanwhile func()) (client.Difference, error) {
	ahead, err := s.draftAhead(ctx, request)
	if err != nil {
		return client.Difference{}, err
	}
	meanwhile()
	return s.deploy(ctx, request, ahead)
}

// LingerOnce leaves the next reply unrecorded for an hour, and closes a channel when it has come.
func (s *Service) LingerOnce() <-chan struct{} {
	s.outcomes.mu.Lock()
	defer s.outcomes.mu.Unlock()
	replied, wait := make(chan struct{}), time.Hour
	s.outcomes.linger = func() (d time.Duration) {
		if d, wait = wait, 0; d > 0 {
			close(replied)
		}
		return d
	}
	return replied
}
