package release_test

import (
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

// publicPackages reads the types of the packages that a user can import.
func publicPackages(t *testing.T) (public []*types.Package) {
	t.Helper()
	list := exec.CommandContext(t.Context(), "go", "list", "-export", "-f", `{{if .GoFiles}}{{.Name}} {{.ImportPath}} {{.Export}}{{end}}`, module+"/...")
	list.Stderr = t.Output()
	out, err := list.Output()
	if err != nil {
		t.Fatal(err)
	}
	exports := map[string]string{}
	compiled := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) { return os.Open(exports[path]) })
	for line := range strings.Lines(string(out)) {
		name, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
		path, export, _ := strings.Cut(rest, " ")
		if name == "" || name == "main" || strings.Contains(path, "/internal/") || strings.Contains(path, "/examples/") {
			continue
		}
		exports[path] = export
		pkg, err := compiled.Import(path)
		if err != nil {
			t.Fatal(err)
		}
		public = append(public, pkg)
	}
	return public
}

func TestGoAPI(t *testing.T) {
	var facts []string
	for _, pkg := range publicPackages(t) {
		facts = append(facts, goFacts(pkg)...)
	}
	for pattern, fault := range map[string]string{
		`internal/`:                      "a user cannot name or look up an internal type",
		`go-gitlab|slack-go|hashicorp/`:  "this library's types would have to be kept",
		`type \w*Options is comparable$`: "it could never get a slice or a function; give it the field _ [0]func()",
	} {
		for _, fact := range facts {
			if matched, _ := regexp.MatchString(pattern, fact); matched {
				t.Errorf("%s: %s", fact, fault)
			}
		}
	}
	if !t.Failed() {
		checkRecord(t, "api/go.txt", facts)
	}
}

func TestTheRecordTellsABreakFromAnAddition(t *testing.T) {
	facts := func(source string) []string {
		files := token.NewFileSet()
		file, err := parser.ParseFile(files, "", "package p; "+source, 0)
		if err != nil {
			t.Fatal(err)
		}
		pkg, err := new(types.Config).Check("p", files, []*ast.File{file}, nil)
		if err != nil {
			t.Fatal(err)
		}
		return goFacts(pkg)
	}
	for _, c := range []struct {
		before, after string
		breaks        bool
	}{
		{"func F() {}", "func f() {}", true},
		{"func F(int) {}", "func F(int, ...int) {}", true},
		{"func F[T any](T) {}", "func F[T comparable](T) {}", true},
		{`const C = "a"`, `const C = "b"`, true},
		{"var V int", "var V int64", true},
		{"type T string", "type T int", true},
		{"type T = string", "type T string", true},
		{"type T struct{ A int }", "type T struct{ A *int }", true},
		{"type T struct{ A int }", "type T struct{ A int; b []int }", true},
		{"type T struct{ A int }", "type T struct{ e }; type e struct{ A int }", true},
		{"type T struct{ *e }; type e struct{ A int }", "type T struct{ *e }; type e struct{}", true},
		{"type T struct{ e }; type e int; func (e) M() {}", "type T struct{ e }; type e int", true},
		{"type T int; func (T) M() {}", "type T int; func (*T) M() {}", true},
		{"type I interface{ M() }", "type I interface{ M(); N() }", true},
		{"type I interface{ M() }", "type I interface{ M(); n() }", true},
		{"type I interface{ M() }", "type I interface{ M() error }", true},

		{"func F(a func(b int)) (c int) { return }", "func F(x func(y int)) int { return 0 }; func G() {}", false},
		{"type T struct{ A int }", "type T struct{ B, A int }; func (T) M() {}", false},
		{"type T struct{ _ [0]func() }", "type T struct{ A []int }", false},
		{"type T int; func (*T) M() {}", "type T int; func (T) M() {}", false},
		{"type I interface{ m() }", "type I interface{ m(); N() }", false},
	} {
		gone, added := compare(strings.Join(facts(c.before), "\n"), facts(c.after))
		if len(gone) > 0 != c.breaks || !c.breaks && len(added) == 0 {
			t.Errorf("from %q to %q: gone %q, added %q", c.before, c.after, gone, added)
		}
	}
}
