package function

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"brine/internal/suggest"
	"brine/internal/value"
	"brine/jobs"
)

// MaxArguments bounds the arguments of one call.
const MaxArguments = 100_000

// argument is a word or a typed value, with the name that the caller gave it, if any.
type argument struct {
	name string
	word string
	// typed is nil for a word.
	typed value.Value
}

// Bind matches an operator's words to the parameters. A Text parameter gets its
// word unchanged, and name=value is a keyword only if the function takes that
// name. An error ends with the usage and never quotes a value, which may be a secret.
func (s *Spec) Bind(words []string) (Args, error) { return s.BindCall(jobs.Call{Words: words}) }

// BindCall is Bind for a job, whose words may be of any form.
func (s *Spec) BindCall(call jobs.Call) (Args, error) {
	if len(call.Words) > MaxArguments {
		return Args{}, s.usageError(errTooMany())
	}
	arguments, err := readForms(call)
	if err == nil {
		err = s.sortWords(arguments)
	}
	if err != nil {
		return Args{}, s.usageError(err)
	}
	for i, arg := range arguments {
		if call.Form(i) == jobs.Quoted && arg.name == "" {
			arguments[i].typed = value.TextOrBytes(arg.word)
		}
	}
	return s.bind(arguments)
}

func readForms(call jobs.Call) (arguments []argument, err error) {
	arguments = make([]argument, len(call.Words))
	for i, word := range call.Words {
		switch arg := &arguments[i]; call.Form(i) {
		case jobs.Keyword:
			arg.name, word, _ = strings.Cut(word, "=")
			fallthrough
		case jobs.Positional:
			if arg.typed, err = value.ParseJSON([]byte(word)); err != nil {
				return nil, fmt.Errorf("argument %d is not JSON", i+1)
			}
		default:
			arg.word = word
		}
	}
	return arguments, nil
}

// BindValues is Bind for callers that have typed values. Text is read as a word
// where the parameter needs another type, and None leaves out an optional
// parameter. keywords may be nil.
func (s *Spec) BindValues(positional []value.Value, keywords *value.Map) (Args, error) {
	if len(positional)+keywords.Len() > MaxArguments {
		return Args{}, s.usageError(errTooMany())
	}
	arguments := make([]argument, 0, len(positional)+keywords.Len())
	for _, item := range positional {
		arguments = append(arguments, argument{typed: item})
	}
	for key, item := range keywords.All() {
		name, _ := key.(value.Text)
		if name == "" {
			return Args{}, s.usageError(errors.New("the name of each keyword argument must be text"))
		}
		arguments = append(arguments, argument{name: string(name), typed: item})
	}
	return s.bind(arguments)
}

func (s *Spec) bind(arguments []argument) (Args, error) {
	call := binding{
		Args: Args{spec: s, given: map[string]value.Value{}, keywords: value.NewMap()},
		seen: map[string]bool{},
	}
	for _, arg := range arguments {
		if err := call.add(arg); err != nil {
			return Args{}, s.usageError(err)
		}
	}
	if missing := call.missing(); missing != nil {
		return Args{}, s.usageError(fmt.Errorf("the argument %s is missing", missing.Name))
	}
	err := call.checkTogether()
	if err == nil && s.decode != nil {
		call.decoded, err = s.decode(call.Args)
	}
	if err != nil {
		return Args{}, s.usageError(err)
	}
	return call.Args, nil
}

// binding is an Args in the making.
type binding struct {
	Args
	// seen has the names so far, also those that None left out.
	seen      map[string]bool
	positions int
}

func (b *binding) add(arg argument) error {
	spec := b.spec
	if arg.name == "" && b.positions < len(spec.Params) {
		arg.name = spec.Params[b.positions].Name
		b.positions++
	}
	if arg.name == "" || spec.namesRest(arg.name) {
		return b.addRest(arg)
	}
	if b.seen[arg.name] {
		return fmt.Errorf("the argument %.80q is given twice; give it once, by position or by name", arg.name)
	}
	b.seen[arg.name] = true

	param := spec.Param(arg.name)
	if param == nil {
		return b.addKeyword(arg)
	}
	// To a free-form parameter, None is a value that replaces its default.
	if !param.Required && (param.Type != Any || param.Default == nil) && arg.isNone(param.Type) {
		return nil
	}
	if param.OrFalse && (arg.typed == value.Bool(false) || arg.typed == value.Text("False") || arg.word == "False") {
		return nil
	}
	if len(param.OneOf) > 0 && param.Format == "" && !param.Required && arg.isEmpty() {
		return nil
	}
	item, err := arg.of(param)
	if err != nil {
		return fmt.Errorf("%s %w", param.Name, err)
	}
	// Formulas write source: [] or source: '' beside contents, and mean that there is none.
	if param.Format != FormatSources || value.Truthy(item) {
		b.given[param.Name] = item
	}
	return nil
}

func (b *binding) addRest(arg argument) error {
	rest := b.spec.Rest
	switch {
	case rest == nil && len(b.spec.Params) == 0:
		return errors.New("it takes no arguments by position")
	case rest == nil:
		return fmt.Errorf("too many arguments: it takes at most %d by position; put quotes around one that has spaces", len(b.spec.Params))
	}
	item, err := arg.of(rest)
	if err != nil {
		return fmt.Errorf("item %d of %s %w", len(b.rest)+1, rest.Name, err)
	}
	b.rest = append(b.rest, item)
	return nil
}

func (b *binding) addKeyword(arg argument) error {
	if refusal := b.spec.Refusal(arg.name); refusal != nil {
		item, err := arg.as(Any)
		if err == nil {
			err = refusal.check(item)
		}
		if err != nil {
			return fmt.Errorf("it %w", err)
		}
		return nil
	}
	if b.spec.Keywords == nil {
		return b.spec.unknownName(arg.name)
	}
	item, err := arg.as(b.spec.Keywords.Type)
	if err != nil {
		return fmt.Errorf("%.80q %w", arg.name, err)
	}
	b.keywords.Set(arg.name, item)
	return nil
}

func (b *binding) missing() *Param {
	spec := b.spec
	for param := range spec.named {
		if param.Required && !b.seen[param.Name] {
			return param
		}
	}
	switch {
	case spec.Rest != nil && spec.Rest.Required && len(b.rest) == 0:
		return spec.Rest
	case spec.Keywords != nil && spec.Keywords.Required && b.keywords.Len() == 0:
		return spec.Keywords
	default:
		return nil
	}
}

// namesRest reports whether name=value adds to Rest. That is the way to pass
// an item that would otherwise be taken for an option.
func (s *Spec) namesRest(name string) bool {
	return s.Rest != nil && s.Keywords == nil && s.Rest.Name == name && s.Param(name) == nil
}

func (s *Spec) nearest(name string) (string, bool) {
	var names []string
	for _, param := range slices.Concat(s.Params, s.Options) {
		names = append(names, param.Name)
	}
	return suggest.Nearest(name, names)
}

func (s *Spec) unknownName(name string) error {
	if near, ok := s.nearest(name); ok {
		return fmt.Errorf("there is no argument %.80q; did you mean %s?", name, near)
	}
	return fmt.Errorf("there is no argument %.80q", name)
}

func (s *Spec) usageError(err error) error {
	return fmt.Errorf("%s: %w\nusage: %s", s.Name, err, s.Usage())
}

func errTooMany() error { return fmt.Errorf("a call has at most %d arguments", MaxArguments) }
