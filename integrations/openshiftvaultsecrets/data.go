package openshiftvaultsecrets

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/qontract-go/reconcile/internal/pyrepr"
	"github.com/qontract-go/reconcile/internal/yamltree"
	"github.com/qontract-go/reconcile/secretreader"
)

// encodedSuffix marks a key whose value is in base64 already.
const encodedSuffix = "_qb64"

// data is a Secret's, in base64.
type data map[string]secretreader.Value

func read(ctx context.Context, secrets *secretreader.Reader, ref secretreader.Ref) (data, error) {
	stored, err := secrets.ReadAll(ctx, ref)
	if err != nil {
		return nil, err
	}
	delete(stored, "external-resources/updated_at")
	content := data{}
	for _, key := range slices.Sorted(maps.Keys(stored)) {
		if err := content.add(key, stored[key]); err != nil {
			return nil, fmt.Errorf("secret %q: key %q: %w", ref.Path, key, err)
		}
	}
	return content, nil
}

func (d data) add(key string, value secretreader.Value) error {
	plain, err := text(value)
	if err != nil {
		return err
	}
	if cut := len(key) - len(encodedSuffix); cut >= 0 && strings.EqualFold(key[cut:], encodedSuffix) {
		decoded, err := base64.StdEncoding.DecodeString(plain)
		if err != nil {
			return err
		}
		key, plain = key[:cut], string(decoded)
	}
	if len(validation.IsConfigMapKey(key)) > 0 {
		return errors.New("a Secret's key has 1 to 253 letters, digits, -, _ and ., and is not . and does not start with two dots")
	}
	if _, taken := d[key]; taken {
		return fmt.Errorf("another key gives %q too", key)
	}
	d[key] = secretreader.NewValue(base64.StdEncoding.EncodeToString([]byte(plain)))
	return nil
}

// text writes a value that is not a string as Python does, so that no Secret changes when
// qontract-reconcile is replaced. What is false there is empty.
func text(value secretreader.Value) (string, error) {
	if !value.IsLiteral() || value.IsEmpty() {
		return value.Reveal(), nil
	}
	node, err := yamltree.ParseJSON([]byte(value.Reveal()), yamltree.MaxDepth)
	if err != nil {
		return "", errors.New("the value is not readable JSON") // the cause could quote it
	}
	printed := pyrepr.Value(python(&node))
	if slices.Contains([]string{"None", "False", "0", "0.0", "[]", "{}"}, printed) {
		return "", nil
	}
	return printed, nil
}

func python(n *yamltree.Node) any {
	switch n.Kind {
	case yamltree.Null:
		return nil
	case yamltree.Bool:
		return n.Bool()
	case yamltree.Int:
		return struct{ fmt.Formatter }{n.Int()} // without its String, which would be quoted
	case yamltree.Float:
		return pyrepr.Float(n.Float())
	case yamltree.List:
		items := make([]any, len(n.Items))
		for i := range items {
			items[i] = python(&n.Items[i])
		}
		return items
	case yamltree.Mapping:
		pairs := make(pyrepr.Dict, len(n.Items))
		for i := range pairs {
			pairs[i] = [2]any{n.Items[i].Key, python(&n.Items[i])}
		}
		return pairs
	}
	return n.Text
}
