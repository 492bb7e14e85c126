package render

import (
	"context"
	"slices"
	"strings"

	"brine/internal/language/jinja"
	"brine/internal/language/render/taint"
	"brine/internal/value"
)

// pieceBytes is about the memory that noting a foreign piece takes.
const pieceBytes = 24

// selecting lists the filters whose results need no taint tracking: they return a part of their input, or
// track foreign text themselves. A filter that is missing here is only slower, not unsafe.
var selecting = map[string]bool{
	"attr": true, "count": true, "d": true, "default": true, "first": true, "last": true, "length": true, "list": true,
	"map": true, "reject": true, "rejectattr": true, "select": true, "selectattr": true, "traverse": true,
	"load_json": true, "load_text": true, "load_yaml": true, "startswith": true, "endswith": true,
	"set_dict_key_value": true, "update_dict_key_value": true,
	"append_dict_key_value": true, "extend_dict_key_value": true,
}

// Foreign returns the record of which texts are foreign, that is, from a less trusted
// source than the tree. Such a text stays one value wherever a template prints it.
// The results of mine.get are marked as they arrive.
func (s *Scope) Foreign() *taint.Store {
	if s.foreign == nil {
		s.foreign = &taint.Store{}
	}
	return s.foreign
}

// DistrustMinion marks all that the minion says of itself as foreign: its grains, its id and the environments
// that it asks for. It returns the scope.
func (s *Scope) DistrustMinion() *Scope {
	s.unmarkedMinion = true
	return s
}

// markMinion does the marking for DistrustMinion. It runs before the first
// template, so a pillar without Jinja costs nothing extra.
func (s *Scope) markMinion() {
	if !s.unmarkedMinion {
		return
	}
	s.unmarkedMinion = false
	s.Grains.Relocate(func(text string) string { return s.Foreign().Join(taint.Foreign(text)) })
	for _, name := range []string{"id", "saltenv", "pillarenv"} {
		if setting, found := s.Opts.Get(name); found {
			s.Opts.Set(name, s.Foreign().Mark(setting))
		}
	}
}

// taintHooks returns the hooks that replace foreign text in a render's output with
// placeholders, and record it in holes.
func (s *Scope) taintHooks(holes *Holes) *jinja.TaintHooks {
	return &jinja.TaintHooks{
		Follows: func(name string) bool { return !s.foreign.IsEmpty() && !selecting[name] },
		Derive: func(ctx context.Context, operation jinja.Operation) (value.Value, error) {
			return s.derive(ctx, operation, true)
		},
		Cover: func(ctx context.Context, _ value.Value, text string) (string, error) {
			before := len(holes.all)
			if masked := holes.hide(text); len(holes.all) > before {
				return masked, jinja.Charge(ctx, len(holes.all)-before, (len(holes.all)-before)*holeBytes)
			}
			return text, nil
		},
		Captured: func(ctx context.Context, text, masked string) (string, error) {
			if text == masked {
				return text, nil
			}
			return s.join(ctx, holes.align(masked, text, "indent"))
		},
	}
}

// join is Store.Join, charged to the render's budget.
func (s *Scope) join(ctx context.Context, pieces []taint.Piece) (string, error) {
	text := s.foreign.Join(pieces...)
	return text, jinja.Charge(ctx, len(pieces), len(text)+len(pieces)*pieceBytes)
}

// derive runs an operation, and marks the parts of its result that come from foreign inputs. If
// pure is set, the operation has no side effects and may be run twice.
func (s *Scope) derive(ctx context.Context, operation jinja.Operation, pure bool) (value.Value, error) {
	foreign, own := false, map[identity]bool{}
	inputs := value.NewList(append(slices.Clip(operation.Inputs), operation.Keywords)...)
	_, opaque, err := jinja.MapTexts(ctx, inputs, func(text string) string {
		foreign = foreign || s.foreign.Has(text)
		return text
	})
	if err != nil {
		return nil, err
	}
	result, err := operation.Run(operation.Inputs, operation.Keywords)
	if err != nil || !foreign && !opaque {
		return result, err
	}
	text, isText := jinja.TextOf(result)
	if isText && (text == "" || s.foreign.Knows(text)) {
		return result, nil
	}
	marked := ""
	if isText {
		marked, err = s.join(ctx, s.piecesOf(ctx, operation, text, pure && !opaque))
	} else {
		_, _, err = jinja.MapTexts(ctx, inputs, func(text string) string {
			own[identityOf(text)] = true
			return text
		})
	}
	if err != nil {
		return nil, err
	}
	result, _, err = jinja.MapTexts(ctx, result, func(text string) string {
		switch {
		case isText:
			return marked
		case own[identityOf(text)] || s.foreign.Knows(text):
			return text
		default:
			return s.foreign.Join(taint.Foreign(text))
		}
	})
	return result, err
}

// piecesOf splits an operation's result into the template's own and foreign pieces. If in doubt, all of it is foreign.
func (s *Scope) piecesOf(ctx context.Context, operation jinja.Operation, text string, repeatable bool) []taint.Piece {
	whole := func(kind taint.Kind, subject value.Value) []taint.Piece {
		plain, err := jinja.PlainContext(ctx, subject)
		if err != nil {
			return []taint.Piece{taint.Foreign(text)}
		}
		return []taint.Piece{{Text: text, Origin: &taint.Origin{Kind: kind, Subject: plain, Source: text}}}
	}
	switch operation.Name {
	case "quote":
		if strings.HasPrefix(text, "'") {
			return whole(taint.Quoted, nil)
		}
	case "yaml_dquote", "yaml_squote":
		if subject, err := jinja.Str(ctx, operation.Inputs[0]); err == nil {
			return whole(taint.Serialised, s.foreign.Mark(value.TextOrBytes(subject)))
		}
	case "json", "tojson", "yaml", "yaml_encode", "dict_to_sls_yaml_params":
		return whole(taint.Serialised, operation.Inputs[0])
	case "slsutil.serialize":
		if subject, named := operation.Keywords.Get("obj"); named {
			return whole(taint.Serialised, subject)
		}
		return whole(taint.Serialised, operation.Inputs[1])
	case "string", "safe", "pprint", "python":
		if strings.ContainsAny(text[:1], `[{'"`) {
			return whole(taint.Printed, operation.Inputs[0])
		}
	case "~":
		var pieces []taint.Piece
		for _, input := range operation.Inputs {
			pieces = append(pieces, s.foreign.Pieces(value.Str(input))...)
		}
		return pieces
	}
	if repeatable {
		holes := s.newHoles()
		if masked, ok := holes.repeat(ctx, operation); ok {
			return holes.align(masked, text, operation.Name)
		}
	}
	return []taint.Piece{taint.Foreign(text)}
}

// makesTexts reports whether a function may build new text from its arguments. The others read from the
// scope or the tree, return their arguments unchanged, or track foreign text themselves.
func makesTexts(function string) bool {
	module, _, _ := strings.Cut(function, ".")
	switch module {
	case "pillar", "grains", "config", "defaults", "match", "log", "cp":
		return false
	case "slsutil":
		return function == "slsutil.serialize" || function == "slsutil.banner"
	default:
		return true
	}
}
