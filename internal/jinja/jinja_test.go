package jinja_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/qontract-go/reconcile"
	"github.com/qontract-go/reconcile/internal/jinja"
)

func TestRender(t *testing.T) {
	variables := map[string]any{"db": map[string]any{"host": "<h>"}, "big": strings.Repeat("x", 1<<20)}
	for _, c := range []struct {
		template, want string
		opts           jinja.Options
	}{
		{template: "{{ db.host | upper }}\n", want: "<H>"},
		{template: "{{ absent | default('x') }}", want: "x"},
		{template: "{{ a }} {{{ db.host }}}", want: "{{ a }} <h>", opts: jinja.Options{ExtraCurly: true}},
		{template: "  {% if db %}\nyes\n  {% endif %}\n", want: "yes\n", opts: jinja.Options{TrimBlocks: true}},
	} {
		if got, err := jinja.Render(c.template, variables, c.opts); got != c.want || err != nil {
			t.Errorf("%q gave %q, %v", c.template, got, err)
		}
	}
	for _, template := range []string{
		"{{ absent }}", "{{ db.absent }}", "{% if %}", "{% for i in range(17) %}{{ big }}{% endfor %}",
		`{% include "jinja.go" %}`, `{% include "template" %}`, `{% extends "template" %}`, `{% import "template" as t %}`,
	} {
		if got, err := jinja.Render(template, variables, jinja.Options{}); !errors.Is(err, reconcile.ErrInvalid) {
			t.Errorf("%q gave %.20q, %v", template, got, err)
		}
	}
}
