package gitlab

import (
	"context"
	"fmt"
	"time"

	api "github.com/xanzy/go-gitlab"
)

// MergeRequest is a merge request. Within its project, it is known by IID.
type MergeRequest struct {
	IID          int
	URL          string
	Title        string
	Description  string
	Labels       []string
	SourceBranch string
	TargetBranch string
	Author       User
	// FromFork says that SourceBranch is in another project.
	FromFork     bool
	HasConflicts bool
}

func toMergeRequest(m *api.MergeRequest) MergeRequest {
	converted := MergeRequest{
		IID: m.IID, URL: m.WebURL, Title: m.Title, Description: m.Description, Labels: m.Labels, SourceBranch: m.SourceBranch,
		TargetBranch: m.TargetBranch, FromFork: m.SourceProjectID != m.TargetProjectID, HasConflicts: m.HasConflicts,
	}
	if m.Author != nil {
		converted.Author = User{ID: m.Author.ID, Username: m.Author.Username}
	}
	return converted
}

// OpenMergeRequests lists the project's open merge requests.
func (c *Client) OpenMergeRequests(ctx context.Context, project string) ([]MergeRequest, error) {
	return all(ctx, "listing the merge requests of "+project, toMergeRequest, func(o ...option) ([]*api.MergeRequest, *api.Response, error) {
		return c.api.MergeRequests.ListProjectMergeRequests(project, &api.ListProjectMergeRequestsOptions{State: new("opened")}, o...)
	})
}

// CreateMergeRequest opens one with the title, description, labels and branches of m. Merging it
// removes the source branch.
func (c *Client) CreateMergeRequest(ctx context.Context, project string, m MergeRequest) (MergeRequest, error) {
	options := &api.CreateMergeRequestOptions{
		Title: &m.Title, Description: &m.Description, SourceBranch: &m.SourceBranch, TargetBranch: &m.TargetBranch, RemoveSourceBranch: new(true),
	}
	if len(m.Labels) > 0 {
		options.Labels = new(api.LabelOptions(m.Labels))
	}
	created, err := call(ctx, "opening a merge request in "+project, func(o ...option) (*api.MergeRequest, *api.Response, error) {
		return c.api.MergeRequests.CreateMergeRequest(project, options, o...)
	})
	if err != nil {
		return MergeRequest{}, err
	}
	return toMergeRequest(created), nil
}

// CloseMergeRequest closes one without merging it.
func (c *Client) CloseMergeRequest(ctx context.Context, project string, iid int) error {
	return c.updateMergeRequest(ctx, "closing", project, iid, api.UpdateMergeRequestOptions{StateEvent: new("close")})
}

// AddLabel adds a label, and leaves the others as they are.
func (c *Client) AddLabel(ctx context.Context, project string, iid int, label string) error {
	return c.updateMergeRequest(ctx, "labelling", project, iid, api.UpdateMergeRequestOptions{AddLabels: &api.LabelOptions{label}})
}

// RemoveLabel removes a label, and leaves the others as they are.
func (c *Client) RemoveLabel(ctx context.Context, project string, iid int, label string) error {
	return c.updateMergeRequest(ctx, "unlabelling", project, iid, api.UpdateMergeRequestOptions{RemoveLabels: &api.LabelOptions{label}})
}

func (c *Client) updateMergeRequest(ctx context.Context, doing, project string, iid int, update api.UpdateMergeRequestOptions) error {
	_, reply, err := c.api.MergeRequests.UpdateMergeRequest(project, iid, &update, api.WithContext(ctx))
	return explain(fmt.Sprintf("%s %s!%d", doing, project, iid), reply, err)
}

// Note is a comment on a merge request.
type Note struct {
	ID      int
	Body    string
	Author  User
	Created time.Time
	// System says that GitLab wrote it, to record an event.
	System bool
}

func toNote(n *api.Note) Note {
	note := Note{ID: n.ID, Body: n.Body, Author: User{ID: n.Author.ID, Username: n.Author.Username}, System: n.System}
	if n.CreatedAt != nil {
		note.Created = *n.CreatedAt
	}
	return note
}

// Notes lists the comments on a merge request, newest first.
func (c *Client) Notes(ctx context.Context, project string, iid int) ([]Note, error) {
	return all(ctx, fmt.Sprintf("listing the comments on %s!%d", project, iid), toNote, func(o ...option) ([]*api.Note, *api.Response, error) {
		return c.api.Notes.ListMergeRequestNotes(project, iid, nil, o...)
	})
}

// AddNote posts a comment. GitLab runs a line that starts with a slash as a command.
func (c *Client) AddNote(ctx context.Context, project string, iid int, markdown string) error {
	_, reply, err := c.api.Notes.CreateMergeRequestNote(project, iid, &api.CreateMergeRequestNoteOptions{Body: &markdown}, api.WithContext(ctx))
	return explain(fmt.Sprintf("commenting on %s!%d", project, iid), reply, err)
}

// DeleteNote deletes a comment.
func (c *Client) DeleteNote(ctx context.Context, project string, iid, note int) error {
	reply, err := c.api.Notes.DeleteMergeRequestNote(project, iid, note, api.WithContext(ctx))
	return explain(fmt.Sprintf("deleting comment %d on %s!%d", note, project, iid), reply, err)
}
