package terraform

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/Masterminds/semver/v3"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/qontract-go/reconcile"
	"github.com/qontract-go/reconcile/integrations/internal/awsaccount"
)

// State is an account's terraformState.
type State struct {
	Bucket       string     `gql:"bucket,required"`
	Region       string     `gql:"region,required"`
	Integrations []StateKey `gql:"integrations"`
}

// StateKey is where one integration's state is in the bucket.
type StateKey struct {
	Integration string `gql:"integration,required"`
	Key         string `gql:"key,required"`
}

// Key returns the integration's key, if it is listed. It may be called on nil.
func (s *State) Key(integration string) (key string, listed bool) {
	if s == nil {
		return "", false
	}
	for _, entry := range s.Integrations {
		if underscored(entry.Integration) == underscored(integration) {
			return entry.Key, true
		}
	}
	return "", false
}

func underscored(name string) string { return strings.ReplaceAll(name, "-", "_") }

// Backend says where a job's state is.
type Backend struct {
	// Account's credentials reach the bucket, and are those of AWS providers that name no others.
	Account awsaccount.Account
	// State is used if it lists the integration. Otherwise the automation token says where the state is.
	State *State
	// Integration, if set, is the integration whose state is meant, when that is not the running one.
	Integration string
	// Key, if set, takes the place of the key that State lists.
	Key string
}

type location struct{ bucket, region, key string }

func (b Backend) locate(integration string, token awsaccount.Token) (location, error) {
	at, listed := b.declared(integration, token)
	if b.Key != "" {
		if at.key = b.Key; !listed {
			return location{}, reconcile.Errorf(reconcile.ErrInvalid, "the terraformState of AWS account %s does not list %s", b.Account.Name, integration)
		}
	}
	if at.bucket == "" || at.region == "" || at.key == "" {
		return location{}, reconcile.Errorf(reconcile.ErrInvalid,
			"AWS account %s has no place for Terraform's state: list %s in its terraformState, or give its automation token the fields bucket, region and %s",
			b.Account.Name, integration, underscored(integration)+keySuffix)
	}
	for _, other := range b.integrations(token) {
		if theirs, _ := b.declared(other, token); theirs == at && underscored(other) != underscored(integration) {
			return location{}, reconcile.Errorf(reconcile.ErrInvalid,
				"AWS account %s gives %s and %s the same Terraform state, so each would delete what the other made", b.Account.Name, integration, other)
		}
	}
	return at, nil
}

// keySuffix follows an integration's name in the automation token's field for its key.
const keySuffix = "_key"

func (b Backend) declared(integration string, token awsaccount.Token) (_ location, listed bool) {
	if key, listed := b.State.Key(integration); listed {
		return location{b.State.Bucket, b.State.Region, key}, true
	}
	return location{token.Fields["bucket"].Reveal(), token.Fields["region"].Reveal(), token.Fields[underscored(integration)+keySuffix].Reveal()}, false
}

// integrations names those for which the account may have a state.
func (b Backend) integrations(token awsaccount.Token) (names []string) {
	if b.State != nil {
		for _, entry := range b.State.Integrations {
			names = append(names, entry.Integration)
		}
	}
	for field := range token.Fields {
		if name, ok := strings.CutSuffix(field, keySuffix); ok {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

func (l location) block(byPath bool) Block {
	block := Block{"bucket": l.bucket, "region": l.region, "key": l.key}
	if byPath {
		block["use_path_style"] = true
	}
	return block
}

const writerCheckTimeout = 20 * time.Second

// WarnOfOtherWriter warns if writing the state could hinder going back to the program that wrote it.
// It reads the state from S3, since Terraform puts its own version in what it shows.
func (w *Workspace) WarnOfOtherWriter(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, writerCheckTimeout)
	defer cancel()
	logger := w.driver.run.Logger
	tool, version, err := w.stateWriter(ctx)
	switch {
	case err != nil:
		logger.DebugContext(ctx, fmt.Sprintf("[%s] cannot tell what wrote the state: %v", w.job.Target, err))
	case tool != w.driver.tool() || version.Major() == w.version.Major() && version.Minor() < w.version.Minor():
		logger.WarnContext(ctx, fmt.Sprintf("[%s] the state was written by %s %s, and this is %s %s: a change to it can hinder going back",
			w.job.Target, tool, version, w.driver.tool(), w.version))
	}
}

func (w *Workspace) stateWriter(ctx context.Context) (tool string, version *semver.Version, err error) {
	config, err := w.job.Backend.Account.Config(ctx, w.driver.run.Secrets, w.driver.AWS())
	if err != nil {
		return "", nil, err
	}
	object, err := s3.NewFromConfig(config, func(o *s3.Options) {
		o.Region, o.UsePathStyle, o.DisableLogOutputChecksumValidationSkipped = w.at.region, config.BaseEndpoint != nil, true
	}).GetObject(ctx, &s3.GetObjectInput{Bucket: &w.at.bucket, Key: &w.at.key})
	if err != nil {
		return "", nil, err
	}
	defer object.Body.Close()
	var state struct {
		Version   string `json:"terraform_version"`
		Resources []struct{ Provider string }
	}
	if err := json.NewDecoder(object.Body).Decode(&state); err != nil {
		return "", nil, err
	}
	// Each tool names providers after its own registry.
	tool = w.driver.tool()
	for _, resource := range state.Resources {
		if strings.Contains(resource.Provider, `"registry.opentofu.org/`) {
			tool = openTofu
		} else if strings.Contains(resource.Provider, `"registry.terraform.io/`) {
			tool = hashiCorp
		}
	}
	version, err = semver.NewVersion(state.Version)
	return tool, version, err
}
