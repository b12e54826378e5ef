package pyrepr

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// Value prints one item as [List] does.
func Value(item any) string { return repr(item) }

// Float is printed with a point or an exponent, such as 2.0 or 1e-05.
type Float float64

// Format ignores the verb.
func (f Float) Format(out fmt.State, _ rune) {
	text := strconv.FormatFloat(float64(f), 'f', -1, 64)
	if size := math.Abs(float64(f)); math.IsInf(size, 0) || math.IsNaN(size) {
		text = strings.ToLower(strings.TrimPrefix(text, "+"))
	} else if size != 0 && (size < 1e-4 || size >= 1e16) {
		text = strconv.FormatFloat(float64(f), 'e', -1, 64)
	} else if !strings.Contains(text, ".") {
		text += ".0"
	}
	fmt.Fprint(out, text)
}
