package appinterface

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/qontract-go/reconcile"
	"github.com/qontract-go/reconcile/internal/httpx"
	"github.com/qontract-go/reconcile/internal/yamltree"
	"github.com/qontract-go/reconcile/secretreader"
)

const (
	queryTimeout  = 30 * time.Second
	maxAnswerSize = 512 << 20
)

// ServerOptions steer [Server].
type ServerOptions struct {
	// Authorization is the whole value of that header, with its scheme, such as "Basic …".
	Authorization secretreader.Value
	// HTTPClient carries the requests. The default is a shared pool.
	HTTPClient *http.Client
	// Bundle is the SHA-256 of the bundle to read. The default is the newest at each Open.
	Bundle string
	// Unpinned sends queries to the address as given, so that two may see different bundles.
	Unpinned bool
	// CheckSchemas, if set, is told which schemas each answer was read from. Its error fails the query.
	CheckSchemas func(schemas []string) error
}

// Server is the source for a qontract-server, such as "http://localhost:4000/graphql". Each Open
// pins one bundle.
func Server(address string, opts ServerOptions) Source {
	client := httpx.NewClient(opts.HTTPClient, httpx.Policy{IsRead: httpx.AllReads, Timeout: queryTimeout, MaxReply: maxAnswerSize})
	return sourceFunc(func(ctx context.Context) (*Snapshot, error) {
		endpoint, err := url.Parse(address)
		if err != nil || endpoint.Host == "" || endpoint.Scheme != "http" && endpoint.Scheme != "https" {
			return nil, reconcile.Errorf(reconcile.ErrInvalid, "the GraphQL server's address must be an http or https URL")
		}
		s := &server{client: client, opts: opts, endpoint: endpoint, types: map[string]map[string]bool{}}
		if err := s.pin(ctx); err != nil {
			return nil, err
		}
		return &Snapshot{origin: s.endpoint.Redacted(), backend: s}, nil
	})
}

var sha256Hex = regexp.MustCompile(`^[0-9a-f]{64}$`)

func (s *server) pin(ctx context.Context) error {
	sha := s.opts.Bundle
	if sha == "" && s.opts.Unpinned {
		return nil
	}
	if sha == "" {
		address := s.endpoint.ResolveReference(&url.URL{Path: "/sha256"})
		status, body, err := s.send(ctx, http.MethodGet, address, nil)
		if err != nil {
			return err
		}
		if sha = strings.TrimSpace(string(body)); status != http.StatusOK {
			return statusError(address, status)
		}
	}
	if !sha256Hex.MatchString(sha) {
		return reconcile.Errorf(reconcile.ErrInvalid, "%s: %.70q is not the SHA-256 of a bundle", s.endpoint.Redacted(), sha)
	}
	s.endpoint = s.endpoint.ResolveReference(&url.URL{Path: "/graphqlsha/" + sha})
	return nil
}

func (s *server) send(ctx context.Context, method string, address *url.URL, body []byte) (status int, reply []byte, err error) {
	request, err := http.NewRequestWithContext(ctx, method, address.String(), bytes.NewReader(body))
	if err != nil {
		return 0, nil, err
	}
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	if !s.opts.Authorization.IsEmpty() {
		request.Header.Set("Authorization", s.opts.Authorization.Reveal())
	}
	response, err := s.client.Do(request)
	if err != nil {
		return 0, nil, fmt.Errorf("GraphQL server: %w", err)
	}
	defer response.Body.Close()
	reply, err = io.ReadAll(response.Body)
	return response.StatusCode, reply, err
}

// statusError never says "not found": a 404 is an evicted bundle or a wrong address, not absent data.
func statusError(address *url.URL, status int) error {
	category := httpx.Category(status)
	if status == http.StatusNotFound || status == http.StatusGone {
		category = reconcile.ErrUnavailable
	}
	return reconcile.Errorf(category, "GraphQL server: %s answered %d %s", address.Redacted(), status, http.StatusText(status))
}

// queryError holds the errors of an answer.
type queryError struct {
	messages []string
	category error
}

func (e *queryError) Error() string { return "GraphQL server: " + strings.Join(e.messages, "; ") }

func (e *queryError) Unwrap() error { return e.category }

// post returns the data of an answer that has no errors. Partial data would look like removals.
func (s *server) post(ctx context.Context, query string, variables map[string]string) (*yamltree.Node, error) {
	body, err := json.Marshal(struct {
		Query     string            `json:"query"`
		Variables map[string]string `json:"variables,omitempty"`
	}{query, variables})
	if err != nil {
		return nil, err
	}
	status, reply, err := s.send(ctx, http.MethodPost, s.endpoint, body)
	if err != nil {
		return nil, err
	}
	answer, err := yamltree.ParseJSON(reply, yamltree.MaxDepth)
	switch failures := answer.Get("errors"); {
	case err == nil && failures != nil && len(failures.Items) > 0:
		return nil, newQueryError(failures, status)
	case status != http.StatusOK:
		return nil, statusError(s.endpoint, status)
	case err != nil || answer.Get("data").IsNull():
		return nil, reconcile.Errorf(reconcile.ErrUnavailable, "GraphQL server: %s did not answer with GraphQL data", s.endpoint.Redacted())
	}
	if s.opts.CheckSchemas != nil {
		if err := s.opts.CheckSchemas(texts(answer.Get("extensions").Get("schemas"))); err != nil {
			return nil, err
		}
	}
	return answer.Get("data"), nil
}

func newQueryError(failures *yamltree.Node, status int) *queryError {
	const shown = 10
	e := &queryError{category: reconcile.ErrInvalid}
	if status != http.StatusOK {
		e.category = statusError(&url.URL{}, status)
	}
	for _, failure := range failures.Items[:min(len(failures.Items), shown)] {
		message := "an error without a message"
		if text := failure.Get("message"); text != nil {
			message = text.Text
		}
		if path := texts(failure.Get("path")); len(path) > 0 {
			message = strings.Join(path, ".") + ": " + message
		}
		e.messages = append(e.messages, message)
	}
	if more := len(failures.Items) - shown; more > 0 {
		e.messages = append(e.messages, fmt.Sprintf("and %d more", more))
	}
	return e
}

func texts(list *yamltree.Node) []string {
	var all []string
	if list != nil {
		for _, item := range list.Items {
			all = append(all, item.Text)
		}
	}
	return all
}
