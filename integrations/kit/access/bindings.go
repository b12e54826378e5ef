package access

import (
	"cmp"
	"context"
	"fmt"
	"regexp"

	"github.com/qontract-go/reconcile"
	"github.com/qontract-go/reconcile/integrations"
)

// Place is a namespace, or with no Namespace a whole cluster.
type Place struct{ Cluster, Namespace string }

// The kinds of [Subject].
const (
	KindUser           = "User"
	KindServiceAccount = "ServiceAccount"
)

// Subject is a user, or a service account with its namespace, as a role binding has it.
type Subject struct{ Kind, Namespace, Name string }

// Binding gives a subject a Kubernetes role.
type Binding struct {
	Role string
	// Local says that the entry named it as a role, not as a clusterRole.
	Local   bool
	Subject Subject
	// Path and Field say where it is granted, for messages.
	Path, Field string
}

// Bindings is what the roles grant in one place.
type Bindings struct {
	// Granted is in the order declared, and may repeat itself.
	Granted []Binding
	// BadBots says what is wrong with each bot that was left out.
	BadBots []string

	doubts []doubt
}

// doubt is about a role, or any if that is empty, and a subject, or any of its kind if that has no name.
type doubt struct {
	role    string
	subject Subject
	reason  string
}

// Doubt is why a live binding that is not among Granted may be meant to stay, or nil. An empty role
// asks about any.
func (b Bindings) Doubt(role string, subject Subject) error {
	for _, d := range b.doubts {
		if (role == "" || d.role == "" || d.role == role) && (d.subject == subject || d.subject == Subject{Kind: subject.Kind}) {
			return reconcile.Errorf(reconcile.ErrInvalid, "%s", d.reason)
		}
	}
	return nil
}

type authCluster struct {
	Path string `gql:"path,required"`
	Name string `gql:"name,required"`
	Auth []Auth `gql:"auth"`
}

type bindingEntry struct {
	Role        string       `gql:"role"`
	ClusterRole string       `gql:"clusterRole"`
	Group       string       `gql:"group"`
	Cluster     *authCluster `gql:"cluster"`
	Namespace   *struct {
		Name         string      `gql:"name,required"`
		ManagedRoles bool        `gql:"managedRoles"`
		Delete       bool        `gql:"delete"`
		Cluster      authCluster `gql:"cluster,required"`
	} `gql:"namespace"`
}

type bindingRole struct {
	Role
	Access []bindingEntry `gql:"access"`
	Users  []User         `gql:"users,from=/access/user-1.yml,via=roles"`
	Bots   []struct {
		Path           string `gql:"path,required"`
		ServiceAccount string `gql:"openshift_serviceaccount"`
	} `gql:"bots,from=/access/bot-1.yml,via=roles"`
}

// RoleBindings returns what the roles in force grant in the places that wanted accepts. A namespace
// counts only if it has managedRoles and is not deleted. A malformed date or entry, and an unknown
// auth, become problems; they, a user without a usable name and a malformed bot grant nothing, and
// raise a [Bindings.Doubt].
func RoleBindings(ctx context.Context, in *integrations.Input, wanted func(Place) bool) (map[Place]Bindings, error) {
	roles, err := Roles[bindingRole]().List(ctx, in.Data)
	if err != nil {
		return nil, err
	}
	places, g := map[Place]Bindings{}, grants{in: in, warned: map[string]bool{}}
	for _, role := range roles {
		if expired, _ := role.Expired(in); expired {
			continue
		}
		for i, entry := range role.Access {
			var place Place
			switch ns := entry.Namespace; {
			case ns != nil && (!ns.ManagedRoles || ns.Delete), ns == nil && entry.Group != "" && entry.ClusterRole == "":
				continue
			case ns != nil:
				place, entry.Cluster = Place{ns.Cluster.Name, ns.Name}, &ns.Cluster
			case entry.Cluster != nil && entry.Role == "":
				place = Place{Cluster: entry.Cluster.Name}
			default: // there is no telling where the access was meant to be
				in.AddProblem(reconcile.Problem{Err: in.Data.Errorf(role.Path, fmt.Sprintf("access[%d]", i), "needs a namespace, or a cluster for its clusterRole")})
				continue
			}
			if wanted(place) {
				b := places[place]
				g.bind(&b, role, i, entry)
				places[place] = b
			}
		}
	}
	return places, nil
}

var serviceAccount = regexp.MustCompile(`^([a-z0-9-]+)/([a-z0-9.-]+)$`)

func (g *grants) bind(b *Bindings, role bindingRole, index int, entry bindingEntry) {
	binding := Binding{Role: cmp.Or(entry.Role, entry.ClusterRole), Local: entry.Role != "", Path: role.Path, Field: fmt.Sprintf("access[%d]", index)}
	_, flaw := role.Expired(g.in)
	if flaw == nil && binding.Role == "" {
		flaw = g.in.Data.Errorf(role.Path, binding.Field, "needs a role, a clusterRole or a group")
	}
	if flaw != nil {
		g.in.AddProblem(reconcile.Problem{Subject: "role " + role.Name, Err: flaw})
	}
	doubtful := func(subject Subject, cause error) {
		b.doubts = append(b.doubts, doubt{binding.Role, subject, cause.Error()})
	}
	grant := func(subject Subject) {
		if binding.Subject = subject; flaw != nil {
			doubtful(subject, flaw)
		} else {
			b.Granted = append(b.Granted, binding)
		}
	}

	fields, err := NameFields(entry.Cluster.Auth)
	if err != nil {
		err = g.in.Data.Errorf(entry.Cluster.Path, "auth", "%w", err)
		g.in.AddProblem(reconcile.Problem{Target: entry.Cluster.Name, Err: err})
		doubtful(Subject{Kind: KindUser}, err)
	}
	for _, user := range role.Users {
		names, err := user.Names(g.in, fields)
		if err != nil {
			doubtful(Subject{Kind: KindUser}, err)
			g.warnOnce(err)
		}
		for _, name := range names {
			grant(Subject{Kind: KindUser, Name: name})
		}
	}
	for _, bot := range role.Bots {
		if parts := serviceAccount.FindStringSubmatch(bot.ServiceAccount); parts != nil {
			grant(Subject{KindServiceAccount, parts[1], parts[2]})
		} else if bot.ServiceAccount != "" {
			err := g.in.Data.Errorf(bot.Path, "openshift_serviceaccount", "%q is not in the form namespace/name", bot.ServiceAccount)
			doubtful(Subject{Kind: KindServiceAccount}, err)
			b.BadBots = append(b.BadBots, err.Error())
		}
	}
}
