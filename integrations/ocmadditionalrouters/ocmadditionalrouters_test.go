package ocmadditionalrouters_test

import (
	"testing"

	"github.com/qontract-go/reconcile/integrations/internal/bed"
	"github.com/qontract-go/reconcile/integrations/internal/ocmworld"
	"github.com/qontract-go/reconcile/integrations/kit/contract"
	"github.com/qontract-go/reconcile/integrations/ocmadditionalrouters"
	"github.com/qontract-go/reconcile/ocm"
)

type want = ocmworld.Want

const osd = "spec: {product: osd}\nadditionalRouters: "

var (
	defaultRouter = ocm.Ingress{Default: true, Listening: ocm.ListeningExternal}
	tierA         = ocm.Ingress{Listening: ocm.ListeningInternal, RouteSelectors: map[string]string{"tier": "a"}}
)

func newWorld(t *testing.T) *ocmworld.World {
	return ocmworld.New(t, ocmadditionalrouters.New, ocmadditionalrouters.Options{})
}

func TestContract(t *testing.T) {
	bed.Contract(t, func(t *testing.T) contract.Scenario {
		w := newWorld(t)
		for _, name := range []string{"blue", "green"} {
			w.Cluster(name, osd+"[{private: false}]").Ingresses().Put(defaultRouter, tierA, tierA)
		}
		return w.Scenario()
	})
}

func TestRouters(t *testing.T) {
	const create, remove = "['create', 'blue']", "['delete', 'blue']"
	one := []ocm.Ingress{tierA}
	for name, c := range map[string]struct {
		declared string
		live     []ocm.Ingress
		want     want
	}{
		"only the default exists": {osd + "[{private: true, route_selectors: {}}]", nil, want{Applied: []string{create}, Bodies: []string{`{"listening":"internal"}`}}},
		"in line":                 {osd + "[{private: true, route_selectors: {tier: a}}]", one, want{}},
		"selectors change": {osd + "[{private: true, route_selectors: {tier: b}}]", one, want{
			Applied: []string{remove, create}, Bodies: []string{`{"listening":"internal","route_selectors":{"tier":"b"}}`},
		}},
		"the last selector goes": {osd + "[{private: true}]", one, want{Applied: []string{remove, create}}},
		"empty":                  {osd + "[]", []ocm.Ingress{tierA, tierA}, want{Applied: []string{remove, remove}}},
		"null":                   {osd + "null", one, want{}},
		"not OSD":                {"spec: {product: rosa}\nadditionalRouters: []", one, want{}},
		"private is missing":     {osd + "[{route_selectors: {tier: a}}]", one, want{Errors: []string{"blue.yml:5", "additionalRouters[0].private"}}},
		"a selector is not text": {osd + "[{private: true, route_selectors: {tier: 1}}]", one, want{Errors: []string{"route_selectors", "put it in quotes"}}},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.Cluster("blue", c.declared).Ingresses().Put(append(c.live, defaultRouter)...)
			w.Expect(c.want)
		})
	}
}

func TestAReplacementIsOneUnitAndNoRemoval(t *testing.T) {
	w := newWorld(t)
	w.Cluster("blue", osd+"[{private: false}]").Ingresses().Put(tierA)
	actions := w.Plan().Actions()
	if len(actions) != 2 || actions[0].Unit == "" || actions[0].Unit != actions[1].Unit || actions[0].Kind != "change" {
		t.Errorf("got %+v", actions)
	}
}
