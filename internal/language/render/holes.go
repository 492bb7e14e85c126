package render

import (
	"crypto/rand"
	"fmt"
	"iter"
	"strconv"
	"strings"

	"brine/internal/language/render/taint"
	"brine/internal/language/yamlvalue"
	"brine/internal/value"
)

// Hole is a value that a template printed, and that a placeholder replaced in the output.
type Hole struct {
	Value value.Value
	Text  string
	// Serialised is set for the result of a filter such as json. Value is then the filter's input.
	Serialised bool
}

// Holes has the values behind the placeholders of a document. A placeholder is only
// letters and digits, so YAML reads it as part of a scalar wherever it stands. Its
// letters have no case, so upper and lower do not change it.
type Holes struct {
	// mark is random, and made with the first hole. A placeholder is the mark, a number and endOfPlaceholder.
	mark    string
	all     []Hole
	foreign *taint.Store
}

// The letters of placeholders are syllables of Yi.
const (
	firstLetter      = 0xA100
	markLetters      = 8
	endOfPlaceholder = "\uA000"
)

func (s *Scope) newHoles() *Holes { return &Holes{foreign: s.Foreign()} }

// Foreign knows which of the texts that Value returns came from the variables.
func (h *Holes) Foreign() *taint.Store { return h.foreign }

// hide returns text with a placeholder for each foreign piece.
func (h *Holes) hide(text string) string {
	if !h.foreign.Has(text) {
		return text
	}
	var masked strings.Builder
	for _, piece := range h.foreign.Pieces(text) {
		if piece.Origin != nil {
			piece.Text = h.add(Hole{Text: piece.Text})
		}
		masked.WriteString(piece.Text)
	}
	return masked.String()
}

func (h *Holes) add(hole Hole) (placeholder string) {
	if h.mark == "" {
		var random [markLetters]byte
		// It never fails.
		_, _ = rand.Read(random[:])
		for _, number := range random {
			h.mark += string(firstLetter + rune(number))
		}
	}
	h.all = append(h.all, hole)
	return h.mark + strconv.Itoa(len(h.all)-1) + endOfPlaceholder
}

// Parts yields each piece of the template's own text, with the hole that follows
// it. For the last piece, the hole is nil.
func (h *Holes) Parts(text string) iter.Seq2[string, *Hole] {
	return func(yield func(string, *Hole) bool) {
		for {
			own, rest, _ := strings.Cut(text, h.mark)
			digits, rest, _ := strings.Cut(rest, endOfPlaceholder)
			number, err := strconv.ParseUint(digits, 10, 31)
			if err != nil || int(number) >= len(h.all) {
				yield(text, nil)
				return
			}
			if text = rest; !yield(own, &h.all[number]) {
				return
			}
		}
	}
}

// In reports whether text has a placeholder.
func (h *Holes) In(text string) bool { return h.mark != "" && strings.Contains(text, h.mark) }

// Whole returns the hole whose placeholder makes up the whole of an unquoted scalar, or nil.
func (h *Holes) Whole(node *yamlvalue.Node) *Hole {
	digits, marked := strings.CutPrefix(node.Text, h.mark)
	number, err := strconv.ParseUint(strings.TrimSuffix(digits, endOfPlaceholder), 10, 31)
	if !node.Plain || !marked || err != nil || int(number) >= len(h.all) {
		return nil
	}
	return &h.all[number]
}

// Text returns text with what was printed in the place of each placeholder.
func (h *Holes) Text(text string) string {
	var pieces []taint.Piece
	for own, hole := range h.Parts(text) {
		if pieces = append(pieces, taint.Piece{Text: own}); hole != nil {
			pieces = append(pieces, h.foreign.Pieces(hole.Text)...)
		}
	}
	return h.foreign.Join(pieces...)
}

// Value returns what a node means. A hole that is a whole scalar keeps its type, and any other is text.
func (h *Holes) Value(node *yamlvalue.Node) (value.Value, error) {
	return h.fill(node, func(text string) string { return text })
}

// fill is Value, and also passes each text without a placeholder through own.
func (h *Holes) fill(node *yamlvalue.Node, own func(string) string) (value.Value, error) {
	switch node.Value.(type) {
	case *value.List:
		list := value.NewList()
		for _, child := range node.Items {
			item, err := h.fill(child, own)
			if err != nil {
				return nil, err
			}
			list.Items = append(list.Items, item)
		}
		return list, nil
	case *value.Map:
		return h.fillMap(node, own)
	case value.Text:
		if hole := h.Whole(node); hole != nil {
			return value.Clone(hole.Value), nil
		} else if h.In(node.Text) {
			return value.TextOrBytes(h.Text(node.Text)), nil
		}
		return value.Text(own(value.Str(node.Value))), nil
	default:
		return node.Value, nil
	}
}

func (h *Holes) fillMap(node *yamlvalue.Node, own func(string) string) (value.Value, error) {
	filled := value.NewMap()
	for _, entry := range node.Entries {
		key, err := h.fill(entry.Key, own)
		if err != nil {
			return nil, err
		}
		if !value.IsScalar(key) {
			return nil, fmt.Errorf("a key cannot be a %s", key.TypeName())
		}
		// Otherwise a key from untrusted data could replace one that the template wrote.
		if _, repeated := filled.Lookup(key); repeated {
			return nil, fmt.Errorf("a map has the key %.80q twice", value.Str(key))
		}
		item, err := h.fill(entry.Item, own)
		if err != nil {
			return nil, err
		}
		filled.Put(key, item)
	}
	return filled, nil
}

// withoutBlanks empties the lines that have only placeholders for empty texts, as from a macro without output.
func (h *Holes) withoutBlanks(text string) string {
	var kept strings.Builder
	for line := range strings.Lines(text) {
		blank := h.In(line)
		for own, hole := range h.Parts(line) {
			blank = blank && strings.TrimSpace(own) == "" && (hole == nil || hole.Text == "")
		}
		if blank {
			line = "\n"
		}
		kept.WriteString(line)
	}
	return kept.String()
}
