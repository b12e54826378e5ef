// Package upgrades leads from app-interface and OCM to the scheduler's fleets, and from its
// decisions to a plan. The three scheduling commands differ only in their [Selection]. Reports read
// the same fleets with [Fleets].
package upgrades

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/qontract-go/reconcile"
	"github.com/qontract-go/reconcile/appinterface"
	"github.com/qontract-go/reconcile/integrations"
	"github.com/qontract-go/reconcile/integrations/kit/ocmkit"
	"github.com/qontract-go/reconcile/integrations/kit/scheduler"
)

// The commands, by where their policies come from. Each name is also that of its state.
const (
	FromClusters      = "ocm-upgrade-scheduler"
	FromOrganizations = "ocm-upgrade-scheduler-org"
	FromLabels        = "advanced-upgrade-scheduler"
)

// Selection says whose policies to read.
type Selection struct {
	// Command is [FromClusters], [FromOrganizations] or [FromLabels].
	Command string
	// Environment, if set, names the only OCM environment.
	Environment string
	// OrgIDs, if any, are the only organizations. ExcludedOrgIDs win over them.
	OrgIDs, ExcludedOrgIDs []string
	// IgnoreSTS makes clusters that use AWS's token service vanish, from history and sectors too.
	IgnoreSTS bool
}

// Policy is an upgradePolicy, for use in a query and for writing one.
type Policy struct {
	Workloads     []string `gql:"workloads" json:"workloads" yaml:"workloads"`
	Schedule      string   `gql:"schedule" json:"schedule" yaml:"schedule"`
	ScheduleType  string   `gql:"schedule_type" json:"schedule_type,omitzero" yaml:"schedule_type"`
	GateApprovals []string `gql:"versionGateApprovals" json:"versionGateApprovals,omitzero" yaml:"versionGateApprovals"`
	Conditions    struct {
		SoakDays        *int     `gql:"soakDays" json:"soakDays,omitzero" yaml:"soakDays"`
		Mutexes         []string `gql:"mutexes" json:"mutexes,omitzero" yaml:"mutexes"`
		Sector          string   `gql:"sector" json:"sector,omitzero" yaml:"sector"`
		BlockedVersions []string `gql:"blockedVersions" json:"blockedVersions,omitzero" yaml:"blockedVersions"`
	} `gql:"conditions" json:"conditions" yaml:"conditions"`
}

// Rules returns the policy as the scheduler takes it.
func (p Policy) Rules() scheduler.Policy {
	rules := scheduler.Policy{
		Workloads: tidy(p.Workloads), Schedule: p.Schedule, Mutexes: tidy(p.Conditions.Mutexes),
		Sector: strings.TrimSpace(p.Conditions.Sector), BlockedVersions: tidy(p.Conditions.BlockedVersions),
	}
	if days := p.Conditions.SoakDays; days != nil {
		rules.SoakDays = *days
	}
	return rules
}

// tidy trims items and drops empty ones: an empty pattern would block every version.
func tidy(items []string) []string {
	var kept []string
	for _, item := range items {
		if item = strings.TrimSpace(item); item != "" {
			kept = append(kept, item)
		}
	}
	return kept
}

type organizationRecord struct {
	ocmkit.Organization
	BlockedVersions []string `gql:"blockedVersions"`
	Sectors         []struct {
		Name         string `gql:"name"`
		MaxParallel  string `gql:"maxParallelUpgrades"`
		Dependencies []struct {
			Name string `gql:"name"`
		} `gql:"dependencies"`
	} `gql:"sectors"`
	Inherits     []sourceRecord `gql:"inheritVersionData"`
	HealthChecks []healthCheck  `gql:"ausClusterHealthChecks"`
	Clusters     []struct {
		Name   string `gql:"name,required"`
		Policy Policy `gql:"upgradePolicy"`
	} `gql:"upgradePolicyClusters"`
}

type sourceRecord struct {
	Name        string `gql:"name"`
	ID          string `gql:"orgId"`
	Environment struct {
		Name string `gql:"name"`
	} `gql:"environment"`
	Publishes []organizationID `gql:"publishVersionData"`
}

type organizationID struct {
	ID string `gql:"orgId"`
}

type clusterRecord struct {
	Path    string               `gql:"path,required"`
	Name    string               `gql:"name,required"`
	Disable integrations.Disable `gql:"disable"`
	OCM     struct {
		Path string `gql:"path"`
	} `gql:"ocm"`
	Spec struct {
		UUID string `gql:"external_id"`
	} `gql:"spec"`
	Policy *Policy `gql:"upgradePolicy"`
}

type environment struct {
	ocmkit.Environment
	Telemeter *telemeter `gql:"telemeter"`
}

// OrganizationsQuery lists the organizations, as T.
func OrganizationsQuery[T any]() appinterface.Query[T] {
	return appinterface.NewQuery[T]("ocm_instances_v1", "/openshift/openshift-cluster-manager-1.yml")
}

var (
	organizationsQuery = OrganizationsQuery[organizationRecord]()
	clustersQuery      = appinterface.NewQuery[clusterRecord]("clusters_v1", "/openshift/cluster-1.yml")
	environmentsQuery  = appinterface.NewQuery[environment]("ocm_environments_v1", "/openshift/openshift-cluster-manager-environment-1.yml")
)

