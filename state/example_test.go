package state_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/qontract-go/reconcile"
	"github.com/qontract-go/reconcile/state"
)

func Example() {
	ctx := context.Background()

	type mail struct{ Subject string }
	store := state.New(&state.Memory{}, "mail") // or filestore.New("state")
	if err := store.Add(ctx, "sent/ana", mail{"Welcome"}); err != nil {
		log.Fatal(err)
	}
	err := store.Add(ctx, "sent/ana", mail{"Welcome again"}) // only if absent
	fmt.Println(errors.Is(err, reconcile.ErrConflict))
	fmt.Println(state.Get[mail](ctx, store, "sent/ana"))
	fmt.Println(state.All[mail](ctx, store, "sent"))
	// Output:
	// true
	// {Welcome} true <nil>
	// map[sent/ana:{Welcome}] <nil>
}

func ExampleUpdate() {
	ctx, store := context.Background(), state.New(&state.Memory{}, "mail")
	for range 2 {
		err := state.Update(ctx, store, "count", func(n *int, _ bool) error {
			*n++
			return nil
		})
		if err != nil {
			log.Fatal(err)
		}
	}
	fmt.Println(state.Get[int](ctx, store, "count"))
	// Output: 2 true <nil>
}
