package ocm_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/qontract-go/reconcile/internal/testenv"
	"github.com/qontract-go/reconcile/ocm"
	"github.com/qontract-go/reconcile/ocm/ocmtest"
)

// Where the service differs from its OpenAPI description, the client and the fake follow the service.
// These are all the exceptions, besides that a list names its kind and an error's id is a string, which
// comes with an operation_id.
var (
	// linkedLists are described as arrays, and sent as {kind, href, items}.
	linkedLists = map[string]string{"Group": "users", "AddOnInstallation": "parameters"}
	// undeclaredParameters are accepted though not described.
	undeclaredParameters = map[string][]string{
		"/api/accounts_mgmt/v1/subscriptions": {"orderBy", "fetchCapabilities"},
		"/api/accounts_mgmt/v1/labels":        {"orderBy"},
	}
)

// apiModel checks exchanges against OCM's OpenAPI description. A field that is not described is a fault.
type apiModel struct {
	t        *testing.T
	services map[string]*openapi3.T
}

// conformingClient returns a client of the fake whose every request and reply is held to the description.
func conformingClient(t *testing.T, fake *ocmtest.Server) *ocm.Client {
	testenv.Reference(t, "ocm-openapi")
	model := &apiModel{t: t, services: map[string]*openapi3.T{}}
	transport := roundTripper(func(r *http.Request) (*http.Response, error) {
		sent := reread(&r.Body)
		reply, err := fake.HTTPClient().Transport.RoundTrip(r)
		if err == nil && r.URL.String() != fake.Config().TokenURL {
			if err := model.check(r, sent, reply.StatusCode, reread(&reply.Body)); err != nil {
				t.Errorf("%s %s: %v", r.Method, r.URL.Path, err)
			}
		}
		return reply, err
	})
	client, err := ocm.New(fake.Config(), ocm.Options{HTTPClient: &http.Client{Transport: transport}, Concurrency: 1})
	check(t, err)
	return client
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func reread(body *io.ReadCloser) []byte {
	if *body == nil {
		return nil
	}
	data, _ := io.ReadAll(*body) // it is in memory
	*body = io.NopCloser(bytes.NewReader(data))
	return data
}

func (m *apiModel) service(name string) *openapi3.T {
	if m.services[name] != nil {
		return m.services[name]
	}
	doc, err := openapi3.NewLoader().LoadFromData(testenv.ReadReference(m.t, "ocm-openapi", name+".v1.json"))
	check(m.t, err)
	for name, schema := range doc.Components.Schemas {
		properties := schema.Value.Properties
		if len(properties) > 0 {
			schema.Value.WithoutAdditionalProperties()
		}
		if list := properties[linkedLists[name]]; list != nil {
			properties[linkedLists[name]] = openapi3.NewObjectSchema().WithoutAdditionalProperties().WithPropertyRef("items", list).
				WithProperty("kind", openapi3.NewStringSchema()).WithProperty("href", openapi3.NewStringSchema()).NewRef()
		}
	}
	doc.Components.Schemas["Error"].Value.WithProperty("id", openapi3.NewStringSchema()).WithProperty("operation_id", openapi3.NewStringSchema())
	m.services[name] = doc
	return doc
}

// operation prefers the template with the fewest variables.
func (m *apiModel) operation(method, path string) *openapi3.Operation {
	segments := strings.Split(path, "/")
	paths := m.service(segments[2]).Paths
	for _, template := range paths.InMatchingOrder() {
		if slices.EqualFunc(strings.Split(template, "/"), segments, func(want, have string) bool {
			return want == have || strings.HasPrefix(want, "{")
		}) {
			return paths.Value(template).GetOperation(method)
		}
	}
	return nil
}

func (m *apiModel) check(r *http.Request, sent []byte, status int, received []byte) error {
	operation := m.operation(r.Method, r.URL.EscapedPath())
	if operation == nil {
		return errors.New("no such operation")
	}
	for name := range r.URL.Query() {
		if operation.Parameters.GetByInAndName("query", name) == nil && !slices.Contains(undeclaredParameters[r.URL.Path], name) {
			return fmt.Errorf("no such parameter: %s", name)
		}
	}
	var takes openapi3.Content
	if operation.RequestBody != nil {
		takes = operation.RequestBody.Value.Content
	}
	if err := conforms(sent, takes); err != nil {
		return fmt.Errorf("request: %w", err)
	}
	response := operation.Responses.Status(status)
	if status >= 400 {
		response = operation.Responses.Default()
	}
	if response == nil {
		return fmt.Errorf("no such status: %d", status)
	}
	if err := conforms(received, response.Value.Content); err != nil {
		return fmt.Errorf("reply: %w", err)
	}
	return nil
}

func conforms(body []byte, content openapi3.Content) error {
	media := content.Get("application/json")
	if media == nil {
		if len(body) > 0 {
			return errors.New("a body where none is described")
		}
		return nil
	}
	var value any
	if err := json.Unmarshal(body, &value); err != nil {
		return err
	}
	schema := media.Schema.Value
	if schema.Properties["items"] != nil {
		schema.WithoutAdditionalProperties().WithProperty("kind", openapi3.NewStringSchema())
	}
	return schema.VisitJSON(value, openapi3.SetSchemaErrorMessageCustomizer(func(err *openapi3.SchemaError) string {
		return "/" + strings.Join(err.JSONPointer(), "/") + ": " + err.Reason
	}))
}

func TestTheModelCheckFindsFaults(t *testing.T) {
	model := &apiModel{t: t, services: map[string]*openapi3.T{}}
	for _, c := range []struct {
		method, path, sent string
		status             int
		received, want     string
	}{
		{"GET", "/pools", "", 200, "{}", "no such operation"},
		{"GET", "/groups?dryRun=true", "", 200, "{}", "no such parameter"},
		{"POST", "/machine_pools", `{"cluster":"a"}`, 201, "{}", `"cluster" is unsupported`},
		{"POST", "/node_pools", `{"autoscaling":{"min_replicas":1}}`, 201, "{}", `"min_replicas" is unsupported`},
		{"POST", "/machine_pools", `{"taints":null}`, 201, "{}", "not nullable"},
		{"POST", "/machine_pools", `{}`, 200, "{}", "no such status"},
		{"GET", "/groups", "", 200, `{"items":[{"users":[]}]}`, "must be an object"},
	} {
		r, err := http.NewRequest(c.method, "/api/clusters_mgmt/v1/clusters/a"+c.path, nil)
		check(t, err)
		if err := model.check(r, []byte(c.sent), c.status, []byte(c.received)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}