// Ref identifies an organization.
type Ref struct {
	Environment, ID string
	// Name is app-interface's, if it has one.
	Name string
}

// Target is how plans name the organization.
func (r Ref) Target() string { return strings.TrimPrefix(r.Environment+"/"+r.Name, "/") }

// Declared is what app-interface says of one organization.
type Declared struct {
	Ref
	record       organizationRecord
	policies     []declaredPolicy
	environments []environment
	// twin is the path of another file that declares the same organization, if there is one.
	twin    string
	prelude Prelude
}

// declaredPolicy belongs to the cluster with its UUID or, where policies come from the
// organization's file, its name.
type declaredPolicy struct {
	Policy
	key         string
	path, field string
}

// Declare returns the selected organizations by target. With labels, that is all that are enabled.
func Declare(ctx context.Context, in *integrations.Input, selection Selection) (map[string]Declared, error) {
	environments, err := environmentsQuery.List(ctx, in.Data)
	if err != nil {
		return nil, err
	}
	if name := selection.Environment; name != "" && !slices.ContainsFunc(environments, func(e environment) bool { return e.Name == name }) {
		return nil, reconcile.Errorf(reconcile.ErrInvalid, "no OCM environment is named %q", name)
	}
	records, err := organizationsQuery.List(ctx, in.Data)
	if err != nil {
		return nil, err
	}
	policies, err := declaredPolicies(ctx, in, selection.Command, records)
	if err != nil {
		return nil, err
	}
	for _, id := range selection.OrgIDs {
		if !slices.ContainsFunc(records, func(r organizationRecord) bool { return r.ID == id }) {
			in.Logger.WarnContext(ctx, fmt.Sprintf("no organization has the id %q", id))
		}
	}

	declared, byKey := map[string]Declared{}, map[string]Declared{}
	for _, record := range records {
		d := Declared{Ref: RefOf(record.Organization), record: record, policies: policies[record.Path], environments: environments}
		if !selection.has(d.Ref) || record.Disable.Disables(selection.Command) || !in.Shard.Owns(d.ID) ||
			selection.Command != FromLabels && len(d.policies) == 0 {
			continue
		}
		// Two files would each schedule without the other's mutexes.
		for _, other := range []Declared{declared[d.Target()], byKey[d.Key()]} {
			if other.Name != "" && d.ID != "" {
				d.twin, other.twin = other.record.Path, record.Path
				declared[other.Target()] = other
			}
		}
		declared[d.Target()], byKey[d.Key()] = d, d
	}
	return declared, nil
}

// RefOf identifies a declared organization.
func RefOf(o ocmkit.Organization) Ref {
	ref := Ref{ID: o.ID, Name: o.Name}
	if o.Environment != nil {
		ref.Environment = o.Environment.Name
	}
	return ref
}

func (s Selection) has(ref Ref) bool {
	return (s.Environment == "" || s.Environment == ref.Environment) &&
		(len(s.OrgIDs) == 0 || slices.Contains(s.OrgIDs, ref.ID)) && !slices.Contains(s.ExcludedOrgIDs, ref.ID)
}

// declaredPolicies returns the command's policies by the path of their organization.
func declaredPolicies(ctx context.Context, in *integrations.Input, command string, records []organizationRecord) (map[string][]declaredPolicy, error) {
	policies := map[string][]declaredPolicy{}
	switch command {
	case FromLabels:
	case FromOrganizations:
		for _, record := range records {
			for i, c := range record.Clusters {
				policies[record.Path] = append(policies[record.Path], declaredPolicy{c.Policy, c.Name, record.Path, fmt.Sprintf("upgradePolicyClusters[%d].upgradePolicy", i)})
			}
		}
	case FromClusters:
		clusters, err := clustersQuery.List(ctx, in.Data)
		if err != nil {
			return nil, err
		}
		for _, c := range clusters {
			if c.Policy != nil && c.OCM.Path != "" && !c.Disable.Disables(command) {
				policies[c.OCM.Path] = append(policies[c.OCM.Path], declaredPolicy{*c.Policy, c.Spec.UUID, c.Path, "upgradePolicy"})
			}
		}
	default:
		return nil, reconcile.Errorf(reconcile.ErrInvalid, "%q is none of %s, %s and %s", command, FromClusters, FromOrganizations, FromLabels)
	}
	return policies, nil
}

// Sources lists the organizations whose history app-interface lets this one inherit. Labels take
// their place for [FromLabels]: see [Fleet.Sources].
func (d Declared) Sources() []Ref {
	var sources []Ref
	for _, source := range d.record.Inherits {
		if ref := (Ref{source.Environment.Name, source.ID, source.Name}); d.refusal(source) == "" && !slices.Contains(sources, ref) {
			sources = append(sources, ref)
		}
	}
	return sources
}

func (d Declared) refusal(source sourceRecord) string {
	switch {
	case source.ID == d.ID:
		return "the organization inherits version data from itself"
	case !slices.Contains(source.Publishes, organizationID{d.ID}):
		return fmt.Sprintf("%s does not list this organization in its publishVersionData", source.Name)
	}
	return ""
}
