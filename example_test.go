package reconcile_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/qontract-go/reconcile"
	"github.com/qontract-go/reconcile/differ"
)

func Example() {
	live := map[string]string{"tier": "silver", "owner": "shop"}
	declared := map[string]string{"tier": "gold"}

	plan := reconcile.NewPlan("labels")
	defer plan.Close()
	plan.AddOwned("prod", len(live))
	diff := differ.Maps(live, declared, differ.Equal)
	for _, label := range diff.Change {
		plan.Add(reconcile.Action{
			Verb: "set", Target: "prod", Subject: label.Key, Diff: label.Explain(),
			Do: func(context.Context) error { live[label.Key] = label.Desired; return nil },
		})
	}
	for _, label := range diff.Delete {
		plan.Add(reconcile.Action{
			Verb: "unset", Target: "prod", Subject: label.Key, Kind: reconcile.Removal,
			Do: func(context.Context) error { delete(live, label.Key); return nil },
		})
	}

	report, err := reconcile.Apply(context.Background(), plan, reconcile.Options{})
	if err == nil {
		err = report.Render(os.Stdout, reconcile.Text)
	}
	if err != nil {
		log.Print(err)
	}
	fmt.Println(live)
	// Output:
	// prod
	//   ~ set tier  [applied]
	//       "silver" → "gold"
	//   - unset owner  [applied]
	// labels: 2 applied
	// map[tier:gold]
}
