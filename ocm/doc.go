// Package ocm is a small client for OpenShift Cluster Manager. It takes plain values and knows
// nothing of app-interface.
//
// [New] gives a [Client] that signs in with client credentials and renews its token.
// [Client.Clusters] searches with a [Filter], and [Client.Cluster] leads to what one cluster has.
// Listings are iterators that fetch their pages as they go; one that cannot be read whole ends with
// an error, and [Collect] then returns nothing. A [Map] finds clusters by organization and name with
// one listing for each organization.
//
// A refusal by OCM is an [*Error]. Every error falls into the categories of package reconcile, such
// as [reconcile.ErrNotFound], where one fits. Reads are retried; a write that may have happened is
// not, and gives [reconcile.ErrOutcomeUnknown].
//
// Package ocmtest is a fake OCM to test against.
package ocm
