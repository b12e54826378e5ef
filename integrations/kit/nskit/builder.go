package nskit

import (
	"sync"

	"github.com/qontract-go/reconcile/integrations"
	"github.com/qontract-go/reconcile/oc"
)

// Builder gathers the objects of one namespace. Each method takes the field of the namespace's file
// that declares the object, such as "quota.quotas[1]", so that a message can name its file and line.
type Builder struct {
	// Run has the secrets, the clock, the logger and the HTTP client.
	Run *integrations.Run

	path    string
	entry   *oc.Namespace
	results *sync.Map
}

// Add declares an object, given as [oc.NewObject] takes it. An invalid one fails.
func (b *Builder) Add(field string, manifest map[string]any) {
	if o, err := oc.NewObject(manifest); err != nil {
		b.Failf(field, "%w", err)
	} else {
		b.AddObject(field, o)
	}
}

// AddObject is [Builder.Add] for an object, such as one from [oc.Parse].
func (b *Builder) AddObject(field string, o oc.Object) {
	if err := checkLabels(o.Labels()); err != nil {
		b.Failf(field, "%s: metadata.labels: %w", o, err)
		return
	}
	b.entry.Objects = append(b.entry.Objects, o.From("data"+b.path+": "+field))
}

// Failf says that an object cannot be built. That fails the run, and nothing is pruned in the
// namespace, so the live object stays. The other objects are applied.
func (b *Builder) Failf(field, format string, args ...any) {
	b.entry.Faults = append(b.entry.Faults, b.Run.Errorf(b.path, field, format, args...))
}

// Once does work that namespaces share, such as a call to a service, once in the run for each key
// and type of result. Reading a secret needs no Once.
func Once[K comparable, T any](b *Builder, key K, work func() (T, error)) (T, error) {
	result, _ := b.results.LoadOrStore(onceKey[K, T]{key}, sync.OnceValues(work))
	return result.(func() (T, error))()
}

type onceKey[K comparable, T any] struct{ key K }

// In returns a builder of the same namespace whose fields are those of another datafile, for objects
// that are declared there.
func (b *Builder) In(path string) *Builder {
	other := *b
	other.path = path
	return &other
}
