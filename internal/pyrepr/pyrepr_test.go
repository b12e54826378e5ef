package pyrepr

import "testing"

func TestList(t *testing.T) {
	got := List("x", "o'hara", `'"\`, "é\n\x00\u200b", 3, nil, true, Tuple{"a"}, Tuple{"a", false}, Set{}, Set{"s"}, Dict{{"k", []string{"v"}}})
	want := `['x', "o'hara", '\'"\\', 'é\n\x00\u200b', 3, None, True, ('a',), ('a', False), set(), {'s'}, {'k': ['v']}]`
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}
