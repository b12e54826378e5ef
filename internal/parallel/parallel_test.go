package parallel

import (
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
