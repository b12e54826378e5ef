// Package jinja renders the Jinja templates of app-interface. An undefined name is an error, and a
// template reaches nothing but its variables.
package jinja

import (
	"errors"
	"io"
	"strings"

	"github.com/nikolalohinski/gonja/v2/config"
	"github.com/nikolalohinski/gonja/v2/exec"
	"github.com/nikolalohinski/gonja/v2/loaders"

	"github.com/qontract-go/reconcile"
)

const maxOutput = 16 << 20

// Options are Jinja's settings. The zero value is its defaults.
type Options struct {
	// ExtraCurly adds a brace to each delimiter, as in {{{ name }}}.
	ExtraCurly bool
	// TrimBlocks drops the newline after a block tag, and the blanks before it.
	TrimBlocks bool
}

// Render returns at most 16 MiB of text. The error is [reconcile.ErrInvalid], and may quote variables.
func Render(template string, variables map[string]any, opts Options) (text string, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			text, err = "", reconcile.Errorf(reconcile.ErrInvalid, "template: %v", cause)
		}
	}()
	settings := config.New()
	settings.StrictUndefined, settings.TrimBlocks, settings.LeftStripBlocks = true, opts.TrimBlocks, opts.TrimBlocks
	if opts.ExtraCurly {
		settings.BlockStartString, settings.BlockEndString = "{{%", "%}}"
		settings.VariableStartString, settings.VariableEndString = "{{{", "}}}"
		settings.CommentStartString, settings.CommentEndString = "{{#", "#}}"
	}
	if err := checkSize(template, settings); err != nil {
		return "", reconcile.Errorf(reconcile.ErrInvalid, "%w", err)
	}
	var out limited
	parsed, err := exec.NewTemplate("template", settings, alone(template), new(budget).environment())
	if err == nil {
		err = parsed.Execute(&out, exec.NewContext(variables))
	}
	if err != nil {
		return "", reconcile.Errorf(reconcile.ErrInvalid, "%s", abridged(err.Error()))
	}
	return out.text.String(), nil
}

// abridged keeps a message's ends. The library quotes the whole template, or each level of an
// expression, before it gives the cause.
func abridged(message string) string {
	const head, tail = 200, 600
	if len(message) <= head+tail {
		return message
	}
	return strings.ToValidUTF8(message[:head]+" … "+message[len(message)-tail:], "")
}

// alone is a loader of one template, which can refer to no other and not to itself.
type alone string

var errAlone = errors.New("a template cannot include, import or extend another, and so has no named blocks")

func (a alone) Read(string) (io.Reader, error) { return strings.NewReader(string(a)), nil }

func (alone) Resolve(string) (string, error) { return "", errAlone }

func (alone) Inherit(string) (loaders.Loader, error) { return nil, errAlone }

type limited struct{ text strings.Builder }

func (l *limited) Write(p []byte) (int, error) {
	if l.text.Len()+len(p) > maxOutput {
		return 0, errors.New("the result is over 16 MiB")
	}
	return l.text.Write(p)
}
