package upgrades

import (
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// Spaces around items change nothing, and a policy that is accepted reads back from its own labels.
func FuzzPolicyLabels(f *testing.F) {
	f.Add("3", "web, db,,web", "0 13 * * 1-5", `^4\.15\..*$`)
	f.Add("1.5", " ", "", ",")
	f.Fuzz(func(t *testing.T, days, workloads, schedule, blocked string) {
		labels := func(days, workloads, schedule, blocked string) map[string]string {
			return map[string]string{labelSoakDays: days, labelWorkloads: workloads, labelMutexes: workloads, labelSchedule: schedule, labelBlocked: blocked}
		}
		policy, errs := policyOf(labels(days, workloads, schedule, blocked))
		spaced := func(value string) string { return " " + strings.ReplaceAll(value, ",", " ,\t") + "\n" }
		if got, gotErrs := policyOf(labels(" "+days+" ", spaced(workloads), schedule+" ", spaced(blocked))); !reflect.DeepEqual(got, policy) || len(gotErrs) != len(errs) {
			t.Errorf("with spaces it is %+v, %v, and without %+v, %v", got, gotErrs, policy, errs)
		}
		if len(errs) > 0 {
			return
		}
		if slices.Contains(policy.Workloads, "") || slices.Contains(policy.BlockedVersions, "") {
			t.Errorf("%+v has an empty item, and an empty pattern blocks every version", policy)
		}
		written := labels(strconv.Itoa(policy.SoakDays), strings.Join(policy.Workloads, ","), policy.Schedule, strings.Join(policy.BlockedVersions, ","))
		if got, errs := policyOf(written); len(errs) > 0 || !reflect.DeepEqual(got, policy) {
			t.Errorf("%+v reads back as %+v, %v", policy, got, errs)
		}
	})
}
