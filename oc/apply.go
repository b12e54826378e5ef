package oc

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strings"
)

// Outcome says what an apply did.
type Outcome string

// The outcomes of an apply.
const (
	Unchanged Outcome = "unchanged"
	Created   Outcome = "created"
	Patched   Outcome = "patched"
	// Overwritten means that the object was too large for a record of what was applied, so it was
	// written whole and what others had added is gone.
	Overwritten Outcome = "overwritten"
	// Replaced means that an immutable field changed, so the object was deleted and created again.
	Replaced Outcome = "replaced"
)

const conflictTries = 5

// Apply does what a client-side oc apply does: it creates the object, or patches in what changed
// since the last apply and keeps what others added. It adds none of the [Engine]'s annotations.
//
// When an immutable field changes, a Route, Service, Secret, Job, Deployment, StatefulSet or role
// binding is replaced. For any other kind the error is [ErrImmutable].
func (c *Client) Apply(ctx context.Context, namespace string, desired Object) (Outcome, error) {
	return c.applyWith(ctx, namespace, desired, func(Object) (Object, error) { return desired, nil })
}

// applyWith asks decide, with each fresh read of the live object, what to apply: the zero Object for nothing.
func (c *Client) applyWith(ctx context.Context, namespace string, named Object, decide func(live Object) (Object, error)) (outcome Outcome, err error) {
	r, err := c.exact(ctx, named.APIVersion(), named.Kind())
	if err = cmp.Or(named.checkStringData(), err); err == nil {
		err = retryConflicts(func() (err error) {
			a := applier{client: c, resource: r, namespace: namespace}
			if named.Text("metadata", "name") != "" { // else the server generates one
				if a.live, err = c.find(ctx, r, namespace, named.Name()); err != nil {
					return err
				}
			}
			if a.desired, err = decide(a.live); err != nil || a.desired.IsZero() {
				outcome = Unchanged
				return err
			}
			a.body = sendable(a.desired.fields)
			outcome, err = a.apply(ctx)
			return err
		})
	}
	if err != nil {
		return outcome, fmt.Errorf("error applying %s %s: %w", named.Kind(), named.Name(), err)
	}
	return outcome, nil
}

// retryConflicts repeats a read and a write while somebody else's write comes between them.
func retryConflicts(attempt func() error) (err error) {
	for range conflictTries {
		if err = attempt(); !hasStatus(err, http.StatusConflict) {
			break
		}
	}
	return err
}

// applier is one attempt at one apply.
type applier struct {
	client        *Client
	resource      Resource
	namespace     string
	live, desired Object
	body          tree
}

func (a applier) send(ctx context.Context, req request) (Object, error) {
	req.secret = a.desired.holdsSecrets() || a.live.holdsSecrets()
	return a.client.write(ctx, a.resource, a.namespace, a.desired.Name(), req)
}

func (a applier) apply(ctx context.Context) (Outcome, error) {
	if a.live.IsZero() {
		_, err := a.create(ctx)
		return done(Created, err)
	}
	patch, err := a.client.threeWayPatch(ctx, a.resource, a.live, a.body)
	if err != nil {
		return Unchanged, err
	}
	outcome := Patched
	stored, err := a.send(ctx, patch)
	if tooLarge(err) {
		outcome = Overwritten
		whole := with(a.body, a.live.Text("metadata", "resourceVersion"), "metadata", "resourceVersion")
		stored, err = a.send(ctx, request{method: http.MethodPut, body: whole})
	}
	switch {
	case immutable(err):
		return a.replace(ctx, err)
	case stored.Text("metadata", "resourceVersion") == a.live.Text("metadata", "resourceVersion"):
		outcome = Unchanged
	}
	return done(outcome, err)
}

func done(outcome Outcome, err error) (Outcome, error) {
	if err != nil {
		return Unchanged, err
	}
	return outcome, nil
}

func (a applier) create(ctx context.Context) (Object, error) {
	stored, err := a.send(ctx, request{method: http.MethodPost, body: recorded(a.body)})
	if tooLarge(err) {
		return a.send(ctx, request{method: http.MethodPost, body: a.body})
	}
	return stored, err
}

func tooLarge(err error) bool {
	return hasStatus(err, http.StatusRequestEntityTooLarge, http.StatusUnsupportedMediaType) ||
		serverSaid(err, "metadata.annotations: Too long")
}

func immutable(err error) bool {
	return hasStatus(err, http.StatusUnprocessableEntity) && serverSaid(err,
		"is immutable", "may not change once set", "primary clusterIP can not be unset",
		"updates to statefulset spec for fields other than", "cannot change roleRef")
}

// regrouped moves a manifest that still says "v1" for one of OpenShift's kinds into its group, as oc does.
func regrouped(o Object, r Resource) Object {
	if o.APIVersion() == "v1" && strings.HasSuffix(r.Group, ".openshift.io") {
		o.fields = with(o.fields, r.APIVersion(), "apiVersion")
	}
	return o
}
