package runs

import (
	"context"
	"sync"
	"time"
)

// batcher lets concurrent callers share a transaction, and so a synced commit.
// Whatever arrives while one batch is being flushed makes up the next.
type batcher[T any] struct {
	limit  int                  // a batch takes no more items once it weighs this much
	weigh  func(T) int          // nil weighs each item as 1
	linger func() time.Duration // how long to let a batch fill; nil for no wait
	flush  func(context.Context, []T) error

	mu       sync.Mutex
	waiting  []batched[T]
	flushing bool
}

type batched[T any] struct {
	item T
	done func(error)
}

// add returns at once. done is called when the item's batch has been flushed, and must not block.
func (b *batcher[T]) add(item T, done func(error)) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.waiting = append(b.waiting, batched[T]{item, done})
	if !b.flushing {
		b.flushing = true
		go b.drain()
	}
}

// do waits for the item's batch. If ctx ends first, the item may still be flushed.
func (b *batcher[T]) do(ctx context.Context, item T) error {
	result := make(chan error, 1)
	b.add(item, func(err error) { result <- err })
	select {
	case err := <-result:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (b *batcher[T]) drain() {
	for full := false; ; {
		if b.linger != nil && !full {
			time.Sleep(b.linger())
		}
		var batch []batched[T]
		if batch, full = b.take(); len(batch) == 0 {
			return
		}
		items := make([]T, len(batch))
		for i, waiter := range batch {
			items[i] = waiter.item
		}
		err := b.flush(context.Background(), items) // no one caller may cancel it
		for _, waiter := range batch {
			waiter.done(err)
		}
	}
}

// take returns the next batch, and whether it left some items behind.
func (b *batcher[T]) take() (batch []batched[T], full bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	size := 0
	for weight := 0; size < len(b.waiting) && weight < b.limit; size++ {
		if b.weigh == nil {
			weight++
		} else {
			weight += b.weigh(b.waiting[size].item)
		}
	}
	batch, b.waiting = b.waiting[:size], b.waiting[size:]
	if full = len(b.waiting) > 0; !full {
		b.waiting = nil
	}
	b.flushing = size > 0
	return batch, full
}
