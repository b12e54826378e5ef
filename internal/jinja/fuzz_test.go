package jinja_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/qontract-go/reconcile"
	"github.com/qontract-go/reconcile/internal/jinja"
)

// Any template ends, with text or a refusal, and a variable's value is never read as a template.
func FuzzTemplateEndsAndValuesStayText(f *testing.F) {
	f.Add("{% for x in list %}{{ x | upper }}{% if loop.last %}.{% endif %}{% endfor %}", "{{ 1 + 1 }}")
	f.Add("{% set a = {'k': [1, 2.5]} %}{{ a.k[0] ~ value }}{# c #}{% raw %}{{{% endraw %}", "{% include 'x' %}")
	f.Add("{% macro m(a, b=1) %}{{ a }}{% endmacro %}{{ m(value) }}{{ range(3) | join(',') }}", "\xff\r\n")
	f.Fuzz(func(t *testing.T, template, value string) {
		variables := map[string]any{"value": value, "list": []any{"a", value}}
		if text, err := jinja.Render(template, variables, jinja.Options{}); err != nil && (text != "" || !errors.Is(err, reconcile.ErrInvalid)) {
			t.Errorf("got %q with %v", text, err)
		} else if !strings.ContainsAny(template, "{\r") && !strings.HasSuffix(template, "\n") && text != template {
			t.Errorf("the plain text %q gives %q, %v", template, text, err)
		}
		if text, err := jinja.Render("<{{ value }}>", variables, jinja.Options{}); err != nil || text != "<"+value+">" {
			t.Errorf("%q is rendered as %q, %v", value, text, err)
		}
	})
}
