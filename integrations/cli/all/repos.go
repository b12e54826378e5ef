package all

import (
	"strconv"

	"github.com/spf13/pflag"

	"github.com/qontract-go/reconcile"
	"github.com/qontract-go/reconcile/integrations/cli"
	"github.com/qontract-go/reconcile/integrations/gitlabmrsqsconsumer"
	"github.com/qontract-go/reconcile/integrations/terraformrepo"
)

func repoCommands() []cli.Command {
	return []cli.Command{
		{
			Name:  terraformrepo.Name,
			Short: "Tell terraform-repo-executor which Terraform repositories need a run",
			Long: "Compares the declared repositories with those last handed over, and describes the new, changed and\n" +
				"deleted ones. Given a project and a merge request, it also comments there with links to the diffs.",
			Args:  []string{"[GITLAB_PROJECT_ID]", "[GITLAB_MERGE_REQUEST_ID]"},
			Setup: terraformRepoSetup,

			Unsharded: true,
		},
		{
			Name:  gitlabmrsqsconsumer.Name,
			Short: "Open the merge requests that other integrations queued in SQS",
			Long:  "Drains the queue at $gitlab_pr_submitter_queue_url. A message that fails stays queued.",
			Args:  []string{"GITLAB_PROJECT_ID"},
			Setup: func(*pflag.FlagSet) cli.Build {
				return func(call cli.Invocation) (reconcile.Integration, error) {
					return gitlabmrsqsconsumer.New(call.Env, gitlabmrsqsconsumer.Options{GitLabProjectID: call.Args[0], Queue: mergeRequestQueue(call)}), nil
				}
			},

			Unsharded: true,
		},
	}
}

func terraformRepoSetup(flags *pflag.FlagSet) cli.Build {
	var opts terraformrepo.Options
	flags.StringVarP(&opts.OutputFile, "output-file", "o", "", "write one document for all repositories to `FILE`, instead of stdout")
	flags.StringVarP(&opts.OutputDir, "output-dir", "d", "", "write a NAME.yaml for each repository into `DIR`, instead of stdout")
	cli.Switch(flags, &opts.PerRepo, "per-repo", false, "print a document for each repository on stdout, as --output-dir writes them")
	cli.Switch(flags, &opts.FreezeLocation, "freeze-location", false, "refuse a change of repository or projectPath")
	return func(call cli.Invocation) (reconcile.Integration, error) {
		opts.Output = call.Stdout
		if len(call.Args) == 2 {
			id, err := strconv.Atoi(call.Args[1])
			if err != nil || id < 1 {
				return nil, cli.Usagef("GITLAB_MERGE_REQUEST_ID must be a number, not %q", call.Args[1])
			}
			opts.GitLabProjectID, opts.MergeRequestID = call.Args[0], id
		}
		integration := terraformrepo.New(call.Env, opts)
		if opts.OutputFile == "" && opts.OutputDir == "" {
			return integration, nil
		}
		// Early exit would leave an earlier run's output for the executor, so it is not shown the two steps.
		return struct{ reconcile.Integration }{integration}, nil
	}
}
