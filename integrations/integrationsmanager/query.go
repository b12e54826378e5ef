package integrationsmanager

import (
	"github.com/qontract-go/reconcile/appinterface"
	"github.com/qontract-go/reconcile/integrations"
	"github.com/qontract-go/reconcile/integrations/kit/ockit"
)

type declaredIntegration struct {
	Path     string    `gql:"path,required"`
	Name     string    `gql:"name,required"`
	Upstream string    `gql:"upstream"`
	Managed  []managed `gql:"managed"`
}

type managed struct {
	Namespace struct {
		Name        string `gql:"name,required"`
		Environment struct {
			Path       string            `gql:"path,required"`
			Name       string            `gql:"name,required"`
			Parameters appinterface.JSON `gql:"parameters"`
		} `gql:"environment,required"`
		Cluster ockit.Cluster `gql:"cluster,required"`
	} `gql:"namespace,required"`
	Spec     spec      `gql:"spec,required"`
	Sharding *sharding `gql:"sharding"`
}

type spec struct {
	Command           string     `gql:"command"`
	ExtraArgs         string     `gql:"extraArgs"`
	ExtraEnv          []extraEnv `gql:"extraEnv"`
	ImageRef          string     `gql:"imageRef"`
	SleepDurationSecs string     `gql:"sleepDurationSecs"`
	Resources         *resources `gql:"resources"`

	DisableUnleash       bool `gql:"disableUnleash"`
	EnvironmentAware     bool `gql:"environmentAware"`
	InternalCertificates bool `gql:"internalCertificates"`
	State                bool `gql:"state"`

	Cache            bool   `gql:"cache"`
	Storage          string `gql:"storage"`
	StorageClassName string `gql:"storageClassName"`

	Logs struct {
		Slack            bool `gql:"slack"`
		SlackErrorFilter bool `gql:"slackErrorFilter"`
		GoogleChat       bool `gql:"googleChat"`
	} `gql:"logs"`
	Trigger          bool       `gql:"trigger"`
	FluentdResources *resources `gql:"fluentdResources"`

	Cron                      string `gql:"cron"`
	ConcurrencyPolicy         string `gql:"concurrencyPolicy"`
	RestartPolicy             string `gql:"restartPolicy"`
	SuccessfulJobHistoryLimit *int32 `gql:"successfulJobHistoryLimit"`
	FailedJobHistoryLimit     *int32 `gql:"failedJobHistoryLimit"`
	Dashdotdb                 bool   `gql:"dashdotdb"`
	EnablePushgateway         bool   `gql:"enablePushgateway"`
}

type extraEnv struct {
	Name       string `gql:"name"`
	Value      string `gql:"value"`
	SecretName string `gql:"secretName"`
	SecretKey  string `gql:"secretKey"`
}

type resources struct {
	Requests amounts `gql:"requests"`
	Limits   amounts `gql:"limits"`
}

type amounts struct {
	CPU    string `gql:"cpu"`
	Memory string `gql:"memory"`
}

type sharding struct {
	Strategy string `gql:"strategy,required"`
	Static   *count `gql:",on=StaticSharding_v1,when=strategy:static"`
	Accounts *struct {
		Overrides []namedOverride `gql:"shardSpecOverrides"`
	} `gql:",on=AWSAccountSharding_v1,when=strategy:per-aws-account"`
	Organizations *struct {
		Overrides []namedOverride `gql:"shardSpecOverrides"`
	} `gql:",on=OCMOrganizationSharding_v1,when=strategy:per-ocm-organization"`
	Clusters *struct {
		Overrides []clusterOverride `gql:"shardSpecOverrides"`
	} `gql:",on=OpenshiftClusterSharding_v1,when=strategy:per-openshift-cluster"`
	Zones *struct {
		Overrides []zoneOverride `gql:"shardSpecOverrides"`
	} `gql:",on=CloudflareDNSZoneSharding_v1,when=strategy:per-cloudflare-dns-zone,dropped"`
}

type count struct {
	Shards *int `gql:"shards"`
}

// override is what one shard has of its own.
type override struct {
	ImageRef  string     `gql:"imageRef"`
	Disabled  bool       `gql:"disabled"`
	Resources *resources `gql:"resources"`
}

type namedOverride struct {
	override
	Shard struct {
		Name string `gql:"name,required"`
	} `gql:"shard,required"`
}

type clusterOverride struct {
	namedOverride
	SubSharding *struct {
		Strategy string `gql:"strategy,required"`
		Static   *count `gql:",on=StaticSubSharding_v1,when=strategy:static"`
	} `gql:"subSharding"`
}

type zoneOverride struct {
	override
	Shard struct {
		Identifier string `gql:"identifier,required"`
	} `gql:"shard,required"`
}

// disabler is an account or a cluster.
type disabler struct {
	Name    string               `gql:"name,required"`
	Disable integrations.Disable `gql:"disable"`
}

type organization struct {
	Name string `gql:"name,required"`
	ID   string `gql:"orgId,required"`
}

type zone struct {
	Identifier string `gql:"identifier,required"`
	Account    struct {
		Name string `gql:"name,required"`
	} `gql:"account,required"`
}

// anyNamespace is one that may hold integrations that are no longer declared.
type anyNamespace struct {
	Name        string `gql:"name"`
	Delete      bool   `gql:"delete"`
	Environment struct {
		Name string `gql:"name"`
	} `gql:"environment"`
	Cluster *ockit.Cluster `gql:"cluster"`
}
