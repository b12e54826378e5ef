package awsaccount_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/iam"

	"github.com/qontract-go/reconcile"
	"github.com/qontract-go/reconcile/integrations/internal/awsaccount"
	"github.com/qontract-go/reconcile/internal/fakehttp"
	"github.com/qontract-go/reconcile/secretreader"
)

func secrets(fields map[string]string) *secretreader.Reader {
	var memory secretreader.Memory
	memory.Seed("aws/dev", fields)
	return secretreader.New(&memory)
}

// connect returns a configuration whose requests all go to handler, in process.
func connect(t *testing.T, partition, region, endpoint string, handler http.HandlerFunc) aws.Config {
	t.Helper()
	account := awsaccount.Account{Name: "dev", DeclaredPartition: partition, DefaultRegion: region, AutomationToken: secretreader.Ref{Path: "aws/dev"}}
	config, err := account.Config(t.Context(), secrets(map[string]string{"aws_access_key_id": "AKIADEV", "aws_secret_access_key": "hush"}),
		awsaccount.Options{Endpoint: endpoint, HTTPClient: fakehttp.New(handler).HTTPClient()})
	if err != nil {
		t.Fatal(err)
	}
	return config
}

func refuse(w http.ResponseWriter, status int, code string) {
	w.WriteHeader(status)
	fmt.Fprintf(w, "<ErrorResponse><Error><Code>%s</Code></Error></ErrorResponse>", code)
}

func TestEndpointIsChosenPerAccount(t *testing.T) {
	for _, c := range []struct{ partition, region, endpoint, want string }{
		{"", "us-east-1", "", "sts.us-east-1.amazonaws.com"},
		{"aws-us-gov", "us-east-1", "", "sts-fips.us-east-1.amazonaws.com"},
		{"aws-us-gov", "us-gov-west-1", "http://aws.test", "aws.test"},
	} {
		var host, signature, body string
		config := connect(t, c.partition, c.region, c.endpoint, func(w http.ResponseWriter, r *http.Request) {
			sent, _ := io.ReadAll(r.Body)
			host, signature, body = r.Host, r.Header.Get("Authorization"), string(sent)
			refuse(w, http.StatusForbidden, "AccessDenied")
		})
		_, err := awsaccount.AssumeRole(config, "arn:aws:iam::111122223333:role/net-x").Credentials.Retrieve(t.Context())
		if !errors.Is(err, reconcile.ErrForbidden) || host != c.want || !strings.Contains(signature, "AKIADEV") || !strings.Contains(body, "RoleSessionName=net-x") {
			t.Errorf("%+v: %v from %s, signed %q, body %q", c, err, host, signature, body)
		}
	}
}

func TestOnlyReadsAndThrottledCallsAreSentAgain(t *testing.T) {
	for _, c := range []struct {
		write  bool
		status int
		code   string
		again  bool
	}{
		{false, http.StatusInternalServerError, "ServiceFailure", true},
		{true, http.StatusInternalServerError, "ServiceFailure", false},
		{true, http.StatusBadRequest, "Throttling", true},
	} {
		synctest.Test(t, func(t *testing.T) {
			calls := 0
			client := iam.NewFromConfig(connect(t, "", "us-east-1", "http://aws.test", func(w http.ResponseWriter, _ *http.Request) {
				calls++
				refuse(w, c.status, c.code)
			}))
			var err error
			if c.write {
				_, err = client.DeleteAccessKey(t.Context(), &iam.DeleteAccessKeyInput{AccessKeyId: aws.String("AKIAOLD")})
			} else {
				_, err = client.ListUsers(t.Context(), nil)
			}
			if (calls > 1) != c.again || err == nil || c.again && !errors.Is(err, reconcile.ErrUnavailable) {
				t.Errorf("%+v: %d calls, %v", c, calls, err)
			}
		})
	}
}

func TestTokenWithoutKeysIsRefused(t *testing.T) {
	account := awsaccount.Account{Name: "dev", AutomationToken: secretreader.Ref{Path: "aws/dev"}}
	_, err := account.ReadToken(t.Context(), secrets(map[string]string{"aws_access_key_id": "AKIADEV"}))
	if !errors.Is(err, reconcile.ErrInvalid) || !strings.Contains(err.Error(), "aws_secret_access_key") {
		t.Fatal(err)
	}
}
