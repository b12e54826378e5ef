// Package quay holds app-interface's record of a Quay organization, and a client of Quay's API.
package quay

import (
	"context"
	"net/http"
	"net/url"
	"strings"

	"github.com/qontract-go/reconcile"
	"github.com/qontract-go/reconcile/appinterface"
	"github.com/qontract-go/reconcile/integrations"
	"github.com/qontract-go/reconcile/internal/httpx"
	"github.com/qontract-go/reconcile/secretreader"
)

// Org is an organization, for use in a query.
type Org struct {
	Path     string `gql:"path,required"`
	Name     string `gql:"name,required"`
	Instance struct {
		Name string `gql:"name,required"`
		URL  string `gql:"url,required"`
	} `gql:"instance,required"`
	AutomationToken *secretreader.Ref `gql:"automationToken"`
}

// Orgs is the query for all organizations, as T.
func Orgs[T any]() appinterface.Query[T] {
	return appinterface.NewQuery[T]("quay_orgs_v1", "/dependencies/quay-org-1.yml")
}

// Target identifies the organization, as "instance/name".
func (o Org) Target() string { return o.Instance.Name + "/" + o.Name }

// Connector makes the clients of one run, which share what they learn of a failing host.
type Connector struct {
	run  *integrations.Run
	http *http.Client
}

// NewConnector contacts nothing.
func NewConnector(run *integrations.Run) *Connector {
	return &Connector{run, httpx.NewClient(run.HTTPClient, httpx.Policy{IsRead: httpx.GetIsRead})}
}

// Connect reads the organization's token.
func (c *Connector) Connect(ctx context.Context, org Org) (*Client, error) {
	address := strings.TrimRight(strings.TrimSpace(org.Instance.URL), "/")
	if !strings.Contains(address, "://") {
		address = "https://" + address
	}
	server, err := url.Parse(address)
	if err != nil || server.Host == "" || server.User != nil || server.Scheme != "https" && server.Scheme != "http" {
		return nil, c.run.Errorf(org.Path, "instance.url", "is neither a host nor an http or https URL without credentials")
	}
	if org.AutomationToken == nil {
		return nil, c.run.Errorf(org.Path, "automationToken", "is missing")
	}
	token, err := c.run.Secrets.Read(ctx, *org.AutomationToken)
	if err != nil {
		return nil, err
	}
	if token.IsEmpty() {
		return nil, reconcile.Errorf(reconcile.ErrInvalid, "the automation token in %q is empty", org.AutomationToken.Path)
	}
	return &Client{Server: server, org: org.Name, token: token, http: c.http}, nil
}
