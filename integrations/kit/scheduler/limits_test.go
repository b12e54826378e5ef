package scheduler

import (
	"strings"
	"testing"
)

func TestLongScheduleIsRefused(t *testing.T) {
	if _, err := parseSchedule("0 0 * * " + strings.Repeat("1,", 500) + "1"); err == nil || !strings.Contains(err.Error(), "longer than 1000") {
		t.Errorf("got %v", err)
	}
}
