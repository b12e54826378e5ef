package gitlab

import (
	"context"
	"strings"

	"github.com/qontract-go/reconcile"
	"github.com/qontract-go/reconcile/appinterface"
	"github.com/qontract-go/reconcile/integrations"
	"github.com/qontract-go/reconcile/secretreader"
)

// Component is an entry of an app's codeComponents. Embed it in a query for [Components].
type Component struct {
	URL string `gql:"url,required"`
}

func (c Component) address() string { return c.URL }

// Components returns the instance, and the code components on it that fall to the shard. They are
// by project path in lower case, since several may name one project in different ways.
func Components[C interface{ address() string }](ctx context.Context, in *integrations.Input) (Instance, map[string][]C, error) {
	instance, err := ReadInstance(ctx, in.Data)
	if err != nil {
		return instance, nil, err
	}
	if instance.URL == "" {
		return instance, nil, reconcile.Errorf(reconcile.ErrInvalid, "app-interface declares no GitLab instance (/dependencies/gitlab-instance-1.yml)")
	}
	offline, err := New(instance.URL, secretreader.Value{}, Options{})
	if err != nil {
		return instance, nil, err
	}
	apps, err := appinterface.NewQuery[struct {
		Components []C `gql:"codeComponents"`
	}]("apps_v1", "/app-sre/app-1.yml").List(ctx, in.Data)
	projects := map[string][]C{}
	for _, app := range apps {
		for _, component := range app.Components {
			path, here := offline.ProjectPath(strings.TrimSpace(component.address()))
			if path = strings.ToLower(path); here && in.Shard.Owns(path) {
				projects[path] = append(projects[path], component)
			}
		}
	}
	return instance, projects, err
}
