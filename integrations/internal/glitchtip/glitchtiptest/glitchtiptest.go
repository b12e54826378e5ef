// Package glitchtiptest is a GlitchTip in memory, as far as projects' keys go.
package glitchtiptest

import (
	"encoding/json"
	"net/http"
	"sync"

	"github.com/qontract-go/reconcile/internal/fakehttp"
)

// Token is the one that the server accepts.
const Token = "glitchtip-test-token"

// Server is the fake, with its request log and faults. It is safe for concurrent use.
type Server struct {
	*fakehttp.Server
	projects sync.Map // "organization/project" to its keys
}

// New returns a server without projects.
func New() *Server {
	s, mux := &Server{}, http.NewServeMux()
	mux.HandleFunc("GET /api/0/projects/{organization}/{project}/keys/{$}", s.listKeys)
	s.Server = fakehttp.New(mux)
	return s
}

// SetKeys makes the project with these slugs, and gives it just these keys.
func (s *Server) SetKeys(organization, project string, keys ...string) {
	s.projects.Store(organization+"/"+project, keys)
}

// DSN is the public address of a key.
func DSN(key string) string { return "https://" + key + "@glitchtip.test/1" }

// SecurityEndpoint is the address for a key's security reports.
func SecurityEndpoint(key string) string {
	return "https://glitchtip.test/api/1/security/?glitchtip_key=" + key
}

func (s *Server) listKeys(w http.ResponseWriter, r *http.Request) {
	switch keys, found := s.projects.Load(r.PathValue("organization") + "/" + r.PathValue("project")); {
	case r.Header.Get("Authorization") != "Bearer "+Token:
		http.Error(w, `{"detail": "Unauthorized"}`, http.StatusUnauthorized)
	case !found:
		http.Error(w, `{"detail": "Not Found"}`, http.StatusNotFound)
	default:
		list := []map[string]any{}
		for _, key := range keys.([]string) {
			list = append(list, map[string]any{"public": key, "dsn": map[string]string{"public": DSN(key), "security": SecurityEndpoint(key)}})
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(list)
	}
}
