package dashdotdb

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/qontract-go/reconcile"
	"github.com/qontract-go/reconcile/internal/httpx"
	"github.com/qontract-go/reconcile/secretreader"
)

var tokenShape = regexp.MustCompile(`^[\w-]{1,200}$`)

type client struct {
	server             *url.URL
	username, password secretreader.Value
	http               *http.Client
}

func (c client) open(ctx context.Context, scope string) (token string, err error) {
	_, body, err := c.call(ctx, http.MethodGet, "token?scope="+scope, "", nil)
	if token = strings.Trim(string(body), "\" \t\r\n"); err == nil && !tokenShape.MatchString(token) {
		return "", errors.New("the reply is empty, or is not a token")
	}
	return token, err
}

// post gives the status 0 if there was no reply.
func (c client) post(ctx context.Context, token, scope, name string, body []byte) (status int, err error) {
	status, _, err = c.call(ctx, http.MethodPost, scope+"/"+url.PathEscape(name), token, body)
	return status, err
}

func (c client) close(ctx context.Context, token, scope string) error {
	_, _, err := c.call(ctx, http.MethodDelete, "token/"+token+"?scope="+scope, "", nil)
	return err
}

// call's errors have neither the URL nor the reply, since either may hold the token.
func (c client) call(ctx context.Context, method, path, token string, body []byte) (int, []byte, error) {
	request, err := http.NewRequestWithContext(ctx, method, c.server.String()+"/api/v1/"+path, bytes.NewReader(body))
	if err != nil {
		return 0, nil, errors.Unwrap(err)
	}
	request.SetBasicAuth(c.username.Reveal(), c.password.Reveal())
	if token != "" {
		request.Header.Set("X-Auth", token)
		request.Header.Set("Content-Type", "application/json")
	}
	reply, err := c.http.Do(request)
	if err != nil {
		return 0, nil, errors.Unwrap(err)
	}
	defer reply.Body.Close()
	if reply.StatusCode >= http.StatusMultipleChoices {
		return reply.StatusCode, nil, reconcile.Errorf(httpx.Category(reply.StatusCode), "Dashdotdb answered with status %d", reply.StatusCode)
	}
	text, err := io.ReadAll(reply.Body)
	return reply.StatusCode, text, err
}
