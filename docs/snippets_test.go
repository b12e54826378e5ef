// Package docs_test holds the manual to the code: its Go snippets are run, and its links lead somewhere.
package docs_test

import (
	"fmt"
	"go/ast"
	"go/doc"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	markdown "github.com/yuin/goldmark/ast"
)

func TestEveryGoSnippetIsCodeThatTheTestsRun(t *testing.T) {
	for _, flaw := range strayBlocks(t, os.DirFS("..")) {
		t.Error(flaw)
	}
}

func TestAStraySnippetIsNamed(t *testing.T) {
	block := func(code string) string { return "```go\n" + code + "\n```\n" }
	got := strayBlocks(t, tree(map[string]string{
		"a/a_test.go":                "package a\nfunc ExampleA() {\n\tone()\n\ttwo()\n\tthree()\n\t// Output:\n}\nfunc ExampleB() {\n\tunchecked()\n}",
		"a/a.go":                     "package a\nfunc f() {\n\tlibrary()\n}",
		"examples/tested/main.go":    "package main\nfunc main() {\n\ttested()\n}",
		"examples/tested/a_test.go":  "package main",
		"examples/untested/main.go":  "package main\nfunc main() {\n\tuntested()\n}",
		"README.md":                  block("one()\n  two()") + block("tested()") + "```sh\nanything\n```\n" + block("one()\nthree()"),
		"docs/deep/page.md":          block("unchecked()") + block("library()") + block("untested()") + block("wo()"),
		"docs/deep/not-markdown.txt": block("anything()"),
	}))
	checkPlaces(t, got, "README.md:11", "docs/deep/page.md:1", "docs/deep/page.md:4", "docs/deep/page.md:7", "docs/deep/page.md:10")
}

func strayBlocks(t *testing.T, root fs.FS) (flaws []string) {
	t.Helper()
	code := codeThatRuns(t, root)
	for _, p := range manual(t, root) {
		for block := range nodes[*markdown.FencedCodeBlock](p.tree) {
			if string(block.Language(p.source)) != "go" {
				continue
			}
			snippet := unindented(block.Lines().Value(p.source))
			if !slices.ContainsFunc(code, func(text string) bool { return strings.Contains(text, snippet) }) {
				flaws = append(flaws, fmt.Sprintf("%s: the block is not a run of lines of an Example with output, "+
					"or of a program under examples/ that has a test", p.place(block)))
			}
		}
	}
	return flaws
}

// codeThatRuns gives each Example that has checked output, and each file of a tested program under examples/.
func codeThatRuns(t *testing.T, root fs.FS) (code []string) {
	t.Helper()
	for _, name := range files(t, root, ".", ".go") {
		if strings.HasPrefix(name, "examples/") {
			if tests, _ := fs.Glob(root, path.Dir(name)+"/*_test.go"); len(tests) > 0 {
				code = append(code, unindented(read(t, root, name)))
			}
		} else if strings.HasSuffix(name, "_test.go") {
			code = append(code, checkedExamples(t, name, read(t, root, name))...)
		}
	}
	return code
}

func checkedExamples(t *testing.T, name string, source []byte) (code []string) {
	t.Helper()
	positions := token.NewFileSet()
	file, err := parser.ParseFile(positions, name, source, parser.ParseComments|parser.SkipObjectResolution)
	if err != nil {
		t.Fatal(err)
	}
	for _, example := range doc.Examples(file) {
		if example.Output == "" && !example.EmptyOutput {
			continue // it is only compiled
		}
		text := source
		if body, ok := example.Code.(*ast.BlockStmt); ok { // otherwise the example is its whole file
			text = source[positions.Position(body.Pos()).Offset:positions.Position(body.End()).Offset]
		}
		code = append(code, unindented(text))
	}
	return code
}

// unindented puts a line break at both ends, so that only whole lines match.
func unindented(text []byte) string {
	var out strings.Builder
	out.WriteString("\n")
	for line := range strings.Lines(string(text)) {
		out.WriteString(strings.TrimSpace(line) + "\n")
	}
	return out.String()
}

func tree(texts map[string]string) fs.FS {
	root := fstest.MapFS{}
	for name, text := range texts {
		root[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return root
}

func checkPlaces(t *testing.T, flaws []string, want ...string) {
	t.Helper()
	if !slices.EqualFunc(flaws, want, func(flaw, place string) bool { return strings.HasPrefix(flaw, place+": ") }) {
		t.Errorf("want flaws at %v, got:\n%s", want, strings.Join(flaws, "\n"))
	}
}
