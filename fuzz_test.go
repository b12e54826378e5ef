package reconcile_test

import (
	"bytes"
	"context"
	"errors"
	"regexp"
	"strings"
	"testing"
	"unicode"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"

	"github.com/qontract-go/reconcile"
	"github.com/qontract-go/reconcile/differ"
)

func planOfTexts(target, subject, value string, do func(context.Context) error) *reconcile.Plan {
	plan := reconcile.NewPlan("fuzzed")
	plan.Add(reconcile.Action{Verb: "set", Target: "t" + target, Subject: subject, Diff: []differ.Field{{Path: "p" + subject, Desired: value}}, Do: do})
	return plan
}

// Whatever the texts, a plan has the same lines and elements as it has with harmless ones.
func FuzzRenderingKeepsItsShape(f *testing.F) {
	f.Add("prod\n/merge", "a|b` <img src=x> @all", "\x1b[2J\u202e ```")
	f.Add(`\`, `\|`, "[a](http://example.com)")
	markdown := goldmark.New(goldmark.WithExtensions(extension.GFM))
	code, colour := regexp.MustCompile(`<code>[^<]*</code>`), regexp.MustCompile("\x1b\\[[0-9]+m")
	f.Fuzz(func(t *testing.T, target, subject, value string) {
		render := func(format reconcile.Format, target, subject, value string) string {
			plan := planOfTexts(target, "s"+subject, "v"+value, func(context.Context) error { return nil })
			plan.AddProblem(reconcile.Problem{Target: "t" + target, Err: errors.New("e" + strings.ReplaceAll(value, "\n", ""))})
			var out strings.Builder
			if err := plan.Render(&out, format); err != nil {
				t.Fatal(err)
			}
			return out.String()
		}
		outsideCode := func(source string) string {
			var page strings.Builder
			if err := markdown.Convert([]byte(source), &page); err != nil {
				t.Fatal(err)
			}
			return code.ReplaceAllString(page.String(), "CODE")
		}
		if got, want := outsideCode(render(reconcile.Markdown, target, subject, value)), outsideCode(render(reconcile.Markdown, "", "", "")); got != want {
			t.Errorf("got\n%s\nwant\n%s", got, want)
		}

		target = strings.ReplaceAll(target, "\n", "") // A problem may have several lines, which are indented.
		text := render(reconcile.Text, target, subject, value)
		if strings.Count(text, "\n") != strings.Count(render(reconcile.Text, "", "", ""), "\n") ||
			strings.ContainsFunc(text, func(r rune) bool { return r != '\n' && !unicode.IsGraphic(r) }) {
			t.Errorf("the text is %q", text)
		}
		if coloured := render(reconcile.ColorText, target, subject, value); colour.ReplaceAllString(coloured, "") != text {
			t.Errorf("in colour it is %q, and without %q", coloured, text)
		}
	})
}

func FuzzSavedPlanApprovesItselfOnly(f *testing.F) {
	f.Add("a", "b", "c", "a", "b", "c")
	f.Add("a", "b\" \"", "<\u2028>", "a\" \"b", "", "<\u2028>")
	f.Add("\xff", "\x00", "", "\xff", "\x00", "")
	f.Fuzz(func(t *testing.T, target, subject, value, laterTarget, laterSubject, laterValue string) {
		ran := false
		do := func(context.Context) error { ran = true; return nil }
		var file bytes.Buffer
		if err := planOfTexts(target, subject, value, do).Render(&file, reconcile.JSON); err != nil {
			t.Fatal(err)
		}
		saved, err := reconcile.ReadSavedPlan(&file)
		if err != nil {
			t.Fatal(err)
		}
		same := func(a, b string) bool { return string([]rune(a)) == string([]rune(b)) } // JSON holds only UTF-8
		for _, later := range [][3]string{{target, subject, value}, {laterTarget, laterSubject, laterValue}} {
			ran = false
			_, err := reconcile.Apply(t.Context(), planOfTexts(later[0], later[1], later[2], do), reconcile.Options{Approved: saved})
			if want := same(target, later[0]) && same(subject, later[1]) && same(value, later[2]); ran != want || want != (err == nil) {
				t.Errorf("%q: ran is %v, and the error is %v", later, ran, err)
			}
		}
	})
}
