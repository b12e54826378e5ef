package vault_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"

	"github.com/qontract-go/reconcile/secretreader"
	"github.com/qontract-go/reconcile/secretreader/vault"
)

func Example() {
	ctx, server := context.Background(), standInForVault()
	defer server.Close()
	address, roleID, secretID := server.URL, secretreader.NewValue("role"), secretreader.NewValue("made-up")

	client, err := vault.New(vault.Options{Address: address, RoleID: roleID, SecretID: secretID})
	if err != nil {
		panic(err)
	}
	token, err := secretreader.New(client).Read(ctx, secretreader.Ref{Path: "app/gitlab", Field: "token", Version: 2})
	if err != nil {
		panic(err)
	}
	fmt.Println(token, token.Reveal())
	// Output: [redacted] hunter2
}

func standInForVault() *httptest.Server {
	mux := http.NewServeMux()
	for path, reply := range map[string]string{
		"/v1/auth/approle/login":      `{"auth": {"client_token": "made-up", "lease_duration": 3600}}`,
		"/v1/sys/internal/ui/mounts/": `{"data": {"path": "app/", "type": "kv", "options": {"version": "2"}}}`,
		"/v1/app/data/gitlab":         `{"data": {"data": {"token": "hunter2"}, "metadata": {"version": 2}}}`,
	} {
		mux.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, reply) })
	}
	return httptest.NewServer(mux)
}
