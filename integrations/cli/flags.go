package cli

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"
)

// Environ is an environment, as [os.Environ] gives it.
type Environ []string

// Get returns a variable's value, or "".
func (e Environ) Get(name string) string {
	for _, entry := range slices.Backward(e) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}

// Switch declares the pair --name and --no-name, of which the last given wins.
func Switch(flags *pflag.FlagSet, value *bool, name string, initial bool, usage string) {
	flags.BoolVar(value, name, initial, usage)
	Opposite(flags, name, "no-"+name)
}

// Opposite declares a flag that turns the boolean flag of another name off.
func Opposite(flags *pflag.FlagSet, of, name string) {
	flags.BoolFunc(name, "the opposite of --"+of, func(text string) error {
		on, err := strconv.ParseBool(text)
		if err != nil {
			return err
		}
		return flags.Set(of, strconv.FormatBool(!on))
	})
}

const variableAnnotation = "variable"

// Variable has a declared flag take its value from an environment variable when it is not given.
// A flag that may be repeated takes a list with commas.
func Variable(flags *pflag.FlagSet, flag, variable string) {
	declared := flags.Lookup(flag)
	declared.Usage += " [$" + variable + "]"
	_ = flags.SetAnnotation(flag, variableAnnotation, []string{variable})
}

func applyVariables(flags *pflag.FlagSet, environ Environ) (err error) {
	flags.VisitAll(func(flag *pflag.Flag) {
		for _, variable := range flag.Annotations[variableAnnotation] {
			text := environ.Get(variable)
			if flag.Changed || text == "" {
				continue
			}
			values := []string{text}
			if _, repeatable := flag.Value.(pflag.SliceValue); repeatable {
				values = strings.Split(text, ",")
			}
			for _, value := range values {
				if refused := flags.Set(flag.Name, strings.TrimSpace(value)); refused != nil && err == nil {
					err = Usagef("%s: %w", variable, refused)
				}
			}
		}
	})
	return err
}

// choice is a flag with a few possible values, in any case.
type choice struct {
	value   *string
	options []string
}

func (c choice) String() string { return *c.value }

func (c choice) Type() string { return strings.Join(c.options, "|") }

func (c choice) Set(text string) error {
	for _, option := range c.options {
		if strings.EqualFold(option, text) {
			*c.value = option
			return nil
		}
	}
	return fmt.Errorf("must be one of %s", strings.Join(c.options, ", "))
}

// atLeast is a flag for a whole number. Unlike pflag's own, it reads 010 as ten.
type atLeast struct {
	value *int
	least int
}

func (a atLeast) String() string { return strconv.Itoa(*a.value) }

func (atLeast) Type() string { return "N" }

func (a atLeast) Set(text string) error {
	n, err := strconv.Atoi(text)
	if err != nil || n < a.least {
		return fmt.Errorf("must be a whole number, %d or more", a.least)
	}
	*a.value = n
	return nil
}
