package parallel

import "context"

// Turn is a lock that a caller can stop waiting for.
type Turn chan struct{}

// NewTurn returns a free one.
func NewTurn() Turn { return make(Turn, 1) }

// Take waits for the lock, or until ctx ends.
func (t Turn) Take(ctx context.Context) error {
	select {
	case t <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Release frees the lock.
func (t Turn) Release() { <-t }
