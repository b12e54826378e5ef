package terraformtest

import (
	"bufio"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
)

// script passes its call through a named pipe to the test's process, and waits for the answer.
const script = `#!/bin/sh
PATH=/usr/bin:/bin
root=$(dirname "$0")
call=$(mktemp -d "$root/call.XXXXXXXX")
printf '%s\n' "$(pwd)" "$@" >"$call/args"
env >"$call/env"
mkfifo "$call/status"
exec 3<>"$call/status"
echo "$call" >"$root/calls"
read -r status <&3
cat "$call/stdout"
cat "$call/stderr" >&2
exit "$status"
`

// Call is one run of the program.
type Call struct {
	// State is "bucket/key".
	State string
	// Command is such as "plan" or "state rm".
	Command string
	Dir     string
	Args    []string
	Environ []string
}

// serve returns the path of a program whose runs are answered by handle.
func serve(tb testing.TB, handle func(Call) (stdout string, status int, stderr string)) string {
	tb.Helper()
	root := tb.TempDir()
	program, queue := filepath.Join(root, "terraform"), filepath.Join(root, "calls")
	// A process forked while the script is open for writing would keep it from being run.
	syscall.ForkLock.RLock()
	err := os.WriteFile(program, []byte(script), 0o700) //nolint:gosec // It is a program.
	syscall.ForkLock.RUnlock()
	if err != nil {
		tb.Fatal(err)
	}
	if err := syscall.Mkfifo(queue, 0o600); err != nil {
		tb.Fatal(err)
	}
	calls, err := os.OpenFile(queue, os.O_RDWR, 0)
	if err != nil {
		tb.Fatal(err)
	}

	var answering sync.WaitGroup
	answering.Go(func() {
		for lines := bufio.NewScanner(calls); lines.Scan() && lines.Text() != ""; {
			dir := lines.Text()
			answering.Go(func() { answer(tb, dir, handle) })
		}
	})
	tb.Cleanup(func() {
		fmt.Fprintln(calls)
		answering.Wait()
		_ = calls.Close()
	})
	return program
}

func answer(tb testing.TB, dir string, handle func(Call) (string, int, string)) {
	read := func(name string) []string {
		text, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil {
			tb.Error(err)
		}
		return strings.Split(strings.TrimSpace(string(text)), "\n")
	}
	args := read("args")
	call := Call{Dir: args[0], Command: args[1], Args: args[1:], Environ: read("env")}
	if call.Command == "state" {
		call.Command += " " + args[2]
	}
	stdout, status, stderr := handle(call)
	for _, file := range [][2]string{{"stdout", stdout}, {"stderr", stderr}, {"status", fmt.Sprintln(status)}} {
		out, err := os.OpenFile(filepath.Join(dir, file[0]), os.O_RDWR|os.O_CREATE, 0o600)
		if err != nil {
			tb.Error(err)
			return
		}
		fmt.Fprint(out, file[1])
		_ = out.Close()
	}
}
