package endpointsdiscovery_test

import (
	"strings"
	"testing"

	"github.com/qontract-go/reconcile/integrations/internal/gitlab/gitlabtest"
)

func TestStoredFormatOfTheManagedRequest(t *testing.T) {
	const data = `

**DO NOT MANUALLY CHANGE ANYTHING BELOW THIS LINE**

* integration: endpoints-discovery
* endpoints-discover-version: 1.0.0
* hash: c43cd27deac6227d62e92d5220f098b2c323d5900763a0ebbcdb2a6e83a57519
`
	drifted := func() *world {
		w := newWorld(t, entry("c1/ns/moved", "old.test")+entry("c1/ns/gone", "gone.test"))
		route(w.c1, "moved", "host: new.test")
		route(w.c2, "new", "host: shop.test")
		return w
	}
	w := drifted()
	w.Run()
	if got := w.repo.MergeRequests()[0].Description; !strings.HasSuffix(got, data) {
		t.Errorf("got the description\n%s", got)
	}

	w = drifted()
	w.repo.AddMergeRequest(gitlabtest.MergeRequest{
		Title: "[auto] endpoints-discovery: update application endpoints", Labels: []string{"ENDPOINTS-DISCOVERY"}, Description: "Any words." + data,
	})
	w.CheckLines(w.Run())
	w.checkStates("opened")
}
