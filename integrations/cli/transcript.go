package cli

import (
	"strings"
	"sync"
)

const maxTranscript = 1 << 20

// transcript keeps the first MiB of what a run logs once it has been started.
type transcript struct {
	mu      sync.Mutex
	started bool
	text    strings.Builder
}

func (t *transcript) start() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.started = true
}

func (t *transcript) Write(line []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch {
	case !t.started:
	case t.text.Len()+len(line) > maxTranscript:
		t.text.WriteString("(the rest of the log was not kept)\n")
		t.started = false
	default:
		t.text.Write(line)
	}
	return len(line), nil
}

func (t *transcript) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.String()
}
