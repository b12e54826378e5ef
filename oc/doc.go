// Package oc reads and writes OpenShift and Kubernetes clusters, with no oc binary.
//
// An [Object] is a manifest, from [Parse] or [NewObject]. A [Client] talks to one cluster, and a
// [Map] connects to each cluster of a fleet when it is first needed, through a [JumpHost] if need be.
//
// The [Engine] compares declared objects with live ones and adds the differences to a
// [reconcile.Plan]. It writes qontract-reconcile's annotations and hash, and applies client-side as
// that does, so either can take over from the other without touching an object.
//
// Package octest has a cluster in memory to test with.
package oc
