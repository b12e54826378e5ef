package reports

import (
	"encoding/json"

	"github.com/qontract-go/reconcile/appinterface"
)

// Cluster is a cluster's record in app-interface, in which nil means not declared. Clusters may
// share what their pointers and slices lead to.
type Cluster struct {
	Path          string `gql:"path" json:"path"`
	Name          string `gql:"name,required" json:"name"`
	ServerURL     string `gql:"serverUrl" json:"serverUrl"`
	ConsoleURL    string `gql:"consoleUrl" json:"consoleUrl"`
	KibanaURL     string `gql:"kibanaUrl" json:"kibanaUrl"`
	PrometheusURL string `gql:"prometheusUrl" json:"prometheusUrl"`
	ELBFQDN       string `gql:"elbFQDN" json:"elbFQDN"`
	// ThanosQuerierURL is derived from PrometheusURL.
	ThanosQuerierURL string `gql:"-" json:"thanosQuerierUrl"`
	// Sshuttle is the command that opens a tunnel through the jump host, if there is one.
	Sshuttle string `gql:"-" json:"sshuttle,omitzero"`

	Internal              *bool      `gql:"internal" json:"internal,omitzero"`
	InsecureSkipTLSVerify *bool      `gql:"insecureSkipTLSVerify" json:"insecureSkipTLSVerify,omitzero"`
	ClusterAdmin          *bool      `gql:"clusterAdmin" json:"clusterAdmin,omitzero"`
	ManagedClusterRoles   *bool      `gql:"managedClusterRoles" json:"managedClusterRoles,omitzero"`
	ManagedGroups         []string   `gql:"managedGroups" json:"managedGroups,omitzero"`
	AutomationToken       *SecretRef `gql:"automationToken" json:"automationToken,omitzero"`
	AdminToken            *SecretRef `gql:"clusterAdminAutomationToken" json:"clusterAdminAutomationToken,omitzero"`

	JumpHost              *JumpHost              `gql:"jumpHost" json:"jumpHost,omitzero"`
	Auth                  []Auth                 `gql:"auth" json:"auth,omitzero"`
	OCM                   *Organization          `gql:"ocm" json:"ocm,omitzero"`
	Spec                  *Spec                  `gql:"spec" json:"spec,omitzero"`
	Network               *CIDRs                 `gql:"network" json:"network,omitzero"`
	UpgradePolicy         *DeclaredPolicy        `gql:"upgradePolicy" json:"upgradePolicy,omitzero"`
	MachinePools          []MachinePool          `gql:"machinePools" json:"machinePools,omitzero"`
	AddOns                []AddOn                `gql:"addons" json:"addons,omitzero"`
	AdditionalRouters     []Router               `gql:"additionalRouters" json:"additionalRouters,omitzero"`
	ExternalConfiguration *ExternalConfiguration `gql:"externalConfiguration" json:"externalConfiguration,omitzero"`
	Peering               *Peering               `gql:"peering" json:"peering,omitzero"`
	AWSAccess             []AWSAccess            `gql:"awsInfrastructureAccess" json:"awsInfrastructureAccess,omitzero"`
	AWSManagers           []AWSManager           `gql:"awsInfrastructureManagementAccounts" json:"awsInfrastructureManagementAccounts,omitzero"`
	Disable               *Disable               `gql:"disable" json:"disable,omitzero"`
}

// JumpHost is the bastion on the way to a cluster.
type JumpHost struct {
	Hostname   string     `gql:"hostname" json:"hostname,omitzero"`
	User       string     `gql:"user" json:"user,omitzero"`
	Port       *int       `gql:"port" json:"port,omitzero"`
	RemotePort *int       `gql:"remotePort" json:"remotePort,omitzero"`
	KnownHosts string     `gql:"knownHosts" json:"knownHosts,omitzero"`
	Identity   *SecretRef `gql:"identity" json:"identity,omitzero"`
}

// Organization is the OCM organization that a cluster is in.
type Organization struct {
	Name            string       `gql:"name" json:"name,omitzero"`
	OrgID           string       `gql:"orgId" json:"orgId,omitzero"`
	Environment     *Environment `gql:"environment" json:"environment,omitzero"`
	BlockedVersions []string     `gql:"blockedVersions" json:"blockedVersions,omitzero"`
}

