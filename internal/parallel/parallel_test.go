package parallel

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestEachVisitsEveryItem(t *testing.T) {
	for _, limit := range []int{0, 1, 2, 9} {
		doubled := make([]int, 4)
		Each(limit, []int{1, 2, 3, 4}, func(i, item int) { doubled[i] += 2 * item })
		if !slices.Equal(doubled, []int{2, 4, 6, 8}) {
			t.Errorf("limit %d: got %v", limit, doubled)
		}
	}
}

func TestPanicResurfacesInTheCaller(t *testing.T) {
	defer func() {
		if cause := fmt.Sprint(recover()); !strings.HasPrefix(cause, "oops\n") {
			t.Errorf("recovered %s", cause)
		}
	}()
	Each(2, []int{1, 2}, func(int, int) { panic("oops") })
}

func TestMapGivesAllResultsOrTheFirstError(t *testing.T) {
	errOdd := errors.New("odd")
	halve := func(ctx context.Context, n int) (int, error) {
		switch {
		case n == 0:
			<-ctx.Done()
			return 0, ctx.Err()
		case n%2 == 1:
			return 0, errOdd
		}
		return n / 2, nil
	}
	if got, err := Map(t.Context(), 2, []int{2, 4, 6}, halve); err != nil || !slices.Equal(got, []int{1, 2, 3}) {
		t.Errorf("got %v, %v", got, err)
	}
	if got, err := Map(t.Context(), 2, []int{0, 3, 4}, halve); got != nil || !errors.Is(err, errOdd) {
		t.Errorf("got %v, %v", got, err)
	}
}
