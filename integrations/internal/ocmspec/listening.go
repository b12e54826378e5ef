package ocmspec

import "github.com/qontract-go/reconcile/ocm"

// Listening gives OCM's word for the "private" field of a cluster or a router.
func Listening(private bool) string {
	if private {
		return ocm.ListeningInternal
	}
	return ocm.ListeningExternal
}
