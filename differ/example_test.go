package differ_test

import (
	"fmt"

	"github.com/qontract-go/reconcile/differ"
)

func ExampleSlices() {
	type pool struct {
		Name     string
		Replicas int
	}
	current := []pool{{"worker", 3}, {"infra", 2}, {"old", 1}}
	desired := []pool{{"worker", 5}, {"infra", 2}, {"gpu", 1}}

	diff := differ.Slices(current, desired, func(p pool) string { return p.Name }, differ.Equal)
	fmt.Println("add", diff.Add[0].Value, "delete", diff.Delete[0].Value)
	fmt.Println("change", diff.Change[0].Key, diff.Change[0].Explain())
	// Output:
	// add {gpu 1} delete {old 1}
	// change worker [{Replicas 3 5}]
}

func ExampleMixed() {
	type user struct {
		ID    int
		Login string
	}
	live := []user{{7, "ana"}, {8, "bo"}}
	declared := []string{"ana", "cy", "cy"}

	diff := differ.Mixed(live, declared, func(u user) string { return u.Login }, func(login string) string { return login }, differ.Present)
	fmt.Println("add", diff.Add[0].Key, "delete", diff.Delete[0].Value.ID, "repeated", diff.DuplicateDesired)
	// Output: add cy delete 8 repeated [cy]
}
