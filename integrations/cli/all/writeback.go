package all

import (
	"github.com/spf13/pflag"

	"github.com/qontract-go/reconcile/integrations/cli"
	"github.com/qontract-go/reconcile/integrations/kit/gateway"
	"github.com/qontract-go/reconcile/integrations/kit/gateway/sqsqueue"
)

// gatewayFlags declares --gitlab-project-id for an integration that opens merge requests, and
// returns what gives its options for a run.
func gatewayFlags(flags *pflag.FlagSet) func(cli.Invocation) gateway.Options {
	project := flags.String("gitlab-project-id", "", "open merge requests in the GitLab project `ID`; with --data and without this, only show them")
	return func(call cli.Invocation) gateway.Options {
		opts := gateway.Options{GitLabProjectID: *project}
		if queue := mergeRequestQueue(call); queue.URL != "" {
			opts.Queue = queue
		}
		return opts
	}
}

func mergeRequestQueue(call cli.Invocation) sqsqueue.Queue {
	return sqsqueue.Queue{URL: call.Environ.Get("gitlab_pr_submitter_queue_url"), Endpoint: call.Environ.Get("AWS_ENDPOINT_URL")}
}
