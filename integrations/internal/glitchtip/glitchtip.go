// Package glitchtip reads projects' keys from GlitchTip.
package glitchtip

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"
	"unicode"

	"github.com/qontract-go/reconcile"
	"github.com/qontract-go/reconcile/internal/httpx"
	"github.com/qontract-go/reconcile/secretreader"
)

// Client calls one instance. It is safe for concurrent use.
type Client struct {
	base  string
	token secretreader.Value
	http  *http.Client
}

// New returns a client over base, which may be nil. The timeout is that of each attempt.
func New(base *http.Client, address string, token secretreader.Value, timeout time.Duration) *Client {
	return &Client{
		base: strings.TrimRight(address, "/"), token: token,
		http: httpx.NewClient(base, httpx.Policy{IsRead: httpx.AllReads, Timeout: timeout}),
	}
}

// Key is what a program needs to report to a project.
type Key struct {
	DSN      secretreader.Value `json:"public"`
	Security secretreader.Value `json:"security"`
}

// FirstKey returns the project's first key, or nil if it has none.
func (c *Client) FirstKey(ctx context.Context, organization, project string) (*Key, error) {
	address := fmt.Sprintf("%s/api/0/projects/%s/%s/keys/?limit=100", c.base, url.PathEscape(organization), url.PathEscape(project))
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+strings.TrimSpace(c.token.Reveal()))
	reply, err := c.http.Do(request)
	if err != nil {
		return nil, err
	}
	defer reply.Body.Close()
	// No error quotes the reply, which may hold a key or the token.
	if reply.StatusCode != http.StatusOK {
		return nil, reconcile.Errorf(cmp.Or(httpx.Category(reply.StatusCode), reconcile.ErrUnavailable), "GET %s: status %d", request.URL.Redacted(), reply.StatusCode)
	}
	var keys []struct{ DSN Key }
	if json.NewDecoder(reply.Body).Decode(&keys) != nil || keys == nil || len(keys) > 0 && keys[0].DSN.DSN.IsEmpty() {
		return nil, reconcile.Errorf(reconcile.ErrUnavailable, "GET %s: the reply is not a list of keys", request.URL.Redacted())
	}
	if len(keys) == 0 {
		return nil, nil
	}
	return &keys[0].DSN, nil
}

// Slug is the form that the name of an organization or a project has in an address.
func Slug(name string) string {
	spaced := strings.Map(func(r rune) rune {
		switch {
		case r == '-' || unicode.IsSpace(r):
			return ' '
		case r == '_' || unicode.IsLetter(r) || unicode.IsNumber(r):
			return unicode.ToLower(r)
		}
		return -1
	}, name)
	return strings.Trim(strings.Join(strings.Fields(spaced), "-"), "-_")
}
