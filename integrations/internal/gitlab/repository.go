package gitlab

import (
	"cmp"
	"context"
	"fmt"

	api "github.com/xanzy/go-gitlab"

	"github.com/qontract-go/reconcile"
)

// Project is a repository.
type Project struct {
	ID            int
	Path          string
	URL           string
	DefaultBranch string
}

func toProject(p *api.Project) Project {
	return Project{ID: p.ID, Path: p.PathWithNamespace, URL: p.WebURL, DefaultBranch: cmp.Or(p.DefaultBranch, "master")}
}

// Project reads a project.
func (c *Client) Project(ctx context.Context, project string) (Project, error) {
	found, err := call(ctx, "reading project "+project, func(o ...option) (*api.Project, *api.Response, error) {
		return c.api.Projects.GetProject(project, nil, o...)
	})
	if err != nil {
		return Project{}, err
	}
	return toProject(found), nil
}

// CommitSHA returns the commit that a branch, tag or SHA names. A missing project or ref is
// [reconcile.ErrNotFound].
func (c *Client) CommitSHA(ctx context.Context, project, ref string) (string, error) {
	doing := fmt.Sprintf("looking up %q in %s", ref, project)
	if ref == "" { // GitLab would answer for the default branch.
		return "", reconcile.Errorf(reconcile.ErrNotFound, "GitLab: %s: the ref is empty", doing)
	}
	commits, err := call(ctx, doing, func(o ...option) ([]*api.Commit, *api.Response, error) {
		return c.api.Commits.ListCommits(project, &api.ListCommitsOptions{RefName: &ref, ListOptions: api.ListOptions{Page: 1, PerPage: 1}}, o...)
	})
	if err != nil {
		return "", err
	}
	if len(commits) == 0 {
		return "", reconcile.Errorf(reconcile.ErrNotFound, "GitLab: %s: no such commit", doing)
	}
	return commits[0].ID, nil
}

// File returns the content of a file at a ref.
func (c *Client) File(ctx context.Context, project, ref, path string) ([]byte, error) {
	return call(ctx, fmt.Sprintf("reading %s at %s in %s", path, ref, project), func(o ...option) ([]byte, *api.Response, error) {
		return c.api.RepositoryFiles.GetRawFile(project, path, &api.GetRawFileOptions{Ref: &ref}, o...)
	})
}

// CreateBranch starts a branch at ref.
func (c *Client) CreateBranch(ctx context.Context, project, branch, ref string) error {
	_, err := call(ctx, fmt.Sprintf("creating branch %s in %s", branch, project), func(o ...option) (*api.Branch, *api.Response, error) {
		return c.api.Branches.CreateBranch(project, &api.CreateBranchOptions{Branch: &branch, Ref: &ref}, o...)
	})
	return err
}

// DeleteBranch deletes a branch.
func (c *Client) DeleteBranch(ctx context.Context, project, branch string) error {
	reply, err := c.api.Branches.DeleteBranch(project, branch, api.WithContext(ctx))
	return explain(fmt.Sprintf("deleting branch %s in %s", branch, project), reply, err)
}

// FileChange is the new content of a file.
type FileChange struct {
	Path    string
	Content []byte
	// Create says that the file does not exist yet.
	Create bool
}

// Commit adds a commit to a branch.
func (c *Client) Commit(ctx context.Context, project, branch, message string, changes ...FileChange) error {
	commit := &api.CreateCommitOptions{Branch: &branch, CommitMessage: &message}
	for _, change := range changes {
		action := api.FileUpdate
		if change.Create {
			action = api.FileCreate
		}
		commit.Actions = append(commit.Actions, &api.CommitActionOptions{Action: &action, FilePath: &change.Path, Content: new(string(change.Content))})
	}
	_, err := call(ctx, fmt.Sprintf("committing to branch %s in %s", branch, project), func(o ...option) (*api.Commit, *api.Response, error) {
		return c.api.Commits.CreateCommit(project, commit, o...)
	})
	return err
}
