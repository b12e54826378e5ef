package frame

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// SourceFlags declares the flags that say where data, secrets and state are.
func SourceFlags(flags *pflag.FlagSet, config, data, schemas, stateDir *string) {
	flags.StringVar(config, "config", "", "read the configuration from the TOML `FILE`")
	flags.StringVar(data, "data", "", "read the checkout or bundle at `PATH` instead of a GraphQL server")
	flags.StringVar(schemas, "schemas", "", "validate the checkout against the schemas in `DIR`, instead of its own")
	flags.StringVar(stateDir, "state-dir", "", "keep state in the folder `DIR` instead of S3")
	for _, name := range []string{"config", "data", "schemas", "state-dir"} {
		OwnVariable(flags, name)
	}
	_ = cobra.MarkFlagDirname(flags, "schemas")
	_ = cobra.MarkFlagDirname(flags, "state-dir")
}

// NoSource is the mistake of giving neither --config nor --data.
func NoSource() error { return Usagef("give --config, or --data to read a checkout or a bundle") }

const variableAnnotation = "variable"

// Variable has a declared flag take its value from an environment variable when it is not given.
func Variable(flags *pflag.FlagSet, flag, variable string) {
	declared := flags.Lookup(flag)
	declared.Usage += " [$" + variable + "]"
	_ = flags.SetAnnotation(flag, variableAnnotation, []string{variable})
}

// OwnVariable gives --max-deletes the variable QONTRACT_MAX_DELETES, and so on.
func OwnVariable(flags *pflag.FlagSet, name string) {
	Variable(flags, name, "QONTRACT_"+strings.ToUpper(strings.ReplaceAll(name, "-", "_")))
}

// ApplyVariables sets the flags that were not given. One that may be repeated takes a list with commas.
func ApplyVariables(flags *pflag.FlagSet, getenv func(string) string) (err error) {
	flags.VisitAll(func(flag *pflag.Flag) {
		for _, variable := range flag.Annotations[variableAnnotation] {
			text := getenv(variable)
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

// Choice is a flag with a few possible values, in any case.
func Choice(value *string, options ...string) pflag.Value { return choice{value, options} }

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

// AtLeast is a flag for a whole number. Unlike pflag's own, it reads 010 as ten.
func AtLeast(value *int, least int) pflag.Value { return atLeast{value, least} }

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
