package yamltree

import (
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"
)

// YAML 1.1's numbers, as qontract-reconcile's parser reads them: a float needs a point, and its
// exponent a sign.
var (
	intPattern   = regexp.MustCompile(`^[-+]?(0b[01_]*[01][01_]*|0x[0-9a-fA-F_]*[0-9a-fA-F][0-9a-fA-F_]*|0[0-7_]*|[1-9][0-9_]*(:[0-5]?[0-9])*)$`)
	floatPattern = regexp.MustCompile(`^(([-+]?[0-9][0-9_]*\.[0-9_]*|\.[0-9][0-9_]*)([eE][-+][0-9]+)?|[-+]?[0-9][0-9_]*(:[0-5]?[0-9])+\.[0-9_]*|[-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN))$`)
)

// maxNumberLength keeps conversions, which take quadratic time, short. A longer scalar is text.
const maxNumberLength = 4300

// Resolve gives the type of a scalar that has no quotes.
func Resolve(text string) Kind {
	switch text {
	case "", "~", "null", "Null", "NULL":
		return Null
	case "true", "True", "TRUE", "yes", "Yes", "YES", "on", "On", "ON",
		"false", "False", "FALSE", "no", "No", "NO", "off", "Off", "OFF":
		return Bool
	}
	switch {
	case !strings.ContainsRune("+-.0123456789", rune(text[0])) || len(text) > maxNumberLength:
		return String
	case intPattern.MatchString(text):
		return Int
	case floatPattern.MatchString(text):
		return Float
	}
	return String
}

// Bool is the value of a node of kind [Bool].
func (n *Node) Bool() bool {
	return strings.ContainsAny(n.Text[:1], "tTyY") || strings.EqualFold(n.Text, "on")
}

// Int is the value of a node of kind [Int].
func (n *Node) Int() *big.Int {
	digits, negative := unsigned(n.Text)
	value := new(big.Int)
	if !strings.Contains(digits, ":") {
		value.SetString(digits, 0)
	} else {
		for place := range strings.SplitSeq(digits, ":") {
			digit, _ := new(big.Int).SetString(place, 10)
			value.Add(value.Mul(value, big.NewInt(60)), digit)
		}
	}
	if negative {
		value.Neg(value)
	}
	return value
}

// Float is the value of a node of kind [Float] or [Int].
func (n *Node) Float() float64 {
	if n.Kind == Int {
		value, _ := n.Int().Float64()
		return value
	}
	digits, negative := unsigned(n.Text)
	var value float64
	switch strings.ToLower(digits) {
	case ".inf":
		value = math.Inf(1)
	case ".nan":
		value = math.NaN()
	default:
		for place := range strings.SplitSeq(digits, ":") {
			digit, _ := strconv.ParseFloat(place, 64) // out of range gives infinity
			value = value*60 + digit
		}
	}
	if negative {
		return -value
	}
	return value
}

func unsigned(number string) (digits string, negative bool) {
	return strings.ReplaceAll(strings.TrimLeft(number, "+-"), "_", ""), number[0] == '-'
}
