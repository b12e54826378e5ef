package s3store_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"

	"github.com/qontract-go/reconcile"
	"github.com/qontract-go/reconcile/internal/fakehttp"
	"github.com/qontract-go/reconcile/internal/parallel"
	"github.com/qontract-go/reconcile/internal/testenv"
	"github.com/qontract-go/reconcile/secretreader"
	"github.com/qontract-go/reconcile/state"
	"github.com/qontract-go/reconcile/state/s3store"
	"github.com/qontract-go/reconcile/state/statetest"
)

const bucket = "fleet"

func options(endpoint string) s3store.Options {
	return s3store.Options{
		Bucket: bucket, Region: "us-east-1", Endpoint: endpoint,
		Credentials: s3store.Keys(secretreader.NewValue(testenv.MinIOAccessKey), secretreader.NewValue(testenv.MinIOSecretKey)),
	}
}

func open(tb testing.TB, opts s3store.Options) *s3store.Backend {
	tb.Helper()
	backend, err := s3store.New(opts)
	if err != nil {
		tb.Fatal(err)
	}
	return backend
}

// replacing has a plain write drop the old metadata, as S3 does and gofakes3 does not.
type replacing struct{ *s3mem.Backend }

func (r replacing) PutObject(bucket, key string, meta map[string]string, body io.Reader, size int64, conditions *gofakes3.PutConditions) (gofakes3.PutObjectResult, error) {
	if conditions == nil {
		_, _ = r.DeleteObject(bucket, key)
	}
	return r.Backend.PutObject(bucket, key, meta, body, size, conditions)
}

// fake serves these objects, as another program wrote them.
func fake(tb testing.TB, objects map[string]string) (*fakehttp.Server, s3store.Options) {
	memory := s3mem.New()
	err := memory.CreateBucket(bucket)
	for key, body := range objects {
		_, failure := memory.PutObject(bucket, key, map[string]string{}, strings.NewReader(body), int64(len(body)), nil)
		err = errors.Join(err, failure)
	}
	if err != nil {
		tb.Fatal(err)
	}
	server := fakehttp.New(gofakes3.New(replacing{memory}).Server())
	listener := httptest.NewServer(server)
	tb.Cleanup(listener.Close)
	return server, options(listener.URL)
}

func TestConformsOnAFake(t *testing.T) {
	_, opts := fake(t, nil)
	statetest.Run(t, open(t, opts))
}

func TestOnMinIO(t *testing.T) {
	opts := options(testenv.MinIO(t, bucket))
	statetest.Run(t, open(t, opts))

	wrongKey, noBucket := opts, opts
	wrongKey.Credentials = s3store.Keys(secretreader.NewValue(testenv.MinIOAccessKey), secretreader.NewValue("wrong"))
	noBucket.Bucket = "missing"
	neverAbsent(t, wrongKey, reconcile.ErrForbidden)
	neverAbsent(t, noBucket, reconcile.ErrInvalid)
}

func neverAbsent(t *testing.T, opts s3store.Options, want error) {
	t.Helper()
	store := state.New(open(t, opts), "mail")
	_, get := store.Exists(t.Context(), "a")
	_, list := store.List(t.Context(), "")
	for _, err := range []error{get, list} {
		if !errors.Is(err, want) || errors.Is(err, reconcile.ErrNotFound) {
			t.Errorf("got %v, want %v", err, want)
		}
	}
}

func TestAFailedReadIsNeverAbsent(t *testing.T) {
	server, opts := fake(t, nil)
	for status, want := range map[int]error{http.StatusForbidden: reconcile.ErrForbidden, http.StatusNotFound: reconcile.ErrInvalid} {
		server.Heal()
		server.Inject(fakehttp.Fault{Status: status})
		neverAbsent(t, opts, want)
	}
	server.Heal()
	server.Inject(fakehttp.Fault{Status: http.StatusOK, Body: "<html>Welcome</html>"})
	if keys, err := open(t, opts).List(t.Context(), ""); err == nil {
		t.Errorf("a web page was listed as %v", keys)
	}
	opts.Credentials = aws.CredentialsProviderFunc(func(context.Context) (aws.Credentials, error) { return aws.Credentials{}, reconcile.ErrNotFound })
	neverAbsent(t, opts, reconcile.ErrInvalid)
}

func TestTheLayoutIsQontractReconciles(t *testing.T) {
	server, opts := fake(t, map[string]string{"state/mail/a": `{"a": ["\u00e9", null], "b": 1}`, "state/mail/": "", "state/mail-2/b": "1"})
	store := state.New(open(t, opts), "mail")
	if got, err := state.All[any](t.Context(), store, ""); fmt.Sprint(got) != "map[a:map[a:[é <nil>] b:1]]" {
		t.Errorf("got %v, %v", got, err)
	}
	server.ClearRequests()
	err := store.SetWithMetadata(t.Context(), "x/y", []int{1}, map[string]string{"expire-at": "5"})
	if put := server.Requests()[0]; put.Path != "/fleet/state/mail/x/y" || put.Body != "[1]" || put.Header.Get("X-Amz-Meta-Expire-At") != "5" {
		t.Errorf("got %+v, %v", put, err)
	}
}

func TestAnUpdateWithALostReplyIsNotRepeated(t *testing.T) {
	server, opts := fake(t, map[string]string{"state/mail/n": "1"})
	store := state.New(open(t, opts), "mail")
	server.Inject(fakehttp.Fault{Method: http.MethodPut, Drop: true, Times: 1})
	err := state.Update(t.Context(), store, "n", func(n *int, _ bool) error { *n++; return nil })
	if n, _, _ := state.Get[int](t.Context(), store, "n"); n != 2 || !errors.Is(err, reconcile.ErrOutcomeUnknown) {
		t.Errorf("got %d, %v", n, err)
	}
}

// The floor is the latency of 2,000 reads at the concurrency. The baseline only sleeps that long.
func BenchmarkRead2000KeysAt20ms(b *testing.B) {
	const keys, latency, concurrency = 2000, 20 * time.Millisecond, 10
	objects := map[string]string{}
	for i := range keys {
		objects[fmt.Sprint("state/mail/", i)] = `{"sent": true}`
	}
	server, opts := fake(b, objects)
	server.SetLatency(latency)
	store := state.New(open(b, opts), "mail").WithConcurrency(concurrency)
	measure := func(name string, read func(*testing.B)) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				read(b)
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N)/float64(keys*latency/concurrency), "x-floor")
		})
	}
	measure("baseline", func(*testing.B) {
		parallel.Each(concurrency, make([]int, keys), func(int, int) { time.Sleep(latency) })
	})
	measure("store", func(b *testing.B) {
		if values, err := state.All[map[string]bool](b.Context(), store, ""); len(values) != keys {
			b.Fatal(len(values), err)
		}
	})
}
