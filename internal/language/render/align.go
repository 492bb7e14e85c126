package render

import (
	"context"
	"slices"
	"strings"

	"brine/internal/language/jinja"
	"brine/internal/language/render/taint"
	"brine/internal/value"
)

// repeat runs an operation again, with placeholders for the foreign texts. Whatever
// else is in that result cannot have come from foreign text.
func (h *Holes) repeat(ctx context.Context, operation jinja.Operation) (masked string, ok bool) {
	ok = true
	hide := func(v value.Value) value.Value {
		hidden, _, err := jinja.MapTexts(ctx, v, h.hide)
		ok = ok && err == nil
		return hidden
	}
	// Keys that a format looks up, and does not print, must stay as they are.
	hideItems := func(entries *value.Map) *value.Map {
		hidden := value.NewMap()
		for key, item := range entries.All() {
			hidden.Put(key, hide(item))
		}
		return hidden
	}
	inputs := make([]value.Value, len(operation.Inputs))
	for i, input := range operation.Inputs {
		format, _ := jinja.TextOf(operation.Inputs[0])
		entries, isMap := input.(*value.Map)
		if isMap && operation.Name == "%" && strings.Count(format, "%") == strings.Count(format, "%(") {
			inputs[i] = hideItems(entries)
		} else {
			inputs[i] = hide(input)
		}
	}
	keywords := hideItems(operation.Keywords)
	if !ok {
		return "", false
	}
	result, err := operation.Run(inputs, keywords)
	masked, isText := jinja.TextOf(result)
	return masked, err == nil && isText
}

// align finds the foreign pieces of text by comparing it with masked, which has
// placeholders for them. The template's own pieces must be the same in both. change
// names the operation that may have altered the holes' texts.
func (h *Holes) align(masked, text, change string) (pieces []taint.Piece) {
	var open *Hole
	rest := text
	for own, next := range h.Parts(masked) {
		end := 0
		switch {
		case open != nil && next == nil:
			end = len(rest) - len(own)
		case open != nil:
			end = endOfHole(rest, open.Text, own)
		}
		if end < 0 || !strings.HasPrefix(rest[end:], own) {
			return []taint.Piece{taint.Foreign(text)}
		}
		if open != nil {
			pieces = append(pieces, h.changed(open, rest[:end], change)...)
		}
		pieces = append(pieces, taint.Piece{Text: own})
		open, rest = next, rest[end+len(own):]
	}
	if rest != "" {
		return []taint.Piece{taint.Foreign(text)}
	}
	return pieces
}

// endOfHole returns the length of the start of text that came from a hole. The hole held was, and the
// template's text own follows it. The result is negative if own is not found.
func endOfHole(text, was, own string) int {
	if len(text) >= len(was) && strings.EqualFold(text[:len(was)], was) && strings.HasPrefix(text[len(was):], own) {
		return len(was)
	}
	// An indent keeps the number of lines.
	lastLine := 0
	for range strings.Count(was, "\n") {
		lastLine += strings.IndexByte(text[lastLine:], '\n') + 1
	}
	if at := strings.Index(text[lastLine:], own); at >= 0 {
		return lastLine + at
	}
	return strings.Index(text, own)
}

// changed returns the pieces for a hole whose text an operation has altered.
func (h *Holes) changed(hole *Hole, text, change string) []taint.Piece {
	was := h.foreign.Pieces(hole.Text)
	moved := slices.Contains([]string{"indent", "trim", "strip"}, change)
	switch {
	case text == hole.Text:
		return was
	case !h.foreign.Has(hole.Text):
		return []taint.Piece{{Text: text}}
	case len(was) == 1 && was[0].Origin.Kind >= taint.Printed && moved:
		return []taint.Piece{{Text: text, Origin: was[0].Origin}}
	case slices.Contains([]string{"replace", "regex_replace", "format", "%"}, change):
		return []taint.Piece{{Text: text, Origin: &taint.Origin{Kind: taint.Escaped}}}
	default:
		return []taint.Piece{taint.Foreign(text)}
	}
}
