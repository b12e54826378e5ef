package slack

import (
	"context"
	"encoding/json"
	"net/url"
	"time"

	"github.com/qontract-go/reconcile/appinterface"
	"github.com/qontract-go/reconcile/integrations"
	"github.com/qontract-go/reconcile/secretreader"
)

var workspacesQuery = appinterface.NewQuery[workspaceRecord]("slack_workspaces_v1", "/dependencies/slack-workspace-1.yml")

type workspaceRecord struct {
	Path         string  `gql:"path,required"`
	Name         string  `gql:"name,required"`
	Integrations []Entry `gql:"integrations"`
	APIClient    struct {
		Global struct {
			Timeout int `gql:"timeout"`
		} `gql:"global"`
		Methods []struct {
			Name string            `gql:"name,required"`
			Args appinterface.JSON `gql:"args"`
		} `gql:"methods"`
	} `gql:"api_client"`
}

// Entry is what a workspace declares for one integration.
type Entry struct {
	Name      string           `gql:"name,required"`
	Token     secretreader.Ref `gql:"token,required"`
	Channel   string           `gql:"channel,required"`
	IconEmoji string           `gql:"icon_emoji"`
	Username  string           `gql:"username"`
}

// Workspace is a workspace as one integration may use it.
type Workspace struct {
	Path, Name string
	Entry      Entry
	Timeout    time.Duration
	MethodArgs map[string]url.Values
}

// Workspaces lists those that have an entry for one of the integrations, of which the first named counts.
func Workspaces(ctx context.Context, in *integrations.Input, names ...string) ([]Workspace, error) {
	records, err := workspacesQuery.List(ctx, in.Data)
	if err != nil {
		return nil, err
	}
	var workspaces []Workspace
	for _, record := range records {
		entry, ok := record.entry(names)
		if !ok {
			continue
		}
		w := Workspace{
			Path: record.Path, Name: record.Name, Entry: entry,
			Timeout: time.Duration(max(record.APIClient.Global.Timeout, 0)) * time.Second, MethodArgs: map[string]url.Values{},
		}
		for _, method := range record.APIClient.Methods {
			if w.MethodArgs[method.Name], err = parameters(method.Args); err != nil {
				return nil, in.Data.Errorf(record.Path, "api_client.methods", "the args of %s are not a map: %w", method.Name, err)
			}
		}
		workspaces = append(workspaces, w)
	}
	return workspaces, nil
}

func (r workspaceRecord) entry(names []string) (Entry, bool) {
	for _, name := range names {
		for _, entry := range r.Integrations {
			if entry.Name == name {
				return entry, true
			}
		}
	}
	return Entry{}, false
}

func parameters(args appinterface.JSON) (url.Values, error) {
	var fields map[string]json.RawMessage
	if err := args.Decode(&fields); err != nil {
		return nil, err
	}
	values := url.Values{}
	for name, raw := range fields {
		var text string
		if json.Unmarshal(raw, &text) != nil {
			text = string(raw) // a number or a boolean
		}
		values.Set(name, text)
	}
	return values, nil
}

// Connect reads the workspace's token and returns a client. An empty apiURL means Slack's own.
func (w Workspace) Connect(ctx context.Context, run *integrations.Run, apiURL string) (*Client, error) {
	token, err := run.Secrets.Read(ctx, w.Entry.Token)
	if err != nil {
		return nil, err
	}
	return New(Config{URL: apiURL, Token: token, MethodArgs: w.MethodArgs, Timeout: w.Timeout, HTTPClient: run.HTTPClient}), nil
}

// Message addresses markup to the entry's channel.
func (e Entry) Message(text string) Message {
	return Message{Channel: e.Channel, Text: text, Username: e.Username, IconEmoji: e.IconEmoji}
}
