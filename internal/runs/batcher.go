package runs

import (
	"context"
	"slices"
	"sync"
	"time"
)

// batcher lets concurrent callers share a transaction, and so a synced commit.
// Whatever arrives while one batch is being flushed makes up the next.
type batcher[T any] struct {
	limit   int                  // a batch takes no more items once it weighs this much
	weigh   func(T) int          // nil weighs each item as 1
	linger  func() time.Duration // how long to let a batch fill; nil for no wait
	hurried chan struct{}        // ends a linger; it needs room for one
	flush   func(context.Context, []T) error

	mu       sync.Mutex
	waiting  []batched[T] // oldest first, the batch being flushed included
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

// hurry returns once the items that match have been flushed, and cuts short their lingering.
func (b *batcher[T]) hurry(match func(T) bool) {
	var flushed sync.WaitGroup
	b.mu.Lock()
	for i, waiter := range slices.Backward(b.waiting) {
		if match(waiter.item) {
			flushed.Add(1)
			b.waiting[i].done = func(err error) {
				waiter.done(err)
				flushed.Done()
			}
			nudge(b.hurried)
			break // those before it go no later
		}
	}
	b.mu.Unlock()
	flushed.Wait()
}

func (b *batcher[T]) drain() {
	for full := false; ; {
		if b.linger != nil && !full {
			select {
			case <-time.After(b.linger()):
			case <-b.hurried:
			}
		}
		var items []T
		if items, full = b.next(); len(items) == 0 {
			return
		}
		err := b.flush(context.Background(), items) // no one caller may cancel it
		for _, waiter := range b.remove(len(items)) {
			waiter.done(err)
		}
	}
}

// next returns the next batch, and whether it leaves some items behind.
func (b *batcher[T]) next() (items []T, full bool) {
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
	items = make([]T, size)
	for i := range items {
		items[i] = b.waiting[i].item
	}
	b.flushing = size > 0
	return items, size < len(b.waiting)
}

// remove takes out a batch that has been flushed.
func (b *batcher[T]) remove(size int) (batch []batched[T]) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if batch, b.waiting = b.waiting[:size], b.waiting[size:]; len(b.waiting) == 0 {
		b.waiting = nil
	}
	return batch
}
