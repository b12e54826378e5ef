package oc

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/qontract-go/reconcile"
	"github.com/qontract-go/reconcile/internal/parallel"
	"github.com/qontract-go/reconcile/oc/internal/nested"
)

// wideFrom is the number of namespaces from which a type is listed across the cluster. For fewer,
// reading everybody else's objects would cost more than it saves.
const wideFrom = 10

// read fills in the live objects.
func (p *planner) read(ctx context.Context, spaces []*space) error {
	type listing struct {
		client   *Client
		resource Resource
	}
	groups := map[listing]map[string]*bucket{}
	for _, s := range spaces {
		for _, b := range s.buckets {
			if key := (listing{s.client, b.resource}); b.resource.Namespaced && b.names == nil {
				if groups[key] == nil {
					groups[key] = map[string]*bucket{}
				}
				groups[key][s.Name] = b
			}
		}
	}
	filled := map[*bucket]bool{}
	for key, buckets := range groups {
		if len(buckets) < wideFrom {
			continue
		}
		err := p.readWide(ctx, key.client, key.resource, buckets)
		if errors.Is(err, reconcile.ErrForbidden) {
			continue
		}
		for _, b := range buckets {
			if filled[b] = true; err != nil && !b.space.Sweep {
				return err
			} else if err != nil {
				b.space.skipSweep(ctx, err)
			}
		}
	}

	errs := make([]error, len(spaces))
	var failed atomic.Bool
	parallel.Each(p.Concurrency, spaces, func(i int, s *space) {
		if failed.Load() || s.unread {
			return
		}
		if err := s.read(ctx, filled); err != nil && s.Sweep {
			s.skipSweep(ctx, err)
		} else if err != nil {
			errs[i] = fmt.Errorf("%s: %w", s.shownName(), err)
			failed.Store(true)
		}
	})
	return cmp.Or(errs...)
}

func (p *planner) readWide(ctx context.Context, client *Client, r Resource, buckets map[string]*bucket) error {
	return client.each(ctx, r, ListOptions{Selector: p.Selector},
		func(item *listed) bool {
			b := buckets[item.Metadata.Namespace]
			return b != nil && b.wants(item)
		},
		func(o Object) {
			if b := buckets[o.Namespace()]; b != nil {
				b.hold(o)
			}
		})
}

func (s *space) read(ctx context.Context, filled map[*bucket]bool) error {
	for _, b := range s.buckets {
		if b.resource.Kind == "" {
			continue
		}
		if !filled[b] {
			if err := b.read(ctx); err != nil && !s.missing(ctx, err) {
				return err
			}
		}
		if err := b.readDeclaredVersions(ctx); err != nil {
			return err
		}
	}
	return nil
}

// missing tells whether a read was refused because the namespace, and so its role bindings, are not there yet.
func (s *space) missing(ctx context.Context, refusal error) bool {
	if s.Name == "" || !errors.Is(refusal, reconcile.ErrForbidden) {
		return false
	}
	exists, err := s.client.NamespaceExists(ctx, s.Name)
	return !exists && err == nil
}

func (b *bucket) read(ctx context.Context) error {
	s := b.space
	b.current = 0
	clear(b.live)
	if b.names == nil {
		return s.client.each(ctx, b.resource, ListOptions{Namespace: s.Name, Selector: s.Selector}, b.wants, b.hold)
	}
	for _, name := range slices.Sorted(maps.Keys(b.names)) {
		o, err := s.client.find(ctx, b.resource, s.Name, name)
		if err != nil {
			return err
		}
		if !o.IsZero() && s.selector.Matches(labels.Set(o.Labels())) {
			b.current++
			b.hold(o)
		}
	}
	return nil
}

// readDeclaredVersions reads an object again if it is declared in another API version, whose fields may differ.
func (b *bucket) readDeclaredVersions(ctx context.Context) error {
	listedAs := b.resource.APIVersion()
	for name, item := range b.desired {
		o := regrouped(item.Outline, b.resource)
		if o.APIVersion() == listedAs || b.live[name].IsZero() {
			continue
		}
		r, err := b.space.client.exact(ctx, o.APIVersion(), o.Kind())
		if err == nil {
			b.live[name], err = b.space.client.find(ctx, r, b.space.Name, name)
		}
		if err != nil && !errors.Is(err, ErrUnknownKind) { // which the apply will report
			return err
		}
	}
	return nil
}

// wants counts a listed object, and tells whether it is declared or might be pruned.
func (b *bucket) wants(item *listed) bool {
	b.current++
	_, declared := b.desired[item.Metadata.Name]
	return declared || b.space.takesOver() || item.Metadata.Annotations.Integration == b.space.Integration
}

func (b *bucket) hold(o Object) {
	delete(nested.Map(o.fields, "metadata"), "managedFields") // just decoded, so not yet shared
	b.live[o.Name()] = o
}
