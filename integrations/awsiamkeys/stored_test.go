package awsiamkeys_test

import "testing"

func TestStoredFormatOfACompletedList(t *testing.T) {
	const key = "aws-iam-keys/dev"
	w := newWorld(t)
	w.Run()
	if got := w.state.Contents(); len(got) != 1 || got[key] != `["`+leaked+`"]` {
		t.Errorf("stored %v", got)
	}

	w = newWorld(t)
	w.Account("dev", "111122223333", "deleteKeys: ["+leaked+", "+second+"]")
	w.state.Seed(key, `["`+leaked+`", "`+second+`"]`)
	if w.CheckLines(w.Run()); len(w.AWS.Requests())+len(w.state.Writes()) > 0 {
		t.Errorf("a stored list led to %v and %v", w.AWS.Requests(), w.state.Writes())
	}
}
