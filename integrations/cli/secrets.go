package cli

import (
	"context"

	"github.com/qontract-go/reconcile"
	"github.com/qontract-go/reconcile/integrations"
	"github.com/qontract-go/reconcile/secretreader"
)

func (s *setup) addSecrets(env *integrations.Env) {
	if s.config.secrets == nil {
		env.Secrets = secretreader.New(noConfig{})
		return
	}
	env.Secrets = secretreader.New(s.config.secrets)
}

// noConfig is where secrets come from when --data is given alone.
type noConfig struct{}

func (noConfig) Fetch(context.Context, string, int) (secretreader.Secret, error) {
	return secretreader.Secret{}, reconcile.Errorf(reconcile.ErrInvalid, "reading secrets needs --config")
}
