//go:build unix

package openshiftvaultsecrets_test

import (
	"runtime"
	"syscall"
	"testing"
	"time"
)

func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// BenchmarkIdlePass times a pass over 10,000 namespaces against one over 1,000. A pass includes
// reading the checkout and the fake clusters' own work.
func BenchmarkIdlePass(b *testing.B) {
	type cost struct{ wall, cpu float64 }
	// Each size has the heap to itself, and the same number of namespaces in all.
	measure := func(namespaces, passes int) cost {
		f := newFleet(b, namespaces)
		runtime.GC()
		start, cpu := time.Now(), cpuTime(b)
		for range passes {
			f.idle(b)
		}
		return cost{time.Since(start).Seconds() / float64(passes), (cpuTime(b) - cpu).Seconds() / float64(passes)}
	}
	small, large := measure(1_000, 30*b.N), measure(10_000, 3*b.N)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(small.wall, "s/1000")
	b.ReportMetric(large.wall, "s/10000")
	b.ReportMetric(large.wall/small.wall, "x-time")
	b.ReportMetric(small.cpu, "cpu-s/1000")
	b.ReportMetric(large.cpu/small.cpu, "x-cpu")
}
