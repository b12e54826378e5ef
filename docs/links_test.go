package docs_test

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path"
	"regexp"
	"strings"
	"testing"

	markdown "github.com/yuin/goldmark/ast"
)

func TestEveryRelativeLinkLeadsSomewhere(t *testing.T) {
	for _, flaw := range brokenLinks(t, os.DirFS("..")) {
		t.Error(flaw)
	}
}

func TestABrokenLinkIsNamed(t *testing.T) {
	got := brokenLinks(t, tree(map[string]string{
		"README.md": "[a](docs/a.md#the-get_x-flag) [b](docs/a.md#twice-1) [c](docs/) [d](https://example.com/#x) `[e](code)`\n" +
			"[f](docs/b.md)\n\n| g |\n|---|\n| [h](docs/a.md#comment) |",
		"docs/a.md": "# The `get_x` flag!\n## Twice\n## Twice\n```sh\n# comment\n```\n[a](#twice) [b](../README.md)\n" +
			"[c](#twice-2)\n[d](../../README.md)\n[e](../docs#twice)",
	}))
	checkPlaces(t, got, "README.md:2", "README.md:6", "docs/a.md:8", "docs/a.md:9", "docs/a.md:10")
}

func brokenLinks(t *testing.T, root fs.FS) (flaws []string) {
	t.Helper()
	for _, p := range manual(t, root) {
		for link := range nodes[*markdown.Link](p.tree) {
			if err := follow(t, root, p.name, string(link.Destination)); err != nil {
				flaws = append(flaws, fmt.Sprintf("%s: the link to %s: %v", p.place(link), link.Destination, err))
			}
		}
	}
	return flaws
}

func follow(t *testing.T, root fs.FS, from, destination string) error {
	t.Helper()
	address, err := url.Parse(destination)
	if err != nil || address.IsAbs() {
		return err
	}
	target := from
	if address.Path != "" {
		target = path.Join(path.Dir(from), address.Path)
	}
	if _, err := fs.Stat(root, target); err != nil || address.Fragment == "" {
		return err
	}
	if path.Ext(target) != ".md" || !anchors(readPage(t, root, target))[address.Fragment] {
		return errors.New("no such heading")
	}
	return nil
}

var punctuation = regexp.MustCompile(`[^\pL\pN_ -]`)

// anchors names the headings as GitHub does.
func anchors(p page) map[string]bool {
	found := map[string]bool{}
	for heading := range nodes[*markdown.Heading](p.tree) {
		var title strings.Builder
		for part := range nodes[*markdown.Text](heading) {
			title.Write(part.Value(p.source))
		}
		plain := strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(title.String()), ""), " ", "-")
		anchor := plain
		for n := 1; found[anchor]; n++ {
			anchor = fmt.Sprintf("%s-%d", plain, n)
		}
		found[anchor] = true
	}
	return found
}
