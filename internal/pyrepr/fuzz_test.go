package pyrepr

import (
	"encoding/json"
	"math"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"unicode"
)

func FuzzReadsBack(f *testing.F) {
	f.Add("it's \"x\"\\\n\x00\u00a0\u2028\U000e0001é", 1e-5)
	f.Add("'", 2.0)
	f.Add("\xff", math.Inf(-1))
	f.Add("", math.NaN())
	pythonFloat := regexp.MustCompile(`^(-?(\d+\.\d+|\d(\.\d+)?e[-+]\d\d+|inf)|nan)$`)
	f.Fuzz(func(t *testing.T, text string, number float64) {
		quoted := Value(text)
		mark, rest := quoted[0], quoted[1:]
		var back []rune
		for rest != string(mark) {
			r, _, tail, err := strconv.UnquoteChar(rest, mark)
			if err != nil {
				t.Fatalf("%s: %v", quoted, err)
			}
			back, rest = append(back, r), tail
		}
		if string(back) != string([]rune(text)) || strings.ContainsFunc(quoted, func(r rune) bool { return !unicode.IsPrint(r) }) {
			t.Errorf("%q is printed as %q", text, quoted)
		}

		var decoded string
		if written := AppendJSON(nil, text); json.Unmarshal(written, &decoded) != nil || decoded != string([]rune(text)) {
			t.Errorf("%q is written as the JSON %s", text, written)
		}

		printed := Value(Float(number))
		read, err := strconv.ParseFloat(printed, 64)
		if err != nil || !pythonFloat.MatchString(printed) || read != number && !math.IsNaN(number) {
			t.Errorf("%v is printed as %s", number, printed)
		}
	})
}
