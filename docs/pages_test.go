package docs_test

import (
	"bytes"
	"fmt"
	"io/fs"
	"iter"
	"path"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	markdown "github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
)

type page struct {
	name   string
	source []byte
	tree   markdown.Node
}

// manual is the Markdown at the top of the repository and under docs/.
func manual(t *testing.T, root fs.FS) (pages []page) {
	t.Helper()
	top, _ := fs.Glob(root, "*.md")
	for _, name := range append(top, files(t, root, "docs", ".md")...) {
		pages = append(pages, readPage(t, root, name))
	}
	return pages
}

func readPage(t *testing.T, root fs.FS, name string) page {
	t.Helper()
	source := read(t, root, name)
	return page{name, source, goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(source))}
}

func (p page) place(node markdown.Node) string {
	return fmt.Sprintf("%s:%d", p.name, 1+bytes.Count(p.source[:node.Pos()], []byte("\n")))
}

func nodes[N markdown.Node](under markdown.Node) iter.Seq[N] {
	return func(yield func(N) bool) {
		_ = markdown.Walk(under, func(node markdown.Node, entering bool) (markdown.WalkStatus, error) {
			if n, ok := node.(N); ok && entering && !yield(n) {
				return markdown.WalkStop, nil
			}
			return markdown.WalkContinue, nil
		})
	}
}

// files leaves out the folders that the go command does.
func files(t *testing.T, root fs.FS, dir, suffix string) (names []string) {
	t.Helper()
	err := fs.WalkDir(root, dir, func(name string, entry fs.DirEntry, err error) error {
		switch base := path.Base(name); {
		case err != nil:
			return err
		case entry.IsDir() && name != dir && (base == "testdata" || base[0] == '.' || base[0] == '_'):
			return fs.SkipDir
		case strings.HasSuffix(name, suffix):
			names = append(names, name)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return names
}

func read(t *testing.T, root fs.FS, name string) []byte {
	t.Helper()
	content, err := fs.ReadFile(root, name)
	if err != nil {
		t.Fatal(err)
	}
	return content
}
