package main

import (
	"maps"
	"os"
	"reflect"
	"regexp"
	"runtime"
	"slices"
	"testing"
)

// Templates look methods up by name, so the linker keeps every method of a type that an interface
// can reach, even through a field. For the clients of EC2, RDS and IAM that is 12 MB of resident memory.
func TestOnlyTheAWSOperationsInUseAreLinked(t *testing.T) {
	const most = 30 // the small clients that fetch credentials are linked whole

	// With main, this test's binary links all that the program does, and its table of functions names them.
	runtime.KeepAlive(reflect.ValueOf(main))
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	binary, err := os.ReadFile(self)
	if err != nil {
		t.Fatal(err)
	}
	linked := map[string]map[string]bool{"ec2": {}, "iam": {}, "rds": {}}
	for _, match := range regexp.MustCompile(`aws-sdk-go-v2/service/(\w+)\.\(\*Client\)\.([A-Z]\w*)\x00`).FindAllSubmatch(binary, -1) {
		service := string(match[1])
		if linked[service] == nil {
			linked[service] = map[string]bool{}
		}
		linked[service][string(match[2])] = true
	}
	delete(linked, "s3") // its constructor puts the client in an interface
	for service, operations := range linked {
		if len(operations) == 0 {
			t.Errorf("found no operation of %s, so this test no longer sees them", service)
		} else if len(operations) > most {
			t.Errorf("%d operations of %s are linked, such as %s; keep its Client out of interfaces and of their values' fields, as integrations/internal/awsnetwork does",
				len(operations), service, slices.Min(slices.Collect(maps.Keys(operations))))
		}
	}
}
