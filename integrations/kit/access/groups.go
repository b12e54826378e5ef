package access

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/qontract-go/reconcile"
	"github.com/qontract-go/reconcile/integrations"
)

// Group is what the roles grant in one group of one cluster.
type Group struct {
	// Members are sorted, once each.
	Members []string
	// Role and Field say where the group is first granted to somebody, for messages.
	Role, Field string

	doubts map[string]string // by user name, or "" for anybody
}

// Doubt is why a live member who is not among Members may be meant to stay, or nil. It makes the
// Hold of the removal.
func (g Group) Doubt(user string) error {
	if reason := cmp.Or(g.doubts[user], g.doubts[""]); reason != "" {
		return reconcile.Errorf(reconcile.ErrInvalid, "%s", reason)
	}
	return nil
}

func (g *Group) doubt(user string, cause error) {
	if g.doubts == nil {
		g.doubts = map[string]string{}
	}
	g.doubts[user] = cmp.Or(g.doubts[user], cause.Error())
}

type groupRole struct {
	Role
	Access []struct {
		Group       string `gql:"group"`
		ClusterRole string `gql:"clusterRole"`
		Cluster     *struct {
			Path string `gql:"path,required"`
			Name string `gql:"name,required"`
			Auth []Auth `gql:"auth"`

			ManagedGroups []string `gql:"managedGroups"`
		} `gql:"cluster"`
	} `gql:"access"`
	Users []User `gql:"users,from=/access/user-1.yml,via=roles"`
}

// Groups returns, by cluster and then group, what the roles in force grant in the groups that
// wanted accepts. A role whose date is malformed, and a cluster whose auth is unknown, become
// problems; they and a user without a usable name grant nothing, and raise a [Group.Doubt]. Half an
// entry is a problem of its cluster, or without one of the run. A misspelling of a managed group is
// a problem whose scope is that group.
func Groups(ctx context.Context, in *integrations.Input, wanted func(cluster, group string) bool) (map[string]map[string]Group, error) {
	roles, err := Roles[groupRole]().List(ctx, in.Data)
	if err != nil {
		return nil, err
	}
	g := grants{in: in, groups: map[string]map[string]Group{}, warned: map[string]bool{}}
	for _, role := range roles {
		if expired, _ := role.Expired(in); expired {
			continue
		}
		for i, entry := range role.Access {
			// Half an entry is a grant that was mistyped: of any group on its cluster, or on any cluster.
			if entry.Cluster == nil && entry.Group != "" || entry.Cluster != nil && entry.Group == "" && entry.ClusterRole == "" {
				problem := reconcile.Problem{Err: in.Data.Errorf(role.Path, fmt.Sprintf("access[%d]", i), "needs both a cluster and its group or clusterRole")}
				if entry.Cluster != nil {
					problem.Target = entry.Cluster.Name
				}
				in.AddProblem(problem)
				continue
			}
			if entry.Group == "" {
				continue
			}
			if meant := misspelt(entry.Group, entry.Cluster.ManagedGroups); meant != "" && wanted(entry.Cluster.Name, meant) {
				in.AddProblem(reconcile.Problem{Target: entry.Cluster.Name, Scope: meant, Err: in.Data.Errorf(role.Path,
					fmt.Sprintf("access[%d].group", i), "%q is not among the cluster's managedGroups; write %s", entry.Group, meant)})
			} else if wanted(entry.Cluster.Name, entry.Group) {
				g.add(role, i)
			}
		}
	}
	for _, groups := range g.groups {
		for name, group := range groups {
			slices.Sort(group.Members)
			group.Members = slices.Compact(group.Members)
			groups[name] = group
		}
	}
	return g.groups, nil
}

// misspelt returns the managed group that an unmanaged one differs from only by case, separators or
// a final s. No schema catches that, and the role's users would lose the group that was meant.
func misspelt(group string, managed []string) (meant string) {
	if slices.Contains(managed, group) {
		return ""
	}
	stem := func(name string) string {
		words := strings.FieldsFunc(name, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
		return strings.TrimSuffix(strings.ToLower(strings.Join(words, "")), "s")
	}
	if at := slices.IndexFunc(managed, func(name string) bool { return stem(name) == stem(group) }); at >= 0 {
		return managed[at]
	}
	return ""
}

type grants struct {
	in     *integrations.Input
	groups map[string]map[string]Group
	warned map[string]bool
}

func (g *grants) add(role groupRole, index int) {
	_, dateErr := role.Expired(g.in)
	cluster, name := role.Access[index].Cluster, role.Access[index].Group
	if g.groups[cluster.Name] == nil {
		g.groups[cluster.Name] = map[string]Group{}
	}
	group := g.groups[cluster.Name][name]
	defer func() { g.groups[cluster.Name][name] = group }()

	if dateErr != nil {
		g.in.AddProblem(reconcile.Problem{Subject: "role " + role.Name, Err: dateErr})
	}
	fields, err := NameFields(cluster.Auth)
	if err != nil {
		err = g.in.Data.Errorf(cluster.Path, "auth", "%w", err)
		g.in.AddProblem(reconcile.Problem{Target: cluster.Name, Err: err})
		group.doubt("", err)
	}
	for _, user := range role.Users {
		names, err := user.Names(g.in, fields)
		if err != nil {
			group.doubt("", err)
			g.warnOnce(err)
		}
		for _, name := range names {
			if dateErr != nil {
				group.doubt(name, dateErr)
			} else {
				group.Members = append(group.Members, name)
			}
		}
	}
	if group.Role == "" && len(group.Members) > 0 {
		group.Role, group.Field = role.Path, fmt.Sprintf("access[%d].group", index)
	}
}

func (g *grants) warnOnce(err error) {
	if message := err.Error(); !g.warned[message] {
		g.warned[message] = true
		g.in.Logger.Warn(message)
	}
}
