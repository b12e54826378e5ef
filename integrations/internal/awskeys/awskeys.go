// Package awskeys finds IAM access keys by their ids, and gives the actions that retire them.
package awskeys

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/iam/types"

	"github.com/qontract-go/reconcile"
	"github.com/qontract-go/reconcile/internal/parallel"
	"github.com/qontract-go/reconcile/internal/pyrepr"
)

// Key is an access key as IAM listed it.
type Key struct {
	ID, User string
	Active   bool
	// Alone says that the user has no other key.
	Alone bool
}

// Client reaches the IAM of one account. It is safe for concurrent use.
type Client struct {
	account     string
	config      aws.Config // A client kept here would make the linker keep every operation of IAM.
	concurrency int
}

// New returns the client of the named account, which is the target of its actions.
func New(account string, config aws.Config, concurrency int) *Client {
	return &Client{account: account, config: config, concurrency: max(concurrency, 1)}
}

// Find returns those of the keys that an IAM user holds, in the order of their users' names.
func (c *Client) Find(ctx context.Context, ids []string) ([]Key, error) {
	var users []string
	for pages := iam.NewListUsersPaginator(userLister{c.config}, &iam.ListUsersInput{MaxItems: aws.Int32(1000)}); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, fmt.Errorf("listing IAM users: %w", err)
		}
		for _, user := range page.Users {
			users = append(users, aws.ToString(user.UserName))
		}
	}
	return c.findAmong(ctx, users, ids)
}

type userLister struct{ config aws.Config }

func (l userLister) ListUsers(ctx context.Context, in *iam.ListUsersInput, opts ...func(*iam.Options)) (*iam.ListUsersOutput, error) {
	return iam.NewFromConfig(l.config).ListUsers(ctx, in, opts...)
}

func (c *Client) findAmong(ctx context.Context, users, ids []string) ([]Key, error) {
	users = slices.Compact(slices.Sorted(slices.Values(users)))
	held, err := parallel.Map(ctx, c.concurrency, users, c.keysOf)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(slices.Concat(held...), func(key Key) bool { return !slices.Contains(ids, key.ID) }), nil
}

// keysOf needs one page, since a user has two keys at most. A user who is not there has none.
func (c *Client) keysOf(ctx context.Context, user string) ([]Key, error) {
	reply, err := iam.NewFromConfig(c.config).ListAccessKeys(ctx, &iam.ListAccessKeysInput{UserName: &user})
	if isGone(err) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("listing the access keys of %s: %w", user, err)
	}
	keys := make([]Key, len(reply.AccessKeyMetadata))
	for i, key := range reply.AccessKeyMetadata {
		keys[i] = Key{ID: aws.ToString(key.AccessKeyId), User: user, Active: key.Status == types.StatusTypeActive, Alone: len(keys) == 1}
	}
	return keys, nil
}

func isGone(err error) bool {
	_, gone := errors.AsType[*types.NoSuchEntityException](err)
	return gone
}

// Manager returns the user's managed_by_integration tag, which is empty for a user made by hand.
func (c *Client) Manager(ctx context.Context, user string) (string, error) {
	// One page holds 100 tags, and a user has 50 at most.
	reply, err := iam.NewFromConfig(c.config).ListUserTags(ctx, &iam.ListUserTagsInput{UserName: &user})
	if err != nil {
		return "", fmt.Errorf("listing the tags of %s: %w", user, err)
	}
	for _, tag := range reply.Tags {
		if aws.ToString(tag.Key) == "managed_by_integration" {
			return aws.ToString(tag.Value), nil
		}
	}
	return "", nil
}

// Action returns an action on the key, with the subject "user/key".
func (c *Client) Action(verb string, key Key, do func(context.Context) error) reconcile.Action {
	return reconcile.Action{
		Verb: verb, Target: c.account, Subject: key.User + "/" + key.ID,
		Log: pyrepr.List(verb, c.account, key.User, key.ID), Do: do,
	}
}

// Disable returns the action that makes the key inactive.
func (c *Client) Disable(key Key) reconcile.Action {
	return c.Action("disable_key", key, func(ctx context.Context) error {
		_, err := iam.NewFromConfig(c.config).UpdateAccessKey(ctx, &iam.UpdateAccessKeyInput{UserName: &key.User, AccessKeyId: &key.ID, Status: types.StatusTypeInactive})
		return unlessGone(err)
	})
}

// Delete returns an action that deletes the key.
func (c *Client) Delete(verb string, key Key) reconcile.Action {
	return c.Action(verb, key, func(ctx context.Context) error {
		_, err := iam.NewFromConfig(c.config).DeleteAccessKey(ctx, &iam.DeleteAccessKeyInput{UserName: &key.User, AccessKeyId: &key.ID})
		return unlessGone(err)
	})
}

func unlessGone(err error) error {
	if isGone(err) {
		return nil
	}
	return err
}

var keyID = regexp.MustCompile(`^A[A-Z0-9]{15,127}$`)

// IsID tells whether text has the form of an access key id.
func IsID(text string) bool { return keyID.MatchString(text) }
