package cli

import (
	"github.com/qontract-go/reconcile"
	"github.com/qontract-go/reconcile/integrations/cli/internal/frame"
)

// display decides how the report is printed, and whether there is a progress bar.
type display struct {
	format reconcile.Format // empty for no report
	frame.Progress
}

func newDisplay(app App, report string) *display {
	d := &display{format: reconcile.Format(report), Progress: frame.Progress{Stderr: app.Stderr}}
	if frame.IsTerminal(app.Stdout) && (d.format == "" || d.format == reconcile.Text) {
		capable := app.Environ.Get("TERM") != "dumb"
		d.format, d.Show = reconcile.Text, capable && frame.IsTerminal(app.Stderr)
		if capable && app.Environ.Get("NO_COLOR") == "" {
			d.format = reconcile.ColorText
		}
	}
	return d
}
