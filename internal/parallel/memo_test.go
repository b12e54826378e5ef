package parallel_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"

	"github.com/qontract-go/reconcile/internal/parallel"
)

func TestWhatAMemoRemembers(t *testing.T) {
	failure := errors.New("failed")
	for name, c := range map[string]struct {
		retry, giveUp bool
		err           error
		calls         int
	}{
		"a value":                             {calls: 1},
		"a value that came late":              {giveUp: true, calls: 1},
		"a failure":                           {err: failure, calls: 1},
		"no failure of a caller that gave up": {giveUp: true, err: failure, calls: 2},
		"no failure with Retry":               {retry: true, err: failure, calls: 2},
	} {
		memo, calls := parallel.Memo[string, int]{Retry: c.retry}, 0
		for range 2 {
			ctx, cancel := context.WithCancel(t.Context())
			_, err := memo.Get(ctx, "key", func() (int, error) {
				if calls++; c.giveUp {
					cancel()
				}
				return calls, c.err
			})
			if cancel(); !errors.Is(err, c.err) {
				t.Errorf("%s: got %v", name, err)
			}
		}
		if calls != c.calls {
			t.Errorf("%s: %d calls, want %d", name, calls, c.calls)
		}
	}
}

func TestCallersShareOneCallAndMayStopWaiting(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var once parallel.Once[int]
		answer, results := make(chan int), make(chan int)
		compute := func(ctx context.Context) (int, error) { return <-answer, ctx.Err() }
		for range 2 {
			go func() {
				value, _ := once.Get(t.Context(), compute)
				results <- value
			}()
		}
		synctest.Wait()
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		if _, err := once.Get(ctx, compute); !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
		answer <- 7
		if a, b := <-results, <-results; a != 7 || b != 7 {
			t.Errorf("got %d and %d", a, b)
		}
	})
}
