package appinterface

import (
	"context"
	"errors"
	"reflect"
	"sync"

	"github.com/qontract-go/reconcile"
	"github.com/qontract-go/reconcile/internal/queryspy"
)

// Query reads all datafiles of one kind as values of the struct T. It is safe for concurrent use.
type Query[T any] struct {
	compile func() (root, error)
	dropped bool
}

// root is a compiled query.
type root struct {
	field, schema string
	dropped       bool
	list          *shape
}

// NewQuery names a root field, such as "clusters_v1", and the $schema of its files. A mistake in T's
// tags is reported by [Query.List] and [Query.Text].
func NewQuery[T any](field, schema string) Query[T] {
	return Query[T]{compile: sync.OnceValues(func() (root, error) {
		list, err := (&compiler{}).shape(reflect.TypeFor[[]T]())
		if err == nil && (list.elem.kind != objectShape || !graphQLName.MatchString(field) || schema == "") {
			err = errors.New("needs a struct, a root field and a schema")
		}
		if err != nil {
			return root{}, reconcile.Errorf(reconcile.ErrInvalid, "query %s: %w", field, err)
		}
		return root{field: field, schema: schema, list: list}, nil
	})}
}

// Dropped returns the query for a root field that today's schema lacks. A server without the field
// answers with an empty list.
func (q Query[T]) Dropped() Query[T] {
	q.dropped = true
	return q
}

// List answers the query, in path order. It answers whole or not at all: the error lists every
// missing required field and mistyped value.
//
// Values that refer to one file may share its pointers and slices, so treat them as read-only.
func (q Query[T]) List(ctx context.Context, data *Snapshot) ([]T, error) {
	root, err := q.compile()
	if err != nil {
		return nil, err
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	root.dropped = q.dropped
	if watch := queryspy.From(ctx); watch != nil {
		text, _ := q.Text()
		watch(queryspy.Query{Field: root.field, Schema: root.schema, Type: reflect.TypeFor[T](), Text: text})
	}
	list := []T{}
	if err := data.backend.list(ctx, root, reflect.ValueOf(&list).Elem()); err != nil {
		return nil, err
	}
	return list, nil
}

// Text is the GraphQL that a server with today's schema gets, so it leaves out dropped fields,
// and is empty for a dropped root.
func (q Query[T]) Text() (string, error) {
	root, err := q.compile()
	if err != nil || q.dropped {
		return "", err
	}
	return root.text(func(string, string) bool { return false }), nil
}
