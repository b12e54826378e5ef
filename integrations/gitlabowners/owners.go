package gitlabowners

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/qontract-go/reconcile"
	"github.com/qontract-go/reconcile/internal/yamltree"
)

const (
	ownersFile  = "OWNERS"
	aliasesFile = "OWNERS_ALIASES"
	maxFileSize = 1 << 20
)

// gitlabName fits users and groups. Nothing in it means anything to Markdown but an underscore.
var gitlabName = regexp.MustCompile(`^\w[\w.-]*(/\w[\w.-]*)*$`)

// owners are names in lower case, sorted.
type owners struct{ approvers, reviewers []string }

// ownership has the owners of each folder with an OWNERS file. The root is ".".
type ownership map[string]owners

// of returns the owners in all folders above a file, and the nearest approvers and reviewers.
func (o ownership) of(file string) (all, closest owners) {
	for dir := file; dir != "." && dir != "/"; {
		dir = path.Dir(dir)
		here := o[dir]
		all.approvers, all.reviewers = append(all.approvers, here.approvers...), append(all.reviewers, here.reviewers...)
		if len(closest.approvers) == 0 {
			closest.approvers = here.approvers
		}
		if len(closest.reviewers) == 0 {
			closest.reviewers = here.reviewers
		}
	}
	return all, closest
}

// file is an OWNERS or OWNERS_ALIASES file, as it was read.
type file struct {
	path    string
	content []byte
	err     error
}

// parseOwnership reads a repository's files. With any error, the ownership is not to be used.
func parseOwnership(files []*file, warn func(string)) (o ownership, errs []error) {
	o = ownership{}
	var aliases map[string][]string
	lists := map[*file]owners{}
	for _, f := range files {
		err := f.err
		if err == nil {
			if f.path == aliasesFile {
				if aliases, err = parseAliases(f.content); err == nil && aliases == nil {
					warn(f.path + " is empty, so an alias is taken for the name of a user or a group")
				}
			} else {
				lists[f], err = parseOwners(f.content)
			}
		}
		if err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", f.path, err))
		}
	}
	if len(errs) > 0 {
		return nil, errs
	}
	for _, f := range files {
		listed, isOwners := lists[f]
		if !isOwners {
			continue
		}
		if len(listed.approvers)+len(listed.reviewers) == 0 {
			warn(f.path + " lists no approvers or reviewers")
		}
		complain := func(name string) {
			warn(fmt.Sprintf("%s: %q is not a user, a group or an alias, and is left out", f.path, name))
		}
		o[path.Dir(f.path)] = owners{resolve(listed.approvers, aliases, complain), resolve(listed.reviewers, aliases, complain)}
	}
	return o, nil
}

func resolve(listed []string, aliases map[string][]string, complain func(string)) (resolved []string) {
	// An alias that is listed many times is expanded once.
	for _, entry := range slices.Compact(slices.Sorted(slices.Values(listed))) {
		names, isAlias := aliases[entry]
		if !isAlias {
			names = []string{entry}
		}
		for _, name := range names {
			if gitlabName.MatchString(name) {
				resolved = append(resolved, name)
			} else {
				complain(name)
			}
		}
	}
	slices.Sort(resolved)
	return slices.Compact(resolved)
}

func parseOwners(content []byte) (listed owners, err error) {
	root, err := parseMapping(content)
	if err != nil {
		return owners{}, err
	}
	if listed.approvers, err = parseNames(root.Get("approvers")); err == nil {
		listed.reviewers, err = parseNames(root.Get("reviewers"))
	}
	return listed, err
}

func parseAliases(content []byte) (map[string][]string, error) {
	root, err := parseMapping(content)
	if root == nil {
		return nil, err
	}
	declared := root.Get("aliases")
	switch {
	case declared == nil:
		return nil, malformed(root, "the key aliases is missing")
	case declared.Kind != yamltree.Mapping && !declared.IsNull():
		return nil, malformed(declared, "aliases is %s, not a mapping", declared.Kind)
	}
	aliases := map[string][]string{}
	for i := range declared.Items {
		alias := &declared.Items[i]
		names, err := parseNames(alias)
		if err != nil {
			return nil, err
		}
		aliases[normalize(alias.Key)] = append(aliases[normalize(alias.Key)], names...)
	}
	return aliases, nil
}

// parseMapping gives nil for an empty file.
func parseMapping(content []byte) (root *yamltree.Node, _ error) {
	if len(content) > maxFileSize {
		return nil, reconcile.Errorf(reconcile.ErrInvalid, "is larger than 1 MiB")
	}
	documents, err := yamltree.ParseYAML(content)
	if err != nil {
		return nil, err
	}
	for i := range documents {
		switch document := &documents[i]; {
		case document.IsNull():
		case root != nil:
			return nil, malformed(document, "a second document begins")
		case document.Kind != yamltree.Mapping:
			return nil, malformed(document, "the file holds %s, not a mapping", document.Kind)
		default:
			root = document
		}
	}
	return root, nil
}

func parseNames(list *yamltree.Node) (names []string, _ error) {
	if list.IsNull() {
		return nil, nil
	}
	if list.Kind != yamltree.List {
		return nil, malformed(list, "%s is %s, not a list", list.Key, list.Kind)
	}
	for i := range list.Items {
		switch item := &list.Items[i]; item.Kind {
		case yamltree.Null:
		case yamltree.List, yamltree.Mapping:
			return nil, malformed(item, "%s holds %s, not a name", list.Key, item.Kind)
		default:
			names = append(names, normalize(item.Text))
		}
	}
	return names, nil
}

// normalize follows GitLab, where case does not matter and names are mentioned with an at sign.
func normalize(name string) string {
	return strings.ToLower(strings.TrimPrefix(strings.TrimSpace(name), "@"))
}

func malformed(at *yamltree.Node, format string, args ...any) error {
	return &yamltree.Error{Line: int(at.Line), Message: fmt.Sprintf(format, args...)}
}
