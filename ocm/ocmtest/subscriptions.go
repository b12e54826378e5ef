package ocmtest

import (
	"cmp"
	"net/http"
	"slices"
	"time"

	"github.com/qontract-go/reconcile/ocm"
)

const (
	labelsPath        = "/api/accounts_mgmt/v1/labels"
	subscriptionsPath = "/api/accounts_mgmt/v1/subscriptions"
	serviceLogsPath   = "/api/service_logs/v1/cluster_logs"
)

// Subscriptions returns the subscriptions. Their labels are among [Server.Labels].
func (s *Server) Subscriptions() Collection[ocm.Subscription] {
	return Collection[ocm.Subscription]{s, subscriptionsPath}
}

// Labels returns the labels of all subscriptions, organizations and accounts.
func (s *Server) Labels() Collection[ocm.Label] { return Collection[ocm.Label]{s, labelsPath} }

// ServiceLogs returns the logs of all clusters.
func (s *Server) ServiceLogs() Collection[ocm.ServiceLog] {
	return Collection[ocm.ServiceLog]{s, serviceLogsPath}
}

// Subscribe makes the cluster discoverable: it gets an active subscription with these labels, over
// any that it has. Unless its record says otherwise, the subscription's id is "sub-" and the
// cluster's name, and the cluster's UUID is "uuid-" and its name. It returns the cluster.
func (c *Cluster) Subscribe(labels map[string]string) *Cluster {
	subscription := ocm.Subscription{ClusterID: c.id, Status: ocm.SubscriptionActive, Managed: true}
	c.Update(func(cluster *ocm.Cluster) {
		cluster.ExternalID = cmp.Or(cluster.ExternalID, "uuid-"+cluster.Name)
		cluster.Subscription.ID = cmp.Or(cluster.Subscription.ID, "sub-"+cluster.Name)
		subscription.ID = cluster.Subscription.ID
		subscription.OrganizationID = text(c.server.table(clustersPath).get(c.id), "organization.id")
	})
	c.server.Subscriptions().Put(subscription)
	c.server.label(ocm.Label{Type: ocm.LabelOnSubscription, SubscriptionID: subscription.ID}, labels)
	return c
}

// LabelOrganization gives an organization these labels, over any that it has.
func (s *Server) LabelOrganization(id string, labels map[string]string) {
	s.label(ocm.Label{Type: ocm.LabelOnOrganization, OrganizationID: id}, labels)
}

func (s *Server) label(label ocm.Label, values map[string]string) {
	for label.Key, label.Value = range values {
		label.ID = label.SubscriptionID + label.OrganizationID + ":" + label.Key
		s.Labels().Put(label)
	}
}

func (s *Server) routeAccounts() {
	s.serve(resource{pattern: labelsPath, kind: "Label", orderBy: "orderBy"})
	s.handle("GET "+subscriptionsPath, func(r *http.Request) reply {
		labels := map[string][]object{}
		for _, label := range s.table(labelsPath).items {
			id := text(label, "subscription_id")
			labels[id] = append(labels[id], label)
		}
		return s.list(resource{kind: "Subscription", orderBy: "orderBy", show: func(r *http.Request, subscription object) {
			if own := labels[text(subscription, "id")]; own != nil && r.URL.Query().Get("fetchLabels") == "true" {
				subscription["labels"] = own
			}
			if r.URL.Query().Get("fetchCapabilities") != "true" {
				delete(subscription, "capabilities")
			}
		}}, r)
	})

	logs := resource{
		pattern: serviceLogsPath,
		kind:    "ClusterLog",
		writes:  []string{http.MethodPost},
		orderBy: "order",
		create: func(_ *http.Request, log object) *reply {
			log["created_at"] = time.Now().UTC().Format(time.RFC3339)
			return require(log, "cluster_uuid", "service_name", "severity", "summary")
		},
	}
	s.serve(logs)
	s.handle("GET /api/service_logs/v1/clusters/cluster_logs", func(r *http.Request) reply {
		return s.page(logs, r, slices.DeleteFunc(slices.Clone(s.table(serviceLogsPath).items), func(log object) bool {
			return text(log, "cluster_uuid") != r.URL.Query().Get("cluster_uuid")
		}))
	})
}