// Environment is an OCM environment.
type Environment struct {
	Name string `gql:"name" json:"name,omitzero"`
	URL  string `gql:"url" json:"url,omitzero"`
}

// Spec is what OCM is asked to make of a cluster.
type Spec struct {
	Product                       string `gql:"product" json:"product,omitzero"`
	ID                            string `gql:"id" json:"id,omitzero"`
	ExternalID                    string `gql:"external_id" json:"external_id,omitzero"`
	Provider                      string `gql:"provider" json:"provider,omitzero"`
	Region                        string `gql:"region" json:"region,omitzero"`
	Channel                       string `gql:"channel" json:"channel,omitzero"`
	Version                       string `gql:"version" json:"version,omitzero"`
	InitialVersion                string `gql:"initial_version" json:"initial_version,omitzero"`
	ProvisionShardID              string `gql:"provision_shard_id" json:"provision_shard_id,omitzero"`
	MultiAZ                       *bool  `gql:"multi_az" json:"multi_az,omitzero"`
	Private                       *bool  `gql:"private" json:"private,omitzero"`
	HyperShift                    *bool  `gql:"hypershift" json:"hypershift,omitzero"`
	FIPS                          *bool  `gql:"fips" json:"fips,omitzero"`
	DisableUserWorkloadMonitoring *bool  `gql:"disable_user_workload_monitoring" json:"disable_user_workload_monitoring,omitzero"`

	// At most one of these is set, by Product. Check that before using its fields.
	*OSDSpec  `gql:"on=ClusterSpecOSD_v1,when=product:osd"`
	*ROSASpec `gql:"on=ClusterSpecROSA_v1,when=product:rosa"`
}

// DeclaredPolicy is a cluster's upgradePolicy as its file has it. See [UpgradePolicy] for how it stands.
type DeclaredPolicy struct {
	Workloads  []string         `gql:"workloads" json:"workloads,omitzero"`
	Schedule   string           `gql:"schedule" json:"schedule,omitzero"`
	Conditions PolicyConditions `gql:"conditions" json:"conditions,omitzero"`
}

// PolicyConditions are what an upgrade waits for.
type PolicyConditions struct {
	SoakDays *int     `gql:"soakDays" json:"soakDays,omitzero"`
	Mutexes  []string `gql:"mutexes" json:"mutexes,omitzero"`
	Sector   string   `gql:"sector" json:"sector,omitzero"`
}

// MachinePool is a set of workers. It has either Replicas or Autoscale.
type MachinePool struct {
	ID           string            `gql:"id" json:"id,omitzero"`
	InstanceType string            `gql:"instance_type" json:"instance_type,omitzero"`
	Replicas     *int              `gql:"replicas" json:"replicas,omitzero"`
	Labels       appinterface.JSON `gql:"labels" json:"labels,omitzero"`
	Autoscale    *Autoscale        `gql:"autoscale" json:"autoscale,omitzero"`
	Taints       []Taint           `gql:"taints" json:"taints,omitzero"`
}

// Autoscale bounds the size of a [MachinePool].
type Autoscale struct {
	Min int `gql:"min_replicas" json:"min_replicas"`
	Max int `gql:"max_replicas" json:"max_replicas"`
}

// Taint keeps pods that do not tolerate it off a pool's nodes.
type Taint struct {
	Key    string `gql:"key" json:"key,omitzero"`
	Value  string `gql:"value" json:"value,omitzero"`
	Effect string `gql:"effect" json:"effect,omitzero"`
}

// AddOn is an add-on that a cluster is to have.
type AddOn struct {
	Name       string           `gql:"name" json:"name,omitzero"`
	Parameters []AddOnParameter `gql:"parameters" json:"parameters,omitzero"`
}

// AddOnParameter is a setting of an [AddOn].
type AddOnParameter struct {
	ID    string `gql:"id" json:"id,omitzero"`
	Value string `gql:"value" json:"value,omitzero"`
}

// Router is a router besides a cluster's default one.
type Router struct {
	Private        *bool             `gql:"private" json:"private,omitzero"`
	RouteSelectors appinterface.JSON `gql:"route_selectors" json:"route_selectors,omitzero"`
}

// ExternalConfiguration selects what Red Hat syncs to a cluster.
type ExternalConfiguration struct {
	Labels appinterface.JSON `gql:"labels" json:"labels,omitzero"`
}

