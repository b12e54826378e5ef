package filestore_test

import (
	"bufio"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/qontract-go/reconcile"
	"github.com/qontract-go/reconcile/internal/testenv"
	"github.com/qontract-go/reconcile/state"
	"github.com/qontract-go/reconcile/state/filestore"
	"github.com/qontract-go/reconcile/state/statetest"
)

const childDir = "FILESTORE_TEST_DIR"

func open(dir string) *state.Store { return state.New(filestore.New(dir), "mail") }

// child runs the same test in another process, where childDir is set.
func child(t *testing.T, dir string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), childDir+"="+dir)
	return cmd
}

func TestConforms(t *testing.T) { statetest.Run(t, filestore.New(t.TempDir())) }

func TestEightProcessesOf100IncrementsEndAt800(t *testing.T) {
	if dir := os.Getenv(childDir); dir != "" {
		for range 100 {
			if err := state.Update(t.Context(), open(dir), "n", func(n *int, _ bool) error { *n++; return nil }); err != nil {
				t.Fatal(err)
			}
		}
		return
	}
	dir, done := t.TempDir(), make(chan error)
	for range 8 {
		go func() {
			output, err := child(t, dir).CombinedOutput()
			if err != nil {
				err = fmt.Errorf("%w: %s", err, output)
			}
			done <- err
		}()
	}
	for range 8 {
		if err := <-done; err != nil {
			t.Error(err)
		}
	}
	if n, _, err := state.Get[int](t.Context(), open(dir), "n"); n != 800 {
		t.Errorf("got %d, %v", n, err)
	}
}

func TestAKilledWriterLeavesTheOldValueOrTheNew(t *testing.T) {
	values := []string{strings.Repeat("a", 1<<20), strings.Repeat("b", 1<<20)}
	if dir := os.Getenv(childDir); dir != "" {
		for i := range 10_000 {
			if err := open(dir).Set(t.Context(), "big", values[i%2]); err != nil {
				t.Fatal(err)
			}
			fmt.Println("written")
		}
		return
	}
	dir := t.TempDir()
	for round := range 10 {
		writer := child(t, dir)
		output, err := writer.StdoutPipe()
		if err = errors.Join(err, writer.Start()); err != nil {
			t.Fatal(err)
		}
		line, _ := bufio.NewReader(output).ReadString('\n')
		time.Sleep(time.Duration(round) * time.Millisecond)
		_, _ = writer.Process.Kill(), writer.Wait()
		got, err := state.All[string](t.Context(), open(dir), "")
		if line != "written\n" || len(got) != 1 || got["big"] != values[0] && got["big"] != values[1] {
			t.Fatalf("after %q: %d keys, %d bytes, %v", line, len(got), len(got["big"]), err)
		}
	}
}

func TestAnyKeysBehaveAsInAMapAndStayInTheFolder(t *testing.T) {
	if err := errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "40"), flag.Set("rapid.nofailfile", "true")); err != nil {
		t.Fatal(err)
	}
	piece := rapid.SampledFrom([]string{"/", "/", "..", ".", "a", "A", "%", "+", "\x00", "\n", ".state", ".lock", strings.Repeat("é", 70)})
	rapid.Check(t, func(r *rapid.T) {
		outer := t.TempDir()
		store, want := open(filepath.Join(outer, "state")), map[string]int{}
		for i, pieces := range rapid.SliceOfN(rapid.SliceOfN(piece, 1, 5), 1, 12).Draw(r, "keys") {
			key := strings.Join(pieces, "")
			want[key] = i
			err := store.Set(t.Context(), key, i)
			if i%4 == 3 {
				delete(want, key)
				err = errors.Join(err, store.Delete(t.Context(), key))
			}
			if err != nil {
				r.Fatal(err)
			}
		}
		got, err := state.All[int](t.Context(), store, "")
		if entries, _ := os.ReadDir(outer); !maps.Equal(got, want) || len(entries) != 1 {
			r.Fatalf("got %v, %v, beside %v", got, err, entries)
		}
	})
}

func TestTheStoredSampleOpens(t *testing.T) {
	store := open("testdata/format1")
	values, err := state.All[struct{ Sent bool }](t.Context(), store, "")
	metadata, _, _ := store.Metadata(t.Context(), "Ana.b")
	if !values["Ana.b"].Sent || metadata["expire-at"] != "1800000000" {
		t.Errorf("got %v, %v, %v", values, metadata, err)
	}
}

func TestReadingCreatesNothing(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new")
	keys, err := open(dir).List(t.Context(), "")
	if _, absent := os.Stat(dir); len(keys) > 0 || err != nil || absent == nil {
		t.Errorf("got %v, %v, %v", keys, err, absent)
	}
}

func TestDamageIsNeverAbsence(t *testing.T) {
	for _, files := range []map[string]string{{"mail/a.state": ""}, {"mail/a.state": "{\"format\":2}\n1"}, {"mail/a copy.state": "{\"format\":1}\n1"}} {
		if _, err := state.All[int](t.Context(), open(testenv.WriteFiles(t, files)), ""); !errors.Is(err, reconcile.ErrInvalid) || !strings.Contains(err.Error(), ".state") {
			t.Errorf("%q: got %v", files, err)
		}
	}
	notAFolder := filepath.Join(testenv.WriteFiles(t, map[string]string{"file": ""}), "file")
	if _, err := open(notAFolder).List(t.Context(), ""); err == nil {
		t.Error("a file was listed as an empty folder")
	}
}
