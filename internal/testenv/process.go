package testenv

import (
	"context"
	"errors"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

// Generous, since tests of several packages start servers at once on small machines.
const startTimeout = 3 * time.Minute

// FreeAddress returns 127.0.0.1 with a port that nothing listens on. A closed connection leaves it in
// TIME_WAIT, so that the system gives it to nobody else while a slow server starts.
func FreeAddress(tb testing.TB) *net.TCPAddr {
	tb.Helper()
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		tb.Fatal(err)
	}
	defer listener.Close()
	address := listener.Addr().(*net.TCPAddr)
	client, err := net.DialTCP("tcp", nil, address)
	if err != nil {
		tb.Fatal(err)
	}
	defer client.Close() //nolint:errcheck // Nothing was sent.
	accepted, err := listener.Accept()
	if err != nil {
		tb.Fatal(err)
	}
	_ = accepted.Close() // first, since the side that closes first is the one that waits
	return address
}

// Start runs a server until the test ends, and returns once ready does not fail. The command's
// Env, if any, is added to the test's own.
func Start(tb testing.TB, cmd *exec.Cmd, ready func(context.Context) error) {
	tb.Helper()
	log, err := os.Create(filepath.Join(tb.TempDir(), "output"))
	if err != nil {
		tb.Fatal(err)
	}
	defer log.Close()
	cmd.Stdout, cmd.Stderr = log, log
	cmd.Env = append(append(os.Environ(), "AWS_EC2_METADATA_DISABLED=true", "CHECKPOINT_DISABLE=1"), cmd.Env...)
	endWithParent(cmd)
	if err := cmd.Start(); err != nil {
		tb.Fatal(err)
	}
	exited := make(chan struct{})
	go func() {
		_ = cmd.Wait()
		close(exited)
	}()
	tb.Cleanup(func() {
		_ = cmd.Process.Kill()
		<-exited
	})

	ctx, cancel := context.WithTimeout(tb.Context(), startTimeout)
	defer cancel()
	for {
		// The port may be somebody else's by now, so only a live process is polled.
		select {
		case <-exited:
		case <-ctx.Done():
		case <-time.After(50 * time.Millisecond):
			if err = ready(ctx); err == nil {
				return
			}
			continue
		}
		output, _ := os.ReadFile(log.Name())
		tb.Fatalf("%s did not become ready (%v):\n%s", cmd.Path, err, output[max(0, len(output)-4000):])
	}
}

// Answers is a readiness check for [Start]: a GET of url gives 200.
func Answers(url string) func(context.Context) error {
	return func(ctx context.Context) error {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
		if err != nil {
			return err
		}
		request.Close = true
		reply, err := http.DefaultClient.Do(request)
		if err != nil {
			return err
		}
		defer reply.Body.Close()
		if reply.StatusCode != http.StatusOK {
			return errors.New(reply.Status)
		}
		return nil
	}
}
