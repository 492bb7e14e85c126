package render

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"strings"
	"unicode"

	"brine/internal/language/jinja"
	"brine/internal/language/render/budget"
	"brine/internal/language/yamlvalue"
	"brine/internal/value"
)

// holeBytes is about the memory that a hole takes.
const holeBytes = 128

// Sealed is Document for a template whose variables are not trusted. Only text that the template
// spells reaches the YAML parser. Whatever else it prints is kept in Holes, with a stand-in in the document.
func (s *Scope) Sealed(ctx context.Context, file File, variables *value.Map) (*Document, *Holes, error) {
	s.seal = &seal{Holes: s.newHoles(), veiled: map[identity]known{}, literals: map[string]string{}}
	defer func() { s.seal = nil }()
	document, err := s.Document(ctx, file, s.Foreign().Mark(variables).(*value.Map))
	return document, s.seal.Holes, err
}

// identity tells a text from an equal one that came from elsewhere. By content, a
// value could pass for a macro's output, and so be read as YAML.
type identity struct {
	start  uintptr
	length int
}

func identityOf(text string) identity { return identity{reflect.ValueOf(text).Pointer(), len(text)} }

// known holds on to a text, so that no other takes its place in memory.
type known struct{ text, veiled string }

// seal is the state of one Sealed render. A text that it does not know is a hole, so whatever it loses track of is safe.
type seal struct {
	*Holes
	veiled   map[identity]known
	literals map[string]string
}

// sealing returns the seal unless this is a render inside another, whose result is only a value.
func (s *Scope) sealing(depth int) *seal {
	if s.nesting != depth {
		return nil
	}
	return s.seal
}

// apply has an environment's output veiled.
func (s *seal) apply(environment *jinja.Environment, scope *Scope) {
	inner := environment.Veil
	environment.Veil = &jinja.Veil{
		Literal: s.literal, Cover: s.cover, Follows: inner.Follows, Derive: s.deriving(inner),
		Captured: func(ctx context.Context, text, veiled string) (string, error) {
			text, err := inner.Captured(ctx, text, veiled)
			s.note(text, veiled)
			return text, err
		},
	}
	filters := maps.Clone(environment.Filters)
	for _, name := range []string{"json", "tojson", "yaml", "yaml_encode"} {
		filters[name] = s.serialising(filters[name], jinja.PlainContext)
	}
	for _, name := range []string{"yaml_dquote", "yaml_squote"} {
		filters[name] = s.serialising(filters[name], func(ctx context.Context, v value.Value) (value.Value, error) {
			text, err := jinja.Str(ctx, v)
			return value.TextOrBytes(text), err
		})
	}
	for _, name := range []string{"load_yaml", "load_json"} {
		filters[name] = s.loading(filters[name], scope)
	}
	filters["indent"] = s.indenting(scope.forFilters().Builtin("indent"))
	filters["trim"] = s.trimming(scope.forFilters().Builtin("trim"))
	environment.Filters = filters
}

// deriving keeps track of a filter's result when it is copied to be marked as foreign.
func (s *seal) deriving(inner *jinja.Veil) func(context.Context, jinja.Operation) (value.Value, error) {
	return func(ctx context.Context, operation jinja.Operation) (value.Value, error) {
		var first value.Value
		run := operation.Run
		operation.Run = func(inputs []value.Value, keywords *value.Map) (value.Value, error) {
			result, err := run(inputs, keywords)
			if first == nil {
				first = result
			}
			return result, err
		}
		result, err := inner.Derive(ctx, operation)
		if veiled, found := s.lookUp(first); found && err == nil {
			s.note(value.Str(result), veiled)
			hole := s.Whole(&yamlvalue.Node{Text: veiled, Plain: true})
			if hole != nil && hole.Text == value.Str(result) {
				// The texts are equal, but only this one is marked.
				hole.Text = value.Str(result)
			}
		}
		return result, err
	}
}

// note needs a text that shares its memory with no other.
func (s *seal) note(text, veiled string) {
	if text != "" {
		s.veiled[identityOf(text)] = known{text, veiled}
	}
}

// fresh returns a copy of text that is written as veiled.
func (s *seal) fresh(text, veiled string) string {
	text = strings.Clone(text)
	s.note(text, veiled)
	return text
}

func (s *seal) literal(text string) string {
	if _, found := s.literals[text]; !found {
		s.literals[text] = s.fresh(text, text)
	}
	return s.literals[text]
}

func (s *seal) lookUp(v value.Value) (veiled string, found bool) {
	text, _ := v.(value.Text)
	entry, found := s.veiled[identityOf(string(text))]
	return entry.veiled, found
}

