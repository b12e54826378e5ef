package jinja

import (
	"errors"
	"fmt"
	"slices"

	"github.com/nikolalohinski/gonja/v2"
	structures "github.com/nikolalohinski/gonja/v2/builtins/control_structures"
	"github.com/nikolalohinski/gonja/v2/config"
	"github.com/nikolalohinski/gonja/v2/exec"
	"github.com/nikolalohinski/gonja/v2/nodes"
	"github.com/nikolalohinski/gonja/v2/parser"
	"github.com/nikolalohinski/gonja/v2/tokens"
)

// The library has no limits of its own, and a stack that overflows ends the whole process.
const (
	maxTemplate  = 1 << 20
	maxTagTokens = 2000
	maxDepth     = 100
	maxSteps     = 250_000
)

// checkSize bounds the text, and by the length of its tags the depth of their expressions.
func checkSize(template string, settings *config.Config) error {
	if len(template) > maxTemplate {
		return fmt.Errorf("the template is over %d MiB", maxTemplate>>20)
	}
	length := 0
	for stream := tokens.LexAll(template, settings); !stream.End(); length++ {
		switch token := stream.Next(); {
		case slices.Contains([]tokens.Type{tokens.VariableBegin, tokens.BlockBegin, tokens.CommentBegin, tokens.Data}, token.Type):
			length = 0
		case length > maxTagTokens:
			return fmt.Errorf("line %d: a tag has more than %d words and signs", token.Line, maxTagTokens)
		}
	}
	return nil
}

// budget counts the work of one template. It gives up by a panic, which [Render] recovers, since the
// library passes over some errors and wraps others at each level.
type budget struct{ depth, steps int }

func (b *budget) spend() {
	if b.steps++; b.steps > maxSteps {
		panic(fmt.Sprintf("its ranges, loops and macros take more than %d steps", maxSteps))
	}
}

func (b *budget) enter() (leave func()) {
	if b.depth++; b.depth > maxDepth {
		panic(fmt.Sprintf("its tags or calls are nested more than %d deep", maxDepth))
	}
	return func() { b.depth-- }
}

// environment is the library's, with all that can repeat or nest counted.
func (b *budget) environment() *exec.Environment {
	counted := map[string]parser.ControlStructureParser{}
	for _, name := range []string{"autoescape", "break", "call", "continue", "do", "filter", "for", "if", "macro", "raw", "set", "trans", "with"} {
		parse, _ := structures.All.Get(name)
		counted[name] = func(p, arguments *parser.Parser) (nodes.ControlStructure, error) {
			defer b.enter()()
			parsed, err := parse(p, arguments)
			return b.count(parsed), err
		}
	}
	for _, name := range []string{"block", "extends", "from", "import", "include"} {
		counted[name] = func(_, _ *parser.Parser) (nodes.ControlStructure, error) { return nil, errAlone }
	}
	environment := *gonja.DefaultEnvironment
	environment.ControlStructures = exec.NewControlStructureSet(counted)
	environment.Context = environment.Context.Inherit()
	environment.Context.Set("range", b.numbers)
	return &environment
}

func (b *budget) count(parsed nodes.ControlStructure) nodes.ControlStructure {
	switch parsed := parsed.(type) {
	case *structures.ForControlStructure:
		body := *parsed.BodyWrapper
		round := hook{parsed, func(r *exec.Renderer, _ *nodes.ControlStructureBlock) error {
			b.spend()
			defer b.enter()()
			return nodes.Walk(r, &body)
		}}
		parsed.BodyWrapper.Nodes = []nodes.Node{&nodes.ControlStructureBlock{Location: body.Location, ControlStructure: round}}
	case *structures.MacroControlStructure:
		return hook{parsed, func(r *exec.Renderer, _ *nodes.ControlStructureBlock) error {
			macro, err := exec.MacroNodeToFunc(parsed.Macro, r)
			r.Environment.Context.Set(parsed.Name, exec.Macro(func(arguments *exec.VarArgs) *exec.Value {
				b.spend()
				defer b.enter()()
				return macro(arguments)
			}))
			return err
		}}
	}
	return parsed
}

// hook stands in for a block, and runs in its place.
type hook struct {
	nodes.ControlStructure
	run func(*exec.Renderer, *nodes.ControlStructureBlock) error
}

func (h hook) Execute(r *exec.Renderer, tag *nodes.ControlStructureBlock) error { return h.run(r, tag) }

// numbers is Jinja's range.
func (b *budget) numbers(_ *exec.Evaluator, arguments *exec.VarArgs) ([]int, error) {
	given := arguments.Args
	if len(given) == 1 {
		given = []*exec.Value{exec.AsValue(0), given[0]}
	}
	if len(given) == 2 {
		given = append(slices.Clip(given), exec.AsValue(1))
	}
	if len(given) != 3 || slices.ContainsFunc(given, func(v *exec.Value) bool { return !v.IsInteger() }) || given[2].Integer() == 0 {
		return nil, exec.ErrInvalidCall(errors.New("range takes the integers [start,] stop [, step], and the step is not 0"))
	}
	numbers := []int{}
	for n, stop, step := given[0].Integer(), given[1].Integer(), given[2].Integer(); step > 0 && n < stop || step < 0 && n > stop; n += step {
		b.spend()
		numbers = append(numbers, n)
	}
	return numbers, nil
}
