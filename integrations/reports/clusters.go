package reports

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/qontract-go/reconcile/appinterface"
	"github.com/qontract-go/reconcile/integrations"
)

// Clusters lists the clusters, in the order of their files. It reads only app-interface.
func Clusters(ctx context.Context, env integrations.Env, opts Options) ([]Cluster, error) {
	declare := clustersNamed(opts.Name, func(c Cluster) string { return c.Name })
	return read(ctx, env, declare, func(_ context.Context, _ *integrations.Run, clusters []Cluster) []Cluster {
		for i := range clusters {
			c := &clusters[i]
			c.ThanosQuerierURL = strings.Replace(c.PrometheusURL, "prometheus", "thanos-querier", 1)
			if c.JumpHost != nil && c.Network != nil {
				c.Sshuttle = "sshuttle -r " + shellWord(c.JumpHost.Hostname) + " " + shellWord(c.Network.VPC)
			}
		}
		return clusters
	})
}

// Cluster is a cluster's record. Clusters may share what their pointers and slices lead to.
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

	Internal              *bool    `gql:"internal" json:"internal,omitzero"`
	InsecureSkipTLSVerify *bool    `gql:"insecureSkipTLSVerify" json:"insecureSkipTLSVerify,omitzero"`
	ClusterAdmin          *bool    `gql:"clusterAdmin" json:"clusterAdmin,omitzero"`
	ManagedClusterRoles   *bool    `gql:"managedClusterRoles" json:"managedClusterRoles,omitzero"`
	ManagedGroups         []string `gql:"managedGroups" json:"managedGroups,omitzero"`
	AutomationToken       *Secret  `gql:"automationToken" json:"automationToken,omitzero"`
	AdminToken            *Secret  `gql:"clusterAdminAutomationToken" json:"clusterAdminAutomationToken,omitzero"`

	JumpHost *struct {
		Hostname   string  `gql:"hostname" json:"hostname,omitzero"`
		User       string  `gql:"user" json:"user,omitzero"`
		Port       *int    `gql:"port" json:"port,omitzero"`
		RemotePort *int    `gql:"remotePort" json:"remotePort,omitzero"`
		KnownHosts string  `gql:"knownHosts" json:"knownHosts,omitzero"`
		Identity   *Secret `gql:"identity" json:"identity,omitzero"`
	} `gql:"jumpHost" json:"jumpHost,omitzero"`
	Auth []Auth `gql:"auth" json:"auth,omitzero"`
	OCM  *struct {
		Name        string `gql:"name" json:"name,omitzero"`
		OrgID       string `gql:"orgId" json:"orgId,omitzero"`
		Environment *struct {
			Name string `gql:"name" json:"name,omitzero"`
			URL  string `gql:"url" json:"url,omitzero"`
		} `gql:"environment" json:"environment,omitzero"`
		BlockedVersions []string `gql:"blockedVersions" json:"blockedVersions,omitzero"`
	} `gql:"ocm" json:"ocm,omitzero"`
	Spec *struct {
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

		// One of these is set, by Product.
		*OSDSpec  `gql:"on=ClusterSpecOSD_v1,when=product:osd"`
		*ROSASpec `gql:"on=ClusterSpecROSA_v1,when=product:rosa"`
	} `gql:"spec" json:"spec,omitzero"`
	Network       *CIDRs `gql:"network" json:"network,omitzero"`
	UpgradePolicy *struct {
		Workloads  []string `gql:"workloads" json:"workloads,omitzero"`
		Schedule   string   `gql:"schedule" json:"schedule,omitzero"`
		Conditions struct {
			SoakDays *int     `gql:"soakDays" json:"soakDays,omitzero"`
			Mutexes  []string `gql:"mutexes" json:"mutexes,omitzero"`
			Sector   string   `gql:"sector" json:"sector,omitzero"`
		} `gql:"conditions" json:"conditions,omitzero"`
	} `gql:"upgradePolicy" json:"upgradePolicy,omitzero"`
	MachinePools []struct {
		ID           string            `gql:"id" json:"id,omitzero"`
		InstanceType string            `gql:"instance_type" json:"instance_type,omitzero"`
		Replicas     *int              `gql:"replicas" json:"replicas,omitzero"`
		Labels       appinterface.JSON `gql:"labels" json:"labels,omitzero"`
		Autoscale    *struct {
			Min int `gql:"min_replicas" json:"min_replicas"`
			Max int `gql:"max_replicas" json:"max_replicas"`
		} `gql:"autoscale" json:"autoscale,omitzero"`
		Taints []struct {
			Key    string `gql:"key" json:"key,omitzero"`
			Value  string `gql:"value" json:"value,omitzero"`
			Effect string `gql:"effect" json:"effect,omitzero"`
		} `gql:"taints" json:"taints,omitzero"`
	} `gql:"machinePools" json:"machinePools,omitzero"`
	AddOns []struct {
		Name       string `gql:"name" json:"name,omitzero"`
		Parameters []struct {
			ID    string `gql:"id" json:"id,omitzero"`
			Value string `gql:"value" json:"value,omitzero"`
		} `gql:"parameters" json:"parameters,omitzero"`
	} `gql:"addons" json:"addons,omitzero"`
	AdditionalRouters []struct {
		Private        *bool             `gql:"private" json:"private,omitzero"`
		RouteSelectors appinterface.JSON `gql:"route_selectors" json:"route_selectors,omitzero"`
	} `gql:"additionalRouters" json:"additionalRouters,omitzero"`
	ExternalConfiguration *struct {
		Labels appinterface.JSON `gql:"labels" json:"labels,omitzero"`
	} `gql:"externalConfiguration" json:"externalConfiguration,omitzero"`
	Peering *struct {
		Connections []struct {
			Name         string `gql:"name" json:"name,omitzero"`
			Provider     string `gql:"provider" json:"provider,omitzero"`
			ManageRoutes *bool  `gql:"manageRoutes" json:"manageRoutes,omitzero"`
			Delete       *bool  `gql:"delete" json:"delete,omitzero"`
		} `gql:"connections" json:"connections,omitzero"`
	} `gql:"peering" json:"peering,omitzero"`
	AWSAccess []struct {
		AccessLevel string `gql:"accessLevel" json:"accessLevel,omitzero"`
		Group       struct {
			Name    string   `gql:"name" json:"name,omitzero"`
			Account *Account `gql:"account" json:"account,omitzero"`
		} `gql:"awsGroup" json:"awsGroup,omitzero"`
	} `gql:"awsInfrastructureAccess" json:"awsInfrastructureAccess,omitzero"`
	AWSManagers []struct {
		AccessLevel string   `gql:"accessLevel" json:"accessLevel,omitzero"`
		Default     *bool    `gql:"default" json:"default,omitzero"`
		Account     *Account `gql:"account" json:"account,omitzero"`
	} `gql:"awsInfrastructureManagementAccounts" json:"awsInfrastructureManagementAccounts,omitzero"`
	Disable *struct {
		Integrations []string `gql:"integrations" json:"integrations,omitzero"`
	} `gql:"disable" json:"disable,omitzero"`
}

// Auth is a way to sign in to a cluster. GitHubOrg or GitHubTeam is set if the service is that one.
type Auth struct {
	Service   string `gql:"service"`
	GitHubOrg *struct {
		Org string `gql:"org"`
	} `gql:"on=ClusterAuthGithubOrg_v1,when=service:github-org"`
	GitHubTeam *struct {
		Org  string `gql:"org"`
		Team string `gql:"team"`
	} `gql:"on=ClusterAuthGithubOrgTeam_v1,when=service:github-org-team"`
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

// Secret says where a secret is, and nothing of its value.
type Secret struct {
	Path    string `gql:"path" json:"path,omitzero"`
	Field   string `gql:"field" json:"field,omitzero"`
	Version *int   `gql:"version" json:"version,omitzero"`
	Format  string `gql:"format" json:"format,omitzero"`
}
