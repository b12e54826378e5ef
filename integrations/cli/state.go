package cli

import "github.com/qontract-go/reconcile/integrations"

func (s *setup) addState(*integrations.Env) {}
