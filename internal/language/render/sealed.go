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

// Sealed is Document for a template whose variables are not trusted, such as a reactor's.
// Only the template's literal text reaches the YAML parser. Everything else that it prints
// is kept in Holes, with a placeholder in the document.
func (s *Scope) Sealed(ctx context.Context, file File, variables *value.Map) (*Document, *Holes, error) {
	s.seal = &seal{Holes: s.newHoles(), masked: map[identity]known{}, literals: map[string]string{}}
	defer func() { s.seal = nil }()
	document, err := s.Document(ctx, file, s.Foreign().Mark(variables).(*value.Map))
	return document, s.seal.Holes, err
}

// identity identifies a text by its address in memory. If texts were compared by content, an
// untrusted value could pass for a macro's output, and so be parsed as YAML.
type identity struct {
	start  uintptr
	length int
}

func identityOf(text string) identity { return identity{reflect.ValueOf(text).Pointer(), len(text)} }

// known keeps a reference to a text, so that its address is not reused, together with its masked form.
type known struct{ text, masked string }

// seal is the state of one Sealed render. Any text that it does not know becomes a
// hole, so losing track of a text is safe.
type seal struct {
	*Holes
	masked   map[identity]known
	literals map[string]string
}

// sealing returns the seal, or nil in a nested render, whose result is only a value to the outer one.
func (s *Scope) sealing(depth int) *seal {
	if s.nesting != depth {
		return nil
	}
	return s.seal
}

// apply installs the hooks and the filter wrappers that mask an environment's output.
func (s *seal) apply(environment *jinja.Environment, scope *Scope) {
	inner := environment.Taint
	environment.Taint = &jinja.TaintHooks{
		Literal: s.literal, Cover: s.cover, Follows: inner.Follows, Derive: s.deriving(inner),
		Captured: func(ctx context.Context, text, masked string) (string, error) {
			text, err := inner.Captured(ctx, text, masked)
			s.note(text, masked)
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

// deriving wraps inner.Derive, which may copy a filter's result to mark it as
// foreign, so that the seal knows the copy too.
func (s *seal) deriving(inner *jinja.TaintHooks) func(context.Context, jinja.Operation) (value.Value, error) {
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
		if masked, found := s.lookUp(first); found && err == nil {
			s.note(value.Str(result), masked)
			hole := s.Whole(&yamlvalue.Node{Text: masked, Plain: true})
			if hole != nil && hole.Text == value.Str(result) {
				// The texts are equal, but only this one is marked.
				hole.Text = value.Str(result)
			}
		}
		return result, err
	}
}

// note records the masked form of text, which must not share its memory with any other text.
func (s *seal) note(text, masked string) {
	if text != "" {
		s.masked[identityOf(text)] = known{text, masked}
	}
}

// fresh returns a copy of text, and records that it is to be written as masked.
func (s *seal) fresh(text, masked string) string {
	text = strings.Clone(text)
	s.note(text, masked)
	return text
}

func (s *seal) literal(text string) string {
	if _, found := s.literals[text]; !found {
		s.literals[text] = s.fresh(text, text)
	}
	return s.literals[text]
}

func (s *seal) lookUp(v value.Value) (masked string, found bool) {
	text, _ := v.(value.Text)
	entry, found := s.masked[identityOf(string(text))]
	return entry.masked, found
}

func (s *seal) cover(ctx context.Context, v value.Value, text string) (string, error) {
	if masked, found := s.lookUp(value.Text(text)); found {
		return masked, nil
	}
	plain, err := jinja.PlainContext(ctx, v)
	if err != nil {
		// Such as an inline if without else, which prints nothing.
		plain = value.TextOrBytes(text)
	}
	return s.add(Hole{Value: plain, Text: text}), jinja.Charge(ctx, 1, holeBytes)
}

// serialising wraps a filter such as json, so that its result becomes a hole with
// the value that a parser would read from it.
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

// loading wraps load_yaml and load_json, so that they parse the masked form of the
// template's own output, as in a load_yaml block.
func (s *seal) loading(run jinja.Func, scope *Scope) jinja.Func {
	return func(ctx context.Context, args []value.Value, keywords *value.Map) (value.Value, error) {
		masked, found := s.lookUp(args[0])
		if !found || len(args)+keywords.Len() > 1 {
			return run(ctx, args, keywords)
		}
		if err := budget.ChargeParsing(ctx, len(masked)); err != nil {
			return nil, err
		}
		root, err := yamlvalue.Parser{MaxMarks: scope.MaxYAMLMarks}.ParseTree(s.withoutBlanks(masked))
		if err != nil && !s.In(masked) {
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

// indenting wraps indent, so that it indents the template's lines but not the lines inside a
// value. No parser sees the value, so nothing would remove those spaces again.
func (s *seal) indenting(run jinja.Func) jinja.Func {
	return func(ctx context.Context, args []value.Value, keywords *value.Map) (value.Value, error) {
		result, err := run(ctx, args, keywords)
		text, isText := result.(value.Text)
		width, _ := keywords.Get("width")
		if err != nil || !isText || slices.ContainsFunc(slices.Concat(args[1:], []value.Value{width}), isNoNumber) {
			return result, err
		}
		masked, err := s.cover(ctx, args[0], value.Str(args[0]))
		if err != nil {
			return nil, err
		}
		indented, err := run(ctx, slices.Concat([]value.Value{value.Text(masked)}, args[1:]), keywords)
		if err != nil {
			return nil, err
		}
		return value.Text(s.fresh(string(text), value.Str(indented))), nil
	}
}

// isNoNumber reports whether an argument of indent is something like a text, which would be written into the output.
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
		masked, found := s.lookUp(args[0])
		text, isText := result.(value.Text)
		if err != nil || !found || !isText || len(args)+keywords.Len() > 1 {
			return result, err
		}
		return value.Text(s.fresh(string(text), s.trimEnds(strings.TrimSpace(masked)))),
			jinja.Charge(ctx, len(masked), len(masked))
	}
}

// trimEnds trims the holes with which masked starts and ends.
func (s *seal) trimEnds(masked string) string {
	if !s.In(masked) {
		return masked
	}
	var trimmed strings.Builder
	holes := strings.Count(masked, s.mark)
	last := masked[max(strings.LastIndex(masked, s.mark), 0):]
	endsWithHole := s.Whole(&yamlvalue.Node{Text: last, Plain: true}) != nil
	for own, hole := range s.Parts(masked) {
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
