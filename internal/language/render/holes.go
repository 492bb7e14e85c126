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

// Hole is a value that a template printed.
type Hole struct {
	Value value.Value
	Text  string
	// Serialised marks the result of a filter such as json, whose subject Value is.
	Serialised bool
}

// Holes has the values that stand-ins replace in a document. A stand-in is letters and digits, so YAML takes
// it for a part of a scalar wherever it stands. Its letters have no case, so that upper and lower leave it whole.
type Holes struct {
	// mark is random, and made with the first hole. A stand-in is the mark, a number and endOfStandIn.
	mark    string
	all     []Hole
	foreign *taint.Store
}

// The letters of stand-ins are syllables of Yi.
const (
	firstLetter  = 0xA100
	markLetters  = 8
	endOfStandIn = "\uA000"
)

func (s *Scope) newHoles() *Holes { return &Holes{foreign: s.Foreign()} }

// Foreign knows which of the texts that Value returns came from the variables.
func (h *Holes) Foreign() *taint.Store { return h.foreign }

// hide returns text with a stand-in for each foreign piece.
func (h *Holes) hide(text string) string {
	if !h.foreign.Has(text) {
		return text
	}
	var veiled strings.Builder
	for _, piece := range h.foreign.Pieces(text) {
		if piece.Origin != nil {
			piece.Text = h.add(Hole{Text: piece.Text})
		}
		veiled.WriteString(piece.Text)
	}
	return veiled.String()
}

func (h *Holes) add(hole Hole) (standIn string) {
	if h.mark == "" {
		var random [markLetters]byte
		// It never fails.
		_, _ = rand.Read(random[:])
		for _, number := range random {
			h.mark += string(firstLetter + rune(number))
		}
	}
	h.all = append(h.all, hole)
	return h.mark + strconv.Itoa(len(h.all)-1) + endOfStandIn
}

// Parts yields each piece of the template's own text with the hole that follows it. That of the last is nil.
func (h *Holes) Parts(text string) iter.Seq2[string, *Hole] {
	return func(yield func(string, *Hole) bool) {
		for {
			own, rest, _ := strings.Cut(text, h.mark)
			digits, rest, _ := strings.Cut(rest, endOfStandIn)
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

// In reports whether text has a stand-in.
func (h *Holes) In(text string) bool { return h.mark != "" && strings.Contains(text, h.mark) }

// Whole returns the hole that is all of a scalar without quotes, or nil.
func (h *Holes) Whole(node *yamlvalue.Node) *Hole {
	digits, marked := strings.CutPrefix(node.Text, h.mark)
	number, err := strconv.ParseUint(strings.TrimSuffix(digits, endOfStandIn), 10, 31)
	if !node.Plain || !marked || err != nil || int(number) >= len(h.all) {
		return nil
	}
	return &h.all[number]
}

// Text returns text with what was printed in the place of each stand-in.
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

// fill passes the texts that have no holes through own.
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
		// Or a key from a value could replace one that the template wrote.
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

// withoutBlanks empties the lines on which nothing was printed but empty texts, as by a macro that had nothing to say.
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
