package all

import (
	"reflect"
	"testing"

	"github.com/spf13/pflag"

	"github.com/qontract-go/reconcile/integrations/cli"
	"github.com/qontract-go/reconcile/integrations/kit/gateway"
	"github.com/qontract-go/reconcile/integrations/kit/gateway/sqsqueue"
)

func TestGatewayFlags(t *testing.T) {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	options := gatewayFlags(flags)
	if got := options(cli.Invocation{}); !reflect.DeepEqual(got, gateway.Options{}) {
		t.Errorf("by default: %+v", got)
	}
	err := flags.Parse([]string{"--gitlab-project-id", "7"})
	got := options(cli.Invocation{Environ: cli.Environ{"gitlab_pr_submitter_queue_url=http://sqs.test/1/q", "AWS_ENDPOINT_URL=http://aws.test"}})
	if want := (gateway.Options{GitLabProjectID: "7", Queue: sqsqueue.Queue{URL: "http://sqs.test/1/q", Endpoint: "http://aws.test"}}); !reflect.DeepEqual(got, want) || err != nil {
		t.Errorf("got %+v, %v", got, err)
	}
}