func (s *seal) cover(ctx context.Context, v value.Value, text string) (string, error) {
	if veiled, found := s.lookUp(value.Text(text)); found {
		return veiled, nil
	}
	plain, err := jinja.PlainContext(ctx, v)
	if err != nil {
		// Such as an inline if without else, which prints nothing.
		plain = value.TextOrBytes(text)
	}
	return s.add(Hole{Value: plain, Text: text}), jinja.Charge(ctx, 1, holeBytes)
}

// serialising makes a filter's text stand for what a parser would make of it.
func (s *seal) serialising(run jinja.Func, meaning func(context.Context, value.Value) (value.Value, error)) jinja.Func {
	return func(ctx context.Context, args []value.Value, keywords *value.Map) (value.Value, error) {
		result, err := run(ctx, args, keywords)
		if err != nil {
			return nil, err
		}
		subject, err := meaning(ctx, args[0])
		if err != nil {
			return nil, err
		}
		text := value.Str(result)
		return value.Text(s.fresh(text, s.add(Hole{subject, text, true}))), jinja.Charge(ctx, 1, holeBytes)
	}
}

// loading seals what a template parses of its own output, as in a load_yaml block.
func (s *seal) loading(run jinja.Func, scope *Scope) jinja.Func {
	return func(ctx context.Context, args []value.Value, keywords *value.Map) (value.Value, error) {
		veiled, found := s.lookUp(args[0])
		if !found || len(args)+keywords.Len() > 1 {
			return run(ctx, args, keywords)
		}
		if err := budget.ChargeParsing(ctx, len(veiled)); err != nil {
			return nil, err
		}
		root, err := yamlvalue.Parser{MaxMarks: scope.MaxYAMLMarks}.ParseTree(s.withoutBlanks(veiled))
		if err != nil && !s.In(veiled) {
			return run(ctx, args, keywords)
		} else if err != nil {
			return nil, err
		}
		loaded, err := s.fill(root, s.literal)
		if err != nil {
			return nil, err
		}
		return loaded, budget.NewWalk(ctx).Visit(loaded, 0, nil)
	}
}

// indenting moves the template's lines and not a value's, since no parser will take the spaces out of those again.
func (s *seal) indenting(run jinja.Func) jinja.Func {
	return func(ctx context.Context, args []value.Value, keywords *value.Map) (value.Value, error) {
		result, err := run(ctx, args, keywords)
		text, isText := result.(value.Text)
		width, _ := keywords.Get("width")
		if err != nil || !isText || slices.ContainsFunc(slices.Concat(args[1:], []value.Value{width}), isNoNumber) {
			return result, err
		}
		veiled, err := s.cover(ctx, args[0], value.Str(args[0]))
		if err != nil {
			return nil, err
		}
		indented, err := run(ctx, slices.Concat([]value.Value{value.Text(veiled)}, args[1:]), keywords)
		if err != nil {
			return nil, err
		}
		return value.Text(s.fresh(string(text), value.Str(indented))), nil
	}
}

// isNoNumber finds a width that is text, which indent would write into the output.
func isNoNumber(v value.Value) bool {
	switch v.(type) {
	case nil, value.Int, value.Bool:
		return false
	default:
		return true
	}
}

func (s *seal) trimming(run jinja.Func) jinja.Func {
	return func(ctx context.Context, args []value.Value, keywords *value.Map) (value.Value, error) {
		result, err := run(ctx, args, keywords)
		veiled, found := s.lookUp(args[0])
		text, isText := result.(value.Text)
		if err != nil || !found || !isText || len(args)+keywords.Len() > 1 {
			return result, err
		}
		return value.Text(s.fresh(string(text), s.trimEnds(strings.TrimSpace(veiled)))), jinja.Charge(ctx, len(veiled), len(veiled))
	}
}

// trimEnds trims the holes with which veiled starts and ends.
func (s *seal) trimEnds(veiled string) string {
	if !s.In(veiled) {
		return veiled
	}
	var trimmed strings.Builder
	holes := strings.Count(veiled, s.mark)
	last := veiled[max(strings.LastIndex(veiled, s.mark), 0):]
	endsWithHole := s.Whole(&yamlvalue.Node{Text: last, Plain: true}) != nil
	for own, hole := range s.Parts(veiled) {
		if trimmed.WriteString(own); hole == nil {
			break
		}
		next := *hole
		if trimmed.Len() == 0 {
			next.Text = strings.TrimLeftFunc(next.Text, unicode.IsSpace)
		}
		if holes--; holes == 0 && endsWithHole {
			next.Text = strings.TrimRightFunc(next.Text, unicode.IsSpace)
		}
		if next.Text != hole.Text && !next.Serialised {
			next.Value = value.TextOrBytes(next.Text)
		}
		trimmed.WriteString(s.add(next))
	}
	return trimmed.String()
}
