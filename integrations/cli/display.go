package cli

import (
	"io"
	"os"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/qontract-go/reconcile"
)

const unknownTotal = -1

// display decides how the report is printed, and shares stderr between the log and a progress bar.
type display struct {
	format       reconcile.Format // empty for no report
	stderr       io.Writer
	showProgress bool

	mu  sync.Mutex
	bar *progressbar.ProgressBar
}

func newDisplay(app App, report string) *display {
	d := &display{format: reconcile.Format(report), stderr: app.Stderr}
	if isTerminal(app.Stdout) && (d.format == "" || d.format == reconcile.Text) {
		capable := app.Environ.Get("TERM") != "dumb"
		d.format, d.showProgress = reconcile.Text, capable && isTerminal(app.Stderr)
		if capable && app.Environ.Get("NO_COLOR") == "" {
			d.format = reconcile.ColorText
		}
	}
	return d
}

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// Write takes a line of the log.
func (d *display) Write(line []byte) (int, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.bar != nil {
		_ = d.bar.Clear()
	}
	return d.stderr.Write(line)
}

func (d *display) start(activity string, total int) {
	d.stop()
	if !d.showProgress || total == 0 {
		return
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	options := []progressbar.Option{
		progressbar.OptionSetWriter(d.stderr), progressbar.OptionSetDescription(activity), progressbar.OptionClearOnFinish(),
		progressbar.OptionThrottle(100 * time.Millisecond), progressbar.OptionSetRenderBlankState(true),
	}
	if total != unknownTotal {
		options = append(options, progressbar.OptionShowCount())
	}
	d.bar = progressbar.NewOptions(total, options...)
}

func (d *display) advance() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.bar != nil {
		_ = d.bar.Add(1)
	}
}

func (d *display) stop() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.bar != nil {
		_ = d.bar.Finish()
		_ = d.bar.Clear()
		d.bar = nil
	}
}
