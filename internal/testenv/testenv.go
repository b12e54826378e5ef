// Package testenv finds the real servers and the reference data that some tests need, and starts
// the servers on loopback. A test that lacks one skips, or fails if QONTRACT_TEST_REQUIRE is set.
package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

func missing(tb testing.TB, what, remedy string) {
	tb.Helper()
	if os.Getenv("QONTRACT_TEST_REQUIRE") != "" {
		tb.Fatalf("needs %s: %s", what, remedy)
	}
	tb.Skipf("needs %s: %s", what, remedy)
}

const installTools = `run eval "$(.ci/tools)"`

// Program returns the path of a program on PATH. With -short the test skips.
func Program(tb testing.TB, name string) string {
	tb.Helper()
	if testing.Short() {
		tb.Skipf("runs %s, which -short leaves out", name)
	}
	path, err := exec.LookPath(name)
	if err != nil {
		missing(tb, name+" on PATH", installTools)
	}
	return path
}

// Tools returns a path under the folder that .ci/tools installs into.
func Tools(tb testing.TB, elem ...string) string {
	tb.Helper()
	return under(tb, "QONTRACT_TEST_TOOLS", installTools, elem)
}

// Reference returns a path under the reference data: answers recorded from qontract-server and
// qontract-reconcile, with their schemas and OCM's API description.
func Reference(tb testing.TB, elem ...string) string {
	tb.Helper()
	return under(tb, "QONTRACT_TEST_REFERENCE", "set QONTRACT_TEST_REFERENCE to the folder of reference data", elem)
}

func under(tb testing.TB, variable, remedy string, elem []string) string {
	tb.Helper()
	root := os.Getenv(variable)
	path := filepath.Join(root, filepath.Join(elem...))
	if _, err := os.Stat(path); root == "" || err != nil {
		missing(tb, filepath.Join("$"+variable, filepath.Join(elem...)), remedy)
	}
	return path
}

// ReadReference returns a file of the reference data.
func ReadReference(tb testing.TB, elem ...string) []byte {
	tb.Helper()
	data, err := os.ReadFile(Reference(tb, elem...))
	if err != nil {
		tb.Fatal(err)
	}
	return data
}

// WriteFiles writes files, by slash-separated path, into a new temporary folder and returns it.
func WriteFiles(tb testing.TB, files map[string]string) string {
	tb.Helper()
	dir := tb.TempDir()
	for name, content := range files {
		path := filepath.Join(dir, filepath.FromSlash(name))
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			tb.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			tb.Fatal(err)
		}
	}
	return dir
}
