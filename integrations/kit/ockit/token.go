package ockit

import "github.com/qontract-go/reconcile/secretreader"

// TokenRef returns where the cluster's ordinary or cluster-admin token is, or nil if it has none.
func (c Cluster) TokenRef(admin bool) *secretreader.Ref {
	if admin {
		return chooseToken(c.AdminTokens, c.AdminToken)
	}
	return chooseToken(c.Tokens, c.Token)
}
