package validate

import (
	"strings"
	"testing"
)

func TestPatternThatWouldNeverEndDoesNotMatch(t *testing.T) {
	// The second alternative fits, but the first has 2⁶⁴ ways to fail before it is tried.
	compiled, err := compilePattern(`^(?:(\w+\s?)+(?=;)|.*!)`)
	if err != nil {
		t.Fatal(err)
	}
	if compiled.MatchString(strings.Repeat("a", 64) + "!") {
		t.Error("it matched")
	}
}
