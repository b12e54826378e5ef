package secretreader_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/qontract-go/reconcile"
	"github.com/qontract-go/reconcile/secretreader"
)

func Example() {
	file, err := secretreader.ParseConfigFile("config.toml", []byte("[team.quay]\ntoken = 'hunter2'"))
	if err != nil {
		panic(err)
	}
	token, err := secretreader.New(file).Read(context.Background(), secretreader.Ref{Path: "team/quay", Field: "token"})
	fmt.Println(token, len(token.Reveal()), err)
	// Output: [redacted] 7 <nil>
}

func TestValueShowsNowhere(t *testing.T) {
	value := secretreader.NewValue("hunter2")
	holder := struct {
		Open   secretreader.Value
		hidden secretreader.Value
		nested map[string]*secretreader.Value
	}{value, value, map[string]*secretreader.Value{"k": &value}}

	var out strings.Builder
	for _, subject := range []any{value, &value, holder, &holder} {
		for _, verb := range strings.Fields("%v %+v %#v %s %q %x %X %d %10.3s %p %w") {
			fmt.Fprintf(&out, verb, subject)
		}
		slog.New(slog.NewTextHandler(&out, nil)).Info("", "k", subject)
		slog.New(slog.NewJSONHandler(&out, nil)).Info("", "k", subject)
		if err := json.NewEncoder(&out).Encode(subject); err != nil {
			t.Fatal(err)
		}
	}
	if text := strings.ToLower(out.String()); strings.Contains(text, "hun") || strings.Contains(text, "68756e74") || value.Reveal() != "hunter2" {
		t.Errorf("got %s", text)
	}
}

func read(t *testing.T, reader *secretreader.Reader, ref secretreader.Ref) string {
	t.Helper()
	value, err := reader.Read(t.Context(), ref)
	if err != nil {
		t.Error(err)
	}
	return value.Reveal()
}

func TestEachFieldAndVersionReadsItsOwnValue(t *testing.T) {
	var memory secretreader.Memory
	memory.Seed("bot", map[string]string{"email": "e", "token": "one"})
	memory.Seed("bot", map[string]string{"email": "e", "token": "aGk="})
	reader := secretreader.New(&memory).Snapshot()
	for ref, want := range map[secretreader.Ref]string{
		{Path: "bot", Field: "email"}:                                                 "e",
		{Path: "bot", Field: "token", Version: 1}:                                     "one",
		{Path: "bot", Field: "token", Version: 2}:                                     "aGk=",
		{Path: "bot", Field: "token", Version: secretreader.Latest, Format: "base64"}: "hi",
	} {
		if got := read(t, reader, ref); got != want {
			t.Errorf("%+v: got %q, want %q", ref, got, want)
		}
	}
	if reads := memory.Reads(); len(reads) != 3 {
		t.Errorf("fetched %v", reads)
	}
}

func TestBadBase64IsRefusedWithoutTheValue(t *testing.T) {
	var memory secretreader.Memory
	memory.Seed("bot", map[string]string{"token": "hunter2"})
	_, err := secretreader.New(&memory).Read(t.Context(), secretreader.Ref{Path: "bot", Field: "token", Format: "base64"})
	if !errors.Is(err, reconcile.ErrInvalid) || !strings.Contains(err.Error(), "bot") || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("got %v", err)
	}
}

func TestLatestIsNeverStaleInALaterRun(t *testing.T) {
	var memory secretreader.Memory
	memory.Seed("db", map[string]string{"password": "old"})
	ref := secretreader.Ref{Path: "db", Field: "password"}
	reader := secretreader.New(&memory)
	run := reader.Snapshot()
	before := read(t, reader, ref) + read(t, run, ref)
	memory.Seed("db", map[string]string{"password": "new"})
	if got := before + read(t, run, ref) + read(t, reader, ref) + read(t, run.Snapshot(), ref); got != "oldoldoldnewnew" {
		t.Errorf("got %s", got)
	}
}

type slowBackend struct{ fetches atomic.Int32 }

func (b *slowBackend) Fetch(ctx context.Context, _ string, _ int) (secretreader.Secret, error) {
	b.fetches.Add(1)
	select {
	case <-time.After(time.Second):
		return secretreader.Secret{Fields: map[string]secretreader.Value{"f": secretreader.NewValue("v")}}, nil
	case <-ctx.Done():
		return secretreader.Secret{}, ctx.Err()
	}
}

func TestConcurrentReadsShareARequestButNotACancellation(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var backend slowBackend
		reader, ref := secretreader.New(&backend), secretreader.Ref{Path: "p", Field: "f"}
		impatient, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		defer cancel()
		var readers sync.WaitGroup
		readers.Go(func() {
			if _, err := reader.Read(impatient, ref); !errors.Is(err, context.DeadlineExceeded) {
				t.Errorf("got %v", err)
			}
		})
		synctest.Wait()
		for range 20 {
			readers.Go(func() { read(t, reader, ref) })
		}
		readers.Wait()
		if n := backend.fetches.Load(); n != 2 {
			t.Errorf("%d fetches", n)
		}
	})
}

func TestConfigFile(t *testing.T) {
	file, err := secretreader.ParseConfigFile("c.toml", []byte("\ufeff[a.b]\r\ntext = 'hunter2'\r\nport = 5432\r\nday = 2027-03-05\r\n"))
	if err != nil {
		t.Fatal(err)
	}
	reader := secretreader.New(file)
	all, err := reader.ReadAll(t.Context(), secretreader.Ref{Path: "a/b", Version: 7})
	if err != nil || all["port"].Reveal() != "5432" || !all["port"].IsLiteral() || all["day"].Reveal() != "2027-03-05" {
		t.Errorf("got %d fields, %v", len(all), err)
	}
	if got := read(t, reader, secretreader.Ref{Path: "a/b", Field: "text", Format: "base64"}); got != "hunter2" {
		t.Errorf("the format was not ignored: got %q", got)
	}
	for ref, want := range map[secretreader.Ref]error{
		{Path: "a/c", Field: "text"}:                reconcile.ErrNotFound,
		{Path: "a/b/text", Field: "text"}:           reconcile.ErrNotFound,
		{Path: "a/b", Field: "other"}:               reconcile.ErrNotFound,
		{Path: "a/b", Field: "text", Format: "hex"}: reconcile.ErrInvalid,
		{}: reconcile.ErrInvalid,
	} {
		if _, err := reader.Read(t.Context(), ref); !errors.Is(err, want) || !strings.Contains(err.Error(), ref.Path) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%+v: got %v", ref, err)
		}
	}
}

func TestBrokenConfigFileNamesTheLineAndNoValue(t *testing.T) {
	for _, line := range []string{"t = Zq9Zq9", "t = 99Zq9", "t = 9999999999999999999999", "t = 9e99999", `t = "Zq9\Zq9"`, `t = "Zq9`, "t = “Zq9”", "k = 'Zq9'"} {
		_, err := secretreader.ParseConfigFile("c.toml", []byte("[a]\nk = 1\n"+line+"\n"))
		if !errors.Is(err, reconcile.ErrInvalid) || !strings.HasPrefix(err.Error(), "c.toml:3: ") || strings.ContainsAny(err.Error(), "Z9") {
			t.Errorf("%s: got %v", line, err)
		}
	}
}
