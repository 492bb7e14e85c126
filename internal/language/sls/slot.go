package sls

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"brine/internal/function"
	"brine/internal/language/render"
	"brine/internal/value"
)

// slotDepth is how far into an argument slots are looked for: to the values of a map in a list.
const slotDepth = 2

var errSlotForm = errors.New("a slot must have the form __slot__:salt:module.function(argument, name=value).key ~ text")

// slot is a function call that supplies an argument's value just before the state runs.
type slot struct {
	function string
	args     []value.Value
	keywords *value.Map
	// path picks a part of the result, and suffix is added to it.
	path, suffix string
}

func parseSlot(text string) (*slot, error) {
	call, ok := strings.CutPrefix(text, function.SlotMark+"salt:")
	name, rest, opened := strings.Cut(call, "(")
	if !ok || !opened {
		return nil, errSlotForm
	}
	s := &slot{function: strings.TrimSpace(name), keywords: value.NewMap()}
	rest, closed := s.parseArguments(rest)
	path, suffix, _ := strings.Cut(rest, "~")
	s.suffix = strings.TrimSpace(suffix)
	if s.path, ok = strings.CutPrefix(strings.TrimSpace(path), "."); !closed || !ok && s.path != "" {
		return nil, errSlotForm
	}
	return s, nil
}

// parseArguments reads up to the closing parenthesis. Every argument is text, with its quotes removed.
func (s *slot) parseArguments(text string) (rest string, closed bool) {
	var word []byte
	var key string
	var quote byte
	// quoted is the length of word up to its last quote, or -1. Spaces in that part are not trimmed.
	depth, quoted := 0, -1
	for at := 0; at < len(text); at++ {
		switch char := text[at]; {
		case quote != 0 && char == '\\' && at+1 < len(text) && (text[at+1] == quote || text[at+1] == '\\'):
			at++
			word = append(word, text[at])
		case quote != 0 && char == quote:
			quote, quoted = 0, len(word)
		case quote != 0:
			word = append(word, char)
		case char == '"' || char == '\'':
			quote = char
		case char == ' ' && len(word) == 0:
		case char == '=' && depth == 0 && key == "" && quoted < 0:
			key, word = strings.TrimSpace(string(word)), nil
		case depth == 0 && (char == ',' || char == ')'):
			kept := max(quoted, 0)
			item := value.Text(string(word[:kept]) + strings.TrimRight(string(word[kept:]), " "))
			if key != "" {
				s.keywords.Set(key, item)
			} else if item != "" || quoted >= 0 {
				s.args = append(s.args, item)
			}
			if char == ')' {
				return text[at+1:], true
			}
			key, word, quoted = "", nil, -1
		default:
			if strings.IndexByte("([{", char) >= 0 {
				depth++
			} else if strings.IndexByte(")]}", char) >= 0 {
				depth--
			}
			word = append(word, char)
		}
	}
	return "", false
}

func (s *slot) evaluate(ctx context.Context, scope *render.Scope) (value.Value, error) {
	result, _, err := scope.Call(ctx, s.function, s.args, s.keywords)
	if err != nil {
		return nil, fmt.Errorf("the slot's %s failed: %w", s.function, err)
	}
	if s.path != "" {
		var found bool
		if result, found = value.Traverse(result, s.path, "."); !found {
			result = value.None{}
		}
	}
	if s.suffix == "" {
		return result, nil
	}
	text, isText := result.(value.Text)
	if !isText {
		return nil, fmt.Errorf("the slot's %s gave %s, to which ~ cannot add text", s.function, result.TypeName())
	}
	return text + value.Text(s.suffix), nil
}

// replaceSlots returns a copy of v, down to depth, with what replace gives for each slot.
func replaceSlots(v value.Value, depth int, replace func(text string) value.Value) value.Value {
	switch v := v.(type) {
	case value.Text:
		if strings.HasPrefix(string(v), function.SlotMark) {
			return replace(string(v))
		}
	case *value.List:
		if depth > 0 {
			list := value.NewList()
			for _, item := range v.Items {
				list.Items = append(list.Items, replaceSlots(item, depth-1, replace))
			}
			return list
		}
	case *value.Map:
		if depth > 0 {
			mapping := value.NewMap()
			for key, item := range v.All() {
				mapping.Put(key, replaceSlots(item, depth-1, replace))
			}
			return mapping
		}
	}
	return v
}

func (r *reader) noteSlots(v value.Value, place render.Place) {
	replaceSlots(v, slotDepth, func(text string) value.Value {
		if s, err := parseSlot(text); err != nil {
			r.findings = append(r.findings, fault(BadArgument, place, "%w", err))
		} else {
			r.Calls = append(r.Calls, Call{s.function, place})
		}
		return value.None{}
	})
}

// Fill returns a private copy of a list or map of arguments, in which each slot has its value.
func Fill[Arguments interface {
	*value.List | *value.Map
	value.Value
}](ctx context.Context, scope *render.Scope, arguments Arguments) (Arguments, error) {
	var failure error
	filled := replaceSlots(arguments, slotDepth+1, func(text string) (result value.Value) {
		var s *slot
		if failure == nil {
			s, failure = parseSlot(text)
		}
		if failure == nil {
			result, failure = s.evaluate(ctx, scope)
		}
		return result
	})
	if failure != nil {
		return nil, failure
	}
	return value.Clone(filled).(Arguments), nil
}
