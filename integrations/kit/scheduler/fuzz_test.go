package scheduler

import (
	"bytes"
	"encoding/json"
	"regexp"
	"testing"
	"time"

	"github.com/robfig/cron/v3"
)

// The next time is a later whole minute, and is the library's wherever the library reads the schedule alike.
func FuzzSchedule(f *testing.F) {
	for _, text := range []string{"0 13 * * 1-5", "*/7 1,2 * 2 sat-sun", "0 0 * * 2#1,7", "0 0 29 2 *", "@daily", "TZ=UTC * * * * *"} {
		f.Add(text, uint32(1_800_000_000))
	}
	oneDayField := regexp.MustCompile(`^\S+ \S+ (\* \S+ [0-6,-]+|\S+ \S+ \*)$`) // With two, the library takes either.
	f.Fuzz(func(t *testing.T, text string, seconds uint32) {
		after := time.Unix(int64(seconds), 0).UTC()
		parsed, err := parseSchedule(text)
		if err != nil {
			return
		}
		next := parsed.next(after)
		if !next.IsZero() && (!next.After(after) || next.Second() != 0 || !parsed.next(next.Add(-time.Second)).Equal(next)) {
			t.Errorf("%q after %v gives %v", text, after, next)
		}
		if plain, err := cron.ParseStandard("TZ=UTC " + text); err == nil && oneDayField.MatchString(text) && !plain.Next(after).Equal(next) {
			t.Errorf("%q after %v gives %v, and the library %v", text, after, next, plain.Next(after))
		}
	})
}

// Whatever history is read can be stored, and then reads as the same.
func FuzzStoredHistory(f *testing.F) {
	f.Add([]byte(`{"check_in": "2027-03-05 14:02:09.5", "stats": {"min_version": "4.16.1", "min_version_per_workload": null},
		"versions": {"4.16.1": {"workloads": {"web": {"reporting": null, "soak_days": 1.5}}}, "x": null}}`))
	f.Add([]byte(`{"check_in": "2027-03-05T14:02:09+01:00"}`))
	f.Fuzz(func(t *testing.T, stored []byte) {
		var first, second History
		if json.Unmarshal(stored, &first) != nil {
			return
		}
		written, err := json.Marshal(first)
		if err != nil || json.Unmarshal(written, &second) != nil || bytes.Contains(written, []byte(`":null`)) && !bytes.Contains(written, []byte(`\":null`)) {
			t.Fatalf("%s is stored as %s, %v", stored, written, err)
		}
		if again, _ := json.Marshal(second); !bytes.Equal(again, written) || first.CheckIn.Sub(second.CheckIn).Abs() >= time.Microsecond {
			t.Errorf("%s is stored as %s, and then as %s", stored, written, again)
		}
	})
}
