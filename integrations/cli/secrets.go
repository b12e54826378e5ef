package cli

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/qontract-go/reconcile"
	"github.com/qontract-go/reconcile/integrations"
	"github.com/qontract-go/reconcile/secretreader"
	"github.com/qontract-go/reconcile/secretreader/vault"
)

// addSecrets has the setting "vault" choose between Vault and the config file. Writes always go to Vault.
func (s *setup) addSecrets(env *integrations.Env) {
	source, client := env.Source, sync.OnceValues(s.vault)
	chosen := &lazy[secretreader.Backend]{make: func(ctx context.Context) (secretreader.Backend, error) {
		if s.config.secrets == nil {
			return nil, reconcile.Errorf(reconcile.ErrInvalid, "reading secrets needs --config")
		}
		settings, err := readSettings[struct {
			Vault bool `gql:"vault"`
		}](ctx, source)
		switch {
		case err != nil:
			return nil, notAbsence(fmt.Errorf("reading the setting \"vault\": %w", err))
		case settings.Vault:
			return client()
		}
		return s.config.secrets, nil
	}}
	env.Secrets, env.SecretWriter = secretreader.New(lazySecrets{chosen}), lazyVault(client)
}

func (s *setup) vault() (*vault.Client, error) {
	c := s.config.Vault
	if c.Server == "" {
		return nil, reconcile.Errorf(reconcile.ErrInvalid, "Vault is needed, and --config has no server under [vault]")
	}
	client, err := vault.New(vault.Options{
		Address: c.Server, Token: c.Token, RoleID: c.RoleID, SecretID: c.SecretID, HTTPClient: s.opts.HTTPClient,
		KubernetesRole: c.KubeAuthRole, KubernetesMount: c.KubeAuthMount, KubernetesTokenFile: s.opts.Environ.Get("KUBE_SA_TOKEN_PATH"),
	})
	if err != nil {
		return nil, fmt.Errorf("%s: [vault]: %w", s.opts.Config, err)
	}
	return client, nil
}

// notAbsence keeps something that is missing on the way to a backend from passing for a missing key or secret.
func notAbsence(err error) error {
	if errors.Is(err, reconcile.ErrNotFound) {
		return reconcile.Errorf(reconcile.ErrInvalid, "%s", err)
	}
	return err
}

type lazySecrets struct{ backend *lazy[secretreader.Backend] }

func (l lazySecrets) Fetch(ctx context.Context, path string, version int) (secretreader.Secret, error) {
	backend, err := l.backend.get(ctx)
	if err != nil {
		return secretreader.Secret{}, err
	}
	return backend.Fetch(ctx, path, version)
}

type lazyVault func() (*vault.Client, error)

func (l lazyVault) Write(ctx context.Context, path string, fields map[string]secretreader.Value) error {
	client, err := l()
	if err != nil {
		return err
	}
	return client.Write(ctx, path, fields)
}
