package oc

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/qontract-go/reconcile"
	"github.com/qontract-go/reconcile/internal/parallel"
)

const discoveryConcurrency = 16

// Resource is a type as one cluster serves it.
type Resource struct {
	// Group is empty for the core group.
	Group, Version, Kind string
	// Plural is the name in paths, such as "configmaps".
	Plural     string
	Namespaced bool
}

// Type is the kind with its group, such as "Deployment.apps".
func (r Resource) Type() string { return qualified(r.Kind, r.Group) }

// APIVersion is such as "apps/v1".
func (r Resource) APIVersion() string { return strings.TrimPrefix(r.Group+"/"+r.Version, "/") }

func qualified(kind, group string) string { return strings.TrimSuffix(kind+"."+group, ".") }

func splitType(typ string) (kind, group string) {
	typ, _, _ = strings.Cut(typ, "/")
	kind, group, _ = strings.Cut(typ, ".")
	return kind, group
}

func splitAPIVersion(apiVersion string) (group, version string) {
	if group, version, ok := strings.Cut(apiVersion, "/"); ok {
		return group, version
	}
	return "", apiVersion
}

func groupPath(group, version string) string {
	if group == "" {
		return "/api/" + url.PathEscape(version)
	}
	return "/apis/" + url.PathEscape(group) + "/" + url.PathEscape(version)
}

// collection is the path of a namespace's objects, or with no namespace of all.
func (r Resource) collection(namespace string) (string, error) {
	if !r.Namespaced || namespace == "" {
		return groupPath(r.Group, r.Version) + "/" + r.Plural, nil
	}
	if err := checkName(namespace); err != nil {
		return "", fmt.Errorf("namespace: %w", err)
	}
	return groupPath(r.Group, r.Version) + "/namespaces/" + url.PathEscape(namespace) + "/" + r.Plural, nil
}

func (r Resource) item(namespace, name string) (string, error) {
	if r.Namespaced && namespace == "" {
		return "", reconcile.Errorf(reconcile.ErrInvalid, "%s/%s needs a namespace", r.Kind, name)
	}
	path, err := r.collection(namespace)
	return path + "/" + url.PathEscape(name), cmp.Or(err, checkName(name))
}

// apiDocument is the list of groups, or the list of one group version's resources. It is read here
// because client-go's discovery package links in every built-in type, at 17 MB.
type apiDocument struct {
	Groups    []apiGroup
	Resources []struct {
		Name, Kind string
		Namespaced bool
	}
}

type apiGroup struct {
	Name             string
	Versions         []apiVersion
	PreferredVersion apiVersion
}

type apiVersion struct{ Version string }

// Resolve finds the preferred version of a type; a version in typ is ignored. A bare kind is that of
// the core group, or else of the only group that serves it. Otherwise the error is [ErrUnknownKind]
// or [ErrAmbiguousKind].
func (c *Client) Resolve(ctx context.Context, typ string) (Resource, error) {
	kind, group := splitType(typ)
	found, err := c.discover(func() ([]Resource, error) { return c.matches(ctx, kind, group) })
	switch {
	case len(found) == 1:
		return found[0], nil
	case len(found) > 1:
		types := make([]string, len(found))
		for i, r := range found {
			types[i] = r.Type()
		}
		slices.Sort(types)
		return Resource{}, fmt.Errorf("%w %s: write one of %s", ErrAmbiguousKind, kind, strings.Join(types, ", "))
	case err != nil:
		return Resource{}, fmt.Errorf("looking up type %s: %w", typ, err)
	}
	return Resource{}, fmt.Errorf("%w %s", ErrUnknownKind, typ)
}

// exact finds a kind in just the given API version.
func (c *Client) exact(ctx context.Context, apiVersion, kind string) (Resource, error) {
	group, version := splitAPIVersion(apiVersion)
	found, err := c.discover(func() ([]Resource, error) { return c.served(ctx, kind, group, version) })
	switch {
	case err != nil:
		return Resource{}, fmt.Errorf("looking up %s in %s: %w", kind, apiVersion, err)
	case len(found) == 0:
		return Resource{}, fmt.Errorf("%w %s in %s", ErrUnknownKind, kind, apiVersion)
	}
	return found[0], nil
}

// discover asks the server again before it concludes that a type is not served.
func (c *Client) discover(find func() ([]Resource, error)) ([]Resource, error) {
	fresh := c.discovery.IsEmpty()
	found, err := find()
	if fresh || len(found) > 0 || err != nil {
		return found, err
	}
	c.discovery.Forget()
	return find()
}

// matches may return an error beside what it found: one broken API service does not hide the others.
func (c *Client) matches(ctx context.Context, kind, group string) ([]Resource, error) {
	if group == "" {
		if found, err := c.served(ctx, kind, "", "v1"); len(found) > 0 || err != nil {
			return found, err
		}
	}
	all, err := c.document(ctx, "/apis")
	if err != nil {
		return nil, err
	}
	groups := slices.DeleteFunc(slices.Clone(all.Groups), func(g apiGroup) bool { return group != "" && g.Name != group })
	found, errs := make([][]Resource, len(groups)), make([]error, len(groups))
	parallel.Each(discoveryConcurrency, groups, func(i int, g apiGroup) {
		for _, v := range append([]apiVersion{g.PreferredVersion}, g.Versions...) {
			if found[i], errs[i] = c.served(ctx, kind, g.Name, v.Version); len(found[i]) > 0 || errs[i] != nil {
				return
			}
		}
	})
	return slices.Concat(found...), errors.Join(errs...)
}

func (c *Client) served(ctx context.Context, kind, group, version string) ([]Resource, error) {
	document, err := c.document(ctx, groupPath(group, version))
	if err != nil {
		return nil, err
	}
	for _, r := range document.Resources {
		if r.Kind == kind && !strings.Contains(r.Name, "/") {
			return []Resource{{Group: group, Version: version, Kind: kind, Plural: r.Name, Namespaced: r.Namespaced}}, nil
		}
	}
	return nil, nil
}

func (c *Client) document(ctx context.Context, path string) (*apiDocument, error) {
	return c.discovery.Get(ctx, path, func() (*apiDocument, error) {
		document := &apiDocument{}
		err := c.call(ctx, request{path: path}, document)
		if isNotFound(err) && (path == "/apis" || path == "/api/v1") {
			return nil, reconcile.Errorf(reconcile.ErrUnavailable, "the server has no %s, so it is not an API server", path)
		}
		return document, ignoreNotFound(err)
	})
}
