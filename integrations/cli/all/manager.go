package all

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/qontract-go/reconcile"
	"github.com/qontract-go/reconcile/integrations/cli"
	"github.com/qontract-go/reconcile/integrations/integrationsmanager"
)

func managerCommands() []cli.Command {
	return []cli.Command{{
		Name:  integrationsmanager.Name,
		Short: "Deploy the integrations that app-interface declares as managed",
		Long: "Keeps a Deployment or StatefulSet for each shard, or a CronJob. Variables with the names of\n" +
			"parameters, such as DRY_RUN and IMAGE_TAG, take the place of an environment's own.",
		Setup: setUpManager,
	}}
}

func setUpManager(flags *pflag.FlagSet) cli.Build {
	opts := integrationsmanager.Options{LacksFlag: lacksFlag, ImageTagFromRef: map[string]string{}, Parameters: map[string]string{}}
	clusterFlags(flags, &opts.Options)
	flags.StringVar(&opts.Environment, "environment-name", "", "deploy only to the environment `NAME`")
	flags.StringVarP(&opts.Upstream, "upstream", "u", "", "deploy only the integrations with this upstream `URL`, and leave those of other managers alone")
	flags.StringVarP(&opts.Image, "image", "i", "", "the integrations' `IMAGE`, without a tag; the default is qontract-reconcile's")
	refs := flags.StringArrayP("image-tag-from-ref", "r", nil, "tag an environment's image with the commit of a git ref, as `ENVIRONMENT=REF`; repeatable")
	cli.Variable(flags, "environment-name", "ENVIRONMENT_NAME")
	cli.Variable(flags, "upstream", "INTEGRATIONS_MANAGER_UPSTREAM")
	cli.Variable(flags, "image", "INTEGRATIONS_MANAGER_IMAGE")
	cli.Variable(flags, "image-tag-from-ref", "INTEGRATIONS_MANAGER_IMAGE_TAG_FROM_REF")

	return func(call cli.Invocation) (reconcile.Integration, error) {
		// In the variable, qontract-reconcile separates them with spaces.
		for pair := range strings.FieldsSeq(strings.Join(*refs, " ")) {
			environment, ref, _ := strings.Cut(pair, "=")
			if environment == "" || ref == "" || strings.Contains(ref, "=") {
				return nil, fmt.Errorf("--image-tag-from-ref: %q is not of the form ENVIRONMENT=REF", pair)
			}
			opts.ImageTagFromRef[environment] = ref
		}
		for _, entry := range call.Environ {
			name, value, _ := strings.Cut(entry, "=")
			opts.Parameters[name] = value
		}
		opts.GitHubAPI = call.Environ.Get("GITHUB_API")
		return integrationsmanager.New(call.Env, opts), nil
	}
}

// lacksFlag passes an integration that this program does not have, since the image may have it.
func lacksFlag(integration, flag string) bool {
	commands := Commands()
	at := slices.IndexFunc(commands, func(c cli.Command) bool { return c.Name == integration })
	if at < 0 {
		return false
	}
	flags := pflag.NewFlagSet(integration, pflag.ContinueOnError)
	commands[at].Setup(flags)
	return flags.Lookup(flag) == nil
}
