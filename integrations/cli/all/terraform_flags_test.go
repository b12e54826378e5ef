package all

import (
	"bytes"
	"reflect"
	"testing"

	"github.com/spf13/pflag"

	"github.com/qontract-go/reconcile/integrations/cli"
	"github.com/qontract-go/reconcile/integrations/kit/tfkit"
)

func TestTerraformFlags(t *testing.T) {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	options := terraformFlags(flags, true)
	if err := flags.Parse([]string{"--no-enable-deletion", "--print-only", "--print-to-file", "out"}); err != nil {
		t.Fatal(err)
	}
	call := cli.Invocation{Environ: cli.Environ{"AWS_ENDPOINT_URL=http://aws.test"}, Stdout: &bytes.Buffer{}}
	want := tfkit.Options{PrintToFile: "out", PrintTo: call.Stdout, Environ: call.Environ, AWSEndpoint: "http://aws.test"}
	if got := options(call); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
}
