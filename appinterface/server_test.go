package appinterface_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/google/go-cmp/cmp"

	"github.com/qontract-go/reconcile"
	"github.com/qontract-go/reconcile/appinterface"
	"github.com/qontract-go/reconcile/internal/fakehttp"
	"github.com/qontract-go/reconcile/secretreader"
)

var bundleSHA = strings.Repeat("ab", 32)

// scriptedServer gives the answer whose key is the query, or the value of its one variable.
func scriptedServer(t *testing.T, answers map[string]string) (*fakehttp.Server, appinterface.Source) {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /sha256", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, bundleSHA) })
	mux.HandleFunc("POST /graphqlsha/"+bundleSHA, func(w http.ResponseWriter, r *http.Request) {
		var request struct {
			Query     string
			Variables map[string]string
		}
		if err := json.NewDecoder(r.Body).Decode(&request); err != nil || r.Header.Get("Authorization") != "Basic c2VjcmV0" {
			t.Errorf("bad request: %v", err)
		}
		key := request.Query
		for _, key = range request.Variables {
			break
		}
		if answers[key] == "" {
			t.Errorf("unexpected query %s", key)
		}
		fmt.Fprint(w, answers[key])
	})
	fake := fakehttp.New(mux)
	return fake, appinterface.Server("https://server.test/graphql", appinterface.ServerOptions{
		HTTPClient: fake.HTTPClient(), Authorization: secretreader.NewValue("Basic c2VjcmV0"),
	})
}

type entry struct {
	Provider string `gql:"provider"`
	Legacy   *bool  `gql:"legacy,dropped=Entry_v1"`
	Gone     *bool  `gql:"gone,dropped=Entry_v1"`
	File     *struct {
		Path appinterface.Resource `gql:"path"`
	} `gql:"on=File_v1,when=provider:file|template"`
	Secret *struct {
		Path   string            `gql:"path"`
		Labels appinterface.JSON `gql:"labels"`
	} `gql:"on=Secret_v1,when=provider:secret"`
	DNS *part `gql:"on=DNS_v1,when=provider:dns,dropped"`
}

func TestServerGivesWhatACheckoutDoes(t *testing.T) {
	_, server := scriptedServer(t, map[string]string{
		"Entry_v1": `{"data": {"__type": {"fields": [{"name": "legacy"}]}}}`,
		"DNS_v1":   `{"data": {"__type": null}}`,
		"Query":    `{"data": {"__type": {"fields": [{"name": "entries_v1"}]}}}`,
		"/none":    `{"errors": [{"message": "Cannot return null for non-nullable field Query.resources_v1."}], "data": {"resources_v1": null}}`,
		"{ entries_v1 { provider legacy ... on File_v1 { path { path content sha256sum schema } } ... on Secret_v1 { path_2: path labels } __typename } }": `{"data": {"entries_v1": [
			{"provider": "template", "legacy": true, "__typename": "File_v1",
			 "path": {"path": "/r", "content": "", "schema": null, "sha256sum": "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"}},
			{"provider": "secret", "legacy": null, "__typename": "Secret_v1", "path_2": "kv/db", "labels": "{\"a\":1}"}]}}`,
	})
	type holder struct {
		Entries []entry `gql:"entries"`
	}
	local, err := appinterface.Memory(map[string]string{
		"data/a.yml":  header + "entries:\n- {provider: template, legacy: yes, path: /r}\n- {provider: secret, path: kv/db, labels: {a: 1}}",
		"resources/r": "",
	}).Open(t.Context())
	remote, remoteErr := server.Open(t.Context())
	if err != nil || remoteErr != nil {
		t.Fatal(err, remoteErr)
	}
	want, err := appinterface.NewQuery[holder]("things_v1", "/thing.yml").List(t.Context(), local)
	got, remoteErr := appinterface.NewQuery[entry]("entries_v1", "/entry.yml").List(t.Context(), remote)
	if err != nil || remoteErr != nil {
		t.Fatal(err, remoteErr)
	}
	if diff := cmp.Diff(want[0].Entries, got); diff != "" {
		t.Error(diff)
	}
	if zones, err := appinterface.NewQuery[part]("zones_v1", "/zone.yml").Dropped().List(t.Context(), remote); len(zones) > 0 || err != nil {
		t.Errorf("a dropped root gave %v, %v", zones, err)
	}
	for _, data := range []*appinterface.Snapshot{local, remote} {
		if _, err := data.Resource(t.Context(), "/none"); !errors.Is(err, reconcile.ErrNotFound) {
			t.Errorf("%s: got %v", data, err)
		}
	}
}

func TestServerAnswersWholeOrNotAtAll(t *testing.T) {
	for _, c := range []struct {
		fault    fakehttp.Fault
		category error
		message  string
	}{
		{fakehttp.Fault{Status: 200, Body: `{"errors": [{"message": "no null", "path": ["parts_v1", 1, "id"]}], "data": {"parts_v1": [{"id": "a"}]}}`}, reconcile.ErrInvalid, "parts_v1.1.id: no null"},
		{fakehttp.Fault{Status: 200, Body: `{"data": {"parts_v1": null}}`}, reconcile.ErrInvalid, "parts_v1: is missing"},
		{fakehttp.Fault{Status: 200, Body: `{"data": {"parts_v1": [{"id": null}]}}`}, reconcile.ErrInvalid, "parts_v1[0].id: is required"},
		{fakehttp.Fault{Status: 200, Body: `<html>Sign in</html>`}, reconcile.ErrUnavailable, "did not answer with GraphQL data"},
		{fakehttp.Fault{Status: 400, Body: `{"errors": [{"message": "Cannot query field"}]}`}, reconcile.ErrInvalid, "Cannot query field"},
		{fakehttp.Fault{Status: 401}, reconcile.ErrForbidden, "401"},
		{fakehttp.Fault{Status: 404}, reconcile.ErrUnavailable, "404"},
		{fakehttp.Fault{Status: 502, Times: 3}, nil, ""},
	} {
		synctest.Test(t, func(t *testing.T) {
			fake, source := scriptedServer(t, map[string]string{"{ parts_v1 { id } }": `{"data": {"parts_v1": [{"id": "a"}]}}`})
			c.fault.Method = http.MethodPost
			fake.Inject(c.fault)
			data, err := source.Open(t.Context())
			if err != nil {
				t.Fatal(err)
			}
			parts, err := appinterface.NewQuery[part]("parts_v1", "/part.yml").List(t.Context(), data)
			if !errors.Is(err, c.category) || (parts == nil) == (err == nil) || !strings.Contains(fmt.Sprint(err), c.message) {
				t.Errorf("%+v: got %v, %v", c.fault, parts, err)
			}
		})
	}
}
