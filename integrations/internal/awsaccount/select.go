package awsaccount

import (
	"context"

	"github.com/qontract-go/reconcile"
	"github.com/qontract-go/reconcile/appinterface"
	"github.com/qontract-go/reconcile/integrations"
)

// Declared is any struct that embeds [Account].
type Declared interface{ account() Account }

func (a Account) account() Account { return a }

// Select returns, by name, the accounts that fall to this shard and do not disable the integration.
// If only is set, it must name an account, and the others are left out. A name that two files declare
// is a problem, and is left out too.
func Select[A Declared](ctx context.Context, in *integrations.Input, only string) (map[string]A, error) {
	all, err := appinterface.NewQuery[A]("awsaccounts_v1", "/aws/account-1.yml").List(ctx, in.Data)
	if err != nil {
		return nil, err
	}
	selected, firstPath := map[string]A{}, map[string]string{}
	for _, declared := range all {
		a := declared.account()
		if only != "" && a.Name != only {
			continue
		}
		first, repeated := firstPath[a.Name]
		firstPath[a.Name] = a.Path
		switch {
		case !in.Shard.Owns(a.Name):
		case repeated:
			in.AddProblem(reconcile.Problem{Target: a.Name, Err: in.Data.Errorf(a.Path, "name", "data%s has this name too", first)})
			delete(selected, a.Name)
		case a.Enabled(in.Name):
			selected[a.Name] = declared
		}
	}
	if only != "" && len(firstPath) == 0 {
		return nil, reconcile.Errorf(reconcile.ErrInvalid, "no AWS account is named %q", only)
	}
	return selected, nil
}
