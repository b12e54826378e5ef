package yamltree_test

import (
	"strings"
	"testing"
	"unsafe"

	"github.com/qontract-go/reconcile/internal/yamltree"
)

func TestAliasesShareOneText(t *testing.T) {
	long := strings.Repeat("x", 4000)
	documents, err := yamltree.ParseYAML([]byte("a: &a " + long + "\nb: *a\nc: [*a]"))
	if err != nil {
		t.Fatal(err)
	}
	b, c := documents[0].Get("b").Text, documents[0].Get("c").Items[0].Text
	if b != long || c != long || unsafe.StringData(b) != unsafe.StringData(c) { //nolint:gosec // Only compared.
		t.Error("each alias has a copy, so a small file can hold megabytes")
	}
}
