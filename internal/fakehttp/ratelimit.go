package fakehttp

import (
	"net/http"
	"time"
)

// RateLimit is the fault that answers 429 once a window of the clock has had this many requests.
func RateLimit(requests int, window time.Duration, retryAfter string) Fault {
	var start time.Time
	served := 0
	return Fault{Status: http.StatusTooManyRequests, RetryAfter: retryAfter, Match: func(Request) bool {
		if now := time.Now().Truncate(window); !now.Equal(start) {
			start, served = now, 0
		}
		served++
		return served > requests
	}}
}
