package jinja_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/qontract-go/reconcile"
	"github.com/qontract-go/reconcile/internal/jinja"
)

func TestRunawayTemplateIsRefused(t *testing.T) {
	for template, want := range map[string]string{
		strings.Repeat("x", 1<<20+1):                                           "over 1 MiB",
		"\n{{ " + strings.Repeat("(", 5000) + " }}":                            "line 2: a tag has more than 2000",
		strings.Repeat("{% if 1 %}", 101) + strings.Repeat("{% endif %}", 101): "nested more than 100 deep",
		"{% macro m() %}{{ m() | default('') }}{% endmacro %}{{ m() }}":        "nested more than 100 deep",
		"{% macro m(a=m()) %}{% endmacro %}{{ m() }}":                          "nested more than 100 deep",
		"{% for i in [1] recursive %}{{ loop([1]) }}{% endfor %}":              "nested more than 100 deep",
		"{% block a %}{{ self.a() }}{% endblock %}":                            "no named blocks",
		"{% for i in range(1000000000000) %}{% endfor %}":                      "more than 250000 steps",
		"{% set r = range(249000) %}{% for i in 'x' * 1001 %}{% endfor %}":     "more than 250000 steps",
		"{% for i in range(17) %}{{ 'x' * 1048576 }}{% endfor %}":              "over 16 MiB",
		"{{ range(1, 2, 0) }}":                                                 "the step is not 0",
	} {
		if _, err := jinja.Render(template, nil, jinja.Options{}); !errors.Is(err, reconcile.ErrInvalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q: got %.200v, want %s", template, err, want)
		}
	}
}

func TestErrorInALongTemplateIsShort(t *testing.T) {
	_, err := jinja.Render(strings.Repeat("text\n", 1000)+"{% nonsense %}", nil, jinja.Options{})
	if err == nil || len(err.Error()) > 1000 || !strings.Contains(err.Error(), "Line: 1001") {
		t.Errorf("got %.1200v", err)
	}
}

func TestCountingChangesNoResult(t *testing.T) {
	for template, want := range map[string]string{
		"{{ range(3) | join }} {{ range(1, 3) | join }} {{ range(5, 0, -2) | join }} {{ range(0) | length }}":               "012 12 531 0",
		"{% for i in range(9) %}{% if i == 1 %}{% continue %}{% elif i == 3 %}{% break %}{% endif %}{{ i }}{% endfor %}":    "02",
		"{% for i in [] %}x{% else %}none{% endfor %}{% for i in 'ab' %}{% set j = i %}{{ loop.index }}{{ j }}{% endfor %}": "none1a2b",
		"{% macro m(n) %}{% if n %}{{ m(n - 1) }}{{ n }}{% endif %}{% endmacro %}{{ m(3) }}":                                "123",
		"{% macro m() %}<{{ caller() }}>{% endmacro %}{% call m() %}x{% endcall %}":                                         "<x>",
		strings.Repeat("{# c #}{{ 1 }}", 3000): strings.Repeat("1", 3000),
	} {
		if got, err := jinja.Render(template, nil, jinja.Options{}); got != want || err != nil {
			t.Errorf("%.80q: got %.40q, %.300v", template, got, err)
		}
	}
}
