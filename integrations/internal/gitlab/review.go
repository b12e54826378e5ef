package gitlab

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	api "github.com/xanzy/go-gitlab"
)

// FilePaths lists the regular files on a project's default branch.
func (c *Client) FilePaths(ctx context.Context, project Project) ([]string, error) {
	paths, err := all(ctx, "listing the files of "+project.Path, func(node api.TreeNode) string {
		if node.Type != "blob" || node.Mode == "120000" {
			return ""
		}
		return node.Path
	}, get[[]api.TreeNode](c, fmt.Sprintf("projects/%d/repository/tree", project.ID),
		api.ListTreeOptions{Ref: &project.DefaultBranch, Recursive: new(true), ListOptions: api.ListOptions{Pagination: "keyset"}}))
	return slices.DeleteFunc(paths, func(path string) bool { return path == "" }), err
}

// Version is a merge request's content since a push. GitLab dates it, so its time cannot be forged
// as a commit's can.
type Version struct {
	ID     int       `json:"id"`
	Head   string    `json:"head_commit_sha"`
	Pushed time.Time `json:"created_at"`
	State  string    `json:"state"`
	// Files counts the changed files, and ends in a plus if GitLab stopped counting.
	Files string `json:"real_size"`
}

// HasCommits tells whether there is anything to merge.
func (v Version) HasCommits() bool { return v.ID != 0 && (v.State != "empty" || v.Files != "") }

// LatestVersion returns the newest version of a merge request, or the zero value if it has none yet.
func (c *Client) LatestVersion(ctx context.Context, project Project, iid int) (Version, error) {
	doing := fmt.Sprintf("reading the last push to %s!%d", project.Path, iid)
	newestFirst, err := call(ctx, doing, get[[]Version](c, fmt.Sprintf("projects/%d/merge_requests/%d/versions", project.ID, iid), nil))
	if len(newestFirst) == 0 {
		return Version{}, err
	}
	if newestFirst[0].Pushed.IsZero() {
		return Version{}, fmt.Errorf("GitLab: %s: it has no time", doing)
	}
	return newestFirst[0], err
}

// ErrIncomplete means that GitLab lists only some of a merge request's changes.
var ErrIncomplete = errors.New("GitLab does not list all of the changed files")

// ChangedPaths lists the old and new paths of all files that the latest version changes, sorted.
func (c *Client) ChangedPaths(ctx context.Context, project Project, iid int, latest Version) ([]string, error) {
	count, err := strconv.Atoi(latest.Files)
	if err != nil || strings.HasPrefix(latest.State, "overflow") {
		return nil, ErrIncomplete
	}
	type change struct {
		Old string `json:"old_path"`
		New string `json:"new_path"`
	}
	changes, err := all(ctx, fmt.Sprintf("listing the changes of %s!%d", project.Path, iid), asIs,
		get[[]change](c, fmt.Sprintf("projects/%d/merge_requests/%d/diffs", project.ID, iid), nil))
	if err != nil {
		return nil, err
	}
	if len(changes) != count {
		return nil, ErrIncomplete
	}
	var paths []string
	for _, change := range changes {
		paths = append(paths, change.Old, change.New)
	}
	slices.Sort(paths)
	return slices.Compact(paths), nil
}

// LabelledAt returns when a merge request last got a label, or the zero time if GitLab has no record.
func (c *Client) LabelledAt(ctx context.Context, project Project, iid int, label string) (last time.Time, _ error) {
	type event struct {
		Action  string    `json:"action"`
		Created time.Time `json:"created_at"`
		Label   struct {
			Name string `json:"name"`
		} `json:"label"`
	}
	events, err := all(ctx, fmt.Sprintf("listing the label events of %s!%d", project.Path, iid), asIs,
		get[[]event](c, fmt.Sprintf("projects/%d/merge_requests/%d/resource_label_events", project.ID, iid), nil))
	for _, e := range events {
		if e.Action == "add" && e.Label.Name == label && e.Created.After(last) {
			last = e.Created
		}
	}
	return last, err
}