// Peering lists the networks that a cluster's VPC is joined to.
type Peering struct {
	Connections []PeeringConnection `gql:"connections" json:"connections,omitzero"`
}

// PeeringConnection is one link of a [Peering].
type PeeringConnection struct {
	Name         string `gql:"name" json:"name,omitzero"`
	Provider     string `gql:"provider" json:"provider,omitzero"`
	ManageRoutes *bool  `gql:"manageRoutes" json:"manageRoutes,omitzero"`
	Delete       *bool  `gql:"delete" json:"delete,omitzero"`
}

// AWSAccess lets an IAM group into a cluster's AWS account.
type AWSAccess struct {
	AccessLevel string   `gql:"accessLevel" json:"accessLevel,omitzero"`
	Group       AWSGroup `gql:"awsGroup" json:"awsGroup,omitzero"`
}

// AWSGroup is an IAM group.
type AWSGroup struct {
	Name    string   `gql:"name" json:"name,omitzero"`
	Account *Account `gql:"account" json:"account,omitzero"`
}

// AWSManager lets another account manage a cluster's AWS account.
type AWSManager struct {
	AccessLevel string   `gql:"accessLevel" json:"accessLevel,omitzero"`
	Default     *bool    `gql:"default" json:"default,omitzero"`
	Account     *Account `gql:"account" json:"account,omitzero"`
}

// Disable lists the integrations that leave a cluster alone.
type Disable struct {
	Integrations []string `gql:"integrations" json:"integrations,omitzero"`
}

// Auth is a way to sign in to a cluster. GitHubOrg or GitHubTeam is set if the service is that one.
type Auth struct {
	Service    string      `gql:"service"`
	GitHubOrg  *GitHubOrg  `gql:"on=ClusterAuthGithubOrg_v1,when=service:github-org"`
	GitHubTeam *GitHubTeam `gql:"on=ClusterAuthGithubOrgTeam_v1,when=service:github-org-team"`
}

// GitHubOrg is the organization whose members may sign in.
type GitHubOrg struct {
	Org string `gql:"org"`
}

// GitHubTeam is the team whose members may sign in.
type GitHubTeam struct {
	Org  string `gql:"org"`
	Team string `gql:"team"`
}

// MarshalJSON writes the fields side by side, as they are declared.
func (a Auth) MarshalJSON() ([]byte, error) {
	fields := map[string]string{"service": a.Service}
	if a.GitHubOrg != nil {
		fields["org"] = a.GitHubOrg.Org
	}
	if a.GitHubTeam != nil {
		fields["org"], fields["team"] = a.GitHubTeam.Org, a.GitHubTeam.Team
	}
	return json.Marshal(fields)
}

// OSDSpec is what only an OpenShift Dedicated cluster declares.
type OSDSpec struct {
	Storage       *int `gql:"storage" json:"storage,omitzero"`
	LoadBalancers *int `gql:"load_balancers" json:"load_balancers,omitzero"`
}

// ROSASpec is what only a ROSA cluster declares.
type ROSASpec struct {
	Account           *Account `gql:"account" json:"account,omitzero"`
	SubnetIDs         []string `gql:"subnet_ids" json:"subnet_ids,omitzero"`
	AvailabilityZones []string `gql:"availability_zones" json:"availability_zones,omitzero"`
	OIDCEndpointURL   string   `gql:"oidc_endpoint_url" json:"oidc_endpoint_url,omitzero"`
}

// CIDRs are a cluster's address ranges.
type CIDRs struct {
	Type    string `gql:"type" json:"type,omitzero"`
	VPC     string `gql:"vpc" json:"vpc"`
	Service string `gql:"service" json:"service"`
	Pod     string `gql:"pod" json:"pod"`
}

// Account names an AWS account.
type Account struct {
	Name string `gql:"name" json:"name,omitzero"`
	UID  string `gql:"uid" json:"uid,omitzero"`
}

// SecretRef says where a secret is, and nothing of its value.
type SecretRef struct {
	Path    string `gql:"path" json:"path,omitzero"`
	Field   string `gql:"field" json:"field,omitzero"`
	Version *int   `gql:"version" json:"version,omitzero"`
	Format  string `gql:"format" json:"format,omitzero"`
}
