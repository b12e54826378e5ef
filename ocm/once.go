package ocm

import "context"

// turn is a lock that a cancelled caller stops waiting for.
type turn chan struct{}

func newTurn() turn { return make(turn, 1) }

func (t turn) take(ctx context.Context) error {
	select {
	case t <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (t turn) release() { <-t }

// once keeps the result of one read, unless the read ended because its caller gave up.
type once[T any] struct {
	turn  turn
	done  bool
	value T
	err   error
}

func newOnce[T any]() *once[T] { return &once[T]{turn: newTurn()} }

func (o *once[T]) get(ctx context.Context, read func(context.Context) (T, error)) (T, error) {
	if err := o.turn.take(ctx); err != nil {
		var zero T
		return zero, err
	}
	defer o.turn.release()
	if !o.done {
		o.value, o.err = read(ctx)
		o.done = o.err == nil || ctx.Err() == nil
	}
	return o.value, o.err
}
