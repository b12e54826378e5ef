package cli

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/qontract-go/reconcile/internal/textsafe"
)

// levelNames are Python's, which are four apart from DEBUG up, as slog's are.
func levelNames() []string { return []string{"DEBUG", "INFO", "WARNING", "ERROR", "CRITICAL"} }

const levelStep = slog.LevelInfo - slog.LevelDebug

func parseLevel(name string) slog.Level {
	return slog.LevelDebug + levelStep*slog.Level(slices.Index(levelNames(), name))
}

func levelName(level slog.Level) string {
	names := levelNames()
	return names[min(max(int((level-slog.LevelDebug)/levelStep), 0), len(names)-1)]
}

// logHandler writes qontract-reconcile's lines:
//
//	[2027-03-05 14:02:09] [INFO] [DRY-RUN] [file:function:line] - message
type logHandler struct {
	out    io.Writer // safe for concurrent use
	level  slog.Level
	dryRun bool
	attrs  string
	group  string
}

func newLogHandler(out io.Writer, level slog.Level, dryRun bool) slog.Handler {
	return logHandler{out: out, level: level, dryRun: dryRun}
}

func (h logHandler) Enabled(_ context.Context, level slog.Level) bool { return level >= h.level }

func (h logHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	for _, attr := range attrs {
		h.attrs += h.format(attr)
	}
	return h
}

func (h logHandler) WithGroup(name string) slog.Handler {
	h.group += name + "."
	return h
}

func (h logHandler) format(attr slog.Attr) string {
	return fmt.Sprintf(" %s%s=%v", h.group, attr.Key, attr.Value.Resolve())
}

func (h logHandler) Handle(_ context.Context, record slog.Record) error {
	message := record.Message + h.attrs
	for attr := range record.Attrs {
		message += h.format(attr)
	}
	mode := ""
	if h.dryRun {
		mode = "[DRY-RUN] "
	}
	source := record.Source()
	if source == nil {
		source = &slog.Source{}
	}
	function := source.Function[strings.LastIndex(source.Function, ".")+1:]
	_, err := fmt.Fprintf(h.out, "[%s] [%s] %s[%s:%s:%d] - %s\n", record.Time.Format(time.DateTime), levelName(record.Level), mode,
		path.Base(source.File), function, source.Line, textsafe.Line(message))
	return err
}
