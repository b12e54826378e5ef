package awskeys_test

import (
	"errors"
	"maps"
	"slices"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"

	"github.com/qontract-go/reconcile"
	"github.com/qontract-go/reconcile/integrations/internal/awskeys"
	"github.com/qontract-go/reconcile/integrations/internal/awstest"
)

func connect() (*awstest.Account, *awskeys.Client) {
	fake := awstest.New()
	account := fake.Account("dev")
	return account, awskeys.New("dev", aws.Config{
		Region: "us-east-1", HTTPClient: fake.HTTPClient(), Credentials: credentials.NewStaticCredentialsProvider(account.KeyID, "secret", ""),
	}, 3)
}

func TestFindReadsEveryPageOfUsers(t *testing.T) {
	account, client := connect()
	for _, user := range []string{"a", "b", "c", "d", "e"} {
		account.AddUser(user, "", "key-"+user)
	}
	account.SetKey("a", "spare", "Inactive")
	keys, err := client.Find(t.Context(), []string{"key-e", "spare", "unknown"})
	want := []awskeys.Key{{ID: "spare", User: "a"}, {ID: "key-e", User: "e", Active: true, Alone: true}}
	if err != nil || !slices.Equal(keys, want) {
		t.Errorf("got %v, %v", keys, err)
	}

	account.Refuse(true)
	if keys, err := client.Find(t.Context(), []string{"key-e"}); err == nil {
		t.Errorf("a failed listing gave %v", keys)
	}
}

func TestDisableReplaced(t *testing.T) {
	account, client := connect()
	account.AddUser("awaiting", "terraform_resources", "old-1")
	account.AddUser("replaced", "terraform_resources", "old-2", "new-2")
	account.AddUser("still-in-secret", "terraform_resources", "old-3", "hand-made")
	account.AddUser("undelivered", "terraform_resources", "old-4", "new-4")
	account.AddUser("disabled", "terraform_resources", "new-5")
	account.SetKey("disabled", "old-5", "Inactive")

	actions, err := client.DisableReplaced(t.Context(), []string{"old-1", "old-2", "old-3", "old-4", "old-5"},
		map[string]string{"awaiting": "", "replaced": "new-2", "still-in-secret": "old-3", "disabled": "new-5", "not-yet-made": ""})
	if users := slices.Sorted(maps.Keys(actions)); err != nil || !slices.Equal(users, []string{"awaiting", "replaced"}) {
		t.Fatalf("got %v, %v", users, err)
	}
	if got := actions["replaced"].Log; got != "['disable_key', 'dev', 'replaced', 'old-2']" {
		t.Error(got)
	}

	if err := actions["awaiting"].Do(t.Context()); !errors.Is(err, reconcile.ErrConflict) || account.Key("awaiting", "old-1") != "Active" {
		t.Errorf("a user's only key must stay enabled: %v", err)
	}
	account.SetKey("awaiting", "new-1", "Active")
	if err := actions["awaiting"].Do(t.Context()); err != nil || account.Key("awaiting", "old-1") != "Inactive" {
		t.Errorf("the replaced key must be disabled: %v", err)
	}
}
