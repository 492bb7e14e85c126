// Package taint tracks foreign text: text from a less trusted source than the state tree. That is
// grains when the master renders a pillar, data from the mine, and events.
//
// A Store copies foreign text into memory of its own, and from then on recognises it by its address. So a text stays
// marked through every list, map, variable and slice, while an equal text from elsewhere is not marked. Use Mark for
// data as it arrives. Code that builds a new text from a marked one must use Pieces and Join. Before text is run as a
// command, or used as a name or a path, call the matching Check method.
package taint

import (
	"reflect"
	"sort"
	"strings"

	"brine/internal/value"
)

// The sizes of a Store's blocks, each of which is twice the last.
const (
	firstBlock   = 4 << 10
	largestBlock = 16 << 20
)

// Kind says what a template did to a foreign text.
type Kind int

// The kinds of foreign text.
const (
	// Raw is foreign text that is none of the other kinds.
	Raw Kind = iota
	// Escaped may have been given escapes, for the quotes that it is to stand in.
	Escaped
	// Quoted is one word for a Unix shell.
	Quoted
	// Printed is a value as Python spells it.
	Printed
	// Serialised is a value as YAML or JSON.
	Serialised
)

// Origin describes a foreign text.
type Origin struct {
	Kind Kind
	// Subject is the value that was printed or serialised, and Source its text before any indent.
	Subject value.Value
	Source  string
}

var raw = &Origin{}

// Piece is a part of a text. The Origin of the tree's own is nil.
type Piece struct {
	Text   string
	Origin *Origin
}

// Foreign returns a Raw piece.
func Foreign(text string) Piece { return Piece{text, raw} }

// Store records the foreign texts of one run. The zero value is empty, and a nil Store can be read.
type Store struct{ blocks []*block }

// block is memory for texts. It is never reallocated, so their addresses stay valid.
type block struct {
	text  strings.Builder
	start uintptr
	spans []span
}

// span is a foreign piece of a block.
type span struct {
	from, to int
	origin   *Origin
}

func address(text string) uintptr { return reflect.ValueOf(text).Pointer() }

// IsEmpty reports whether no text is foreign so far.
func (s *Store) IsEmpty() bool { return s == nil || len(s.blocks) == 0 }

// find returns where a text starts in its block, and the spans from there on. The block is nil if it is in none.
func (s *Store) find(text string) (in *block, from int, spans []span) {
	if s.IsEmpty() || text == "" {
		return nil, 0, nil
	}
	at := address(text)
	for _, b := range s.blocks {
		if at >= b.start && at < b.start+uintptr(b.text.Len()) {
			from = int(at - b.start)
			return b, from, b.spans[sort.Search(len(b.spans), func(i int) bool { return b.spans[i].to > from }):]
		}
	}
	return nil, 0, nil
}

// Knows reports whether text came from Join, or is a part of one that did, foreign or not.
func (s *Store) Knows(text string) bool {
	in, _, _ := s.find(text)
	return in != nil
}

// Has reports whether any of text is foreign.
func (s *Store) Has(text string) bool {
	_, from, spans := s.find(text)
	return len(spans) > 0 && spans[0].from < from+len(text)
}

// Pieces splits a text into its own and its foreign parts. None is empty. A foreign piece that was cut is Raw.
func (s *Store) Pieces(text string) (pieces []Piece) {
	_, from, spans := s.find(text)
	done := 0
	for _, each := range spans {
		start, end, origin := each.from-from, each.to-from, each.origin
		if start >= len(text) {
			break
		}
		if start < 0 || end > len(text) {
			start, end, origin = max(start, 0), min(end, len(text)), raw
		}
		if start > done {
			pieces = append(pieces, Piece{Text: text[done:start]})
		}
		pieces, done = append(pieces, Piece{text[start:end], origin}), end
	}
	if done < len(text) {
		pieces = append(pieces, Piece{Text: text[done:]})
	}
	return pieces
}

// Join concatenates pieces into one text, and remembers them for Pieces.
func (s *Store) Join(pieces ...Piece) string {
	size, anyForeign := 0, false
	for _, piece := range pieces {
		size += len(piece.Text)
		anyForeign = anyForeign || piece.Origin != nil && piece.Text != ""
	}
	if !anyForeign {
		var own strings.Builder
		for _, piece := range pieces {
			own.WriteString(piece.Text)
		}
		return own.String()
	}
	b := s.room(size)
	start := b.text.Len()
	for _, piece := range pieces {
		if piece.Origin != nil && piece.Text != "" {
			b.spans = append(b.spans, span{b.text.Len(), b.text.Len() + len(piece.Text), piece.Origin})
		}
		b.text.WriteString(piece.Text)
	}
	b.start = address(b.text.String())
	return b.text.String()[start:]
}

func (s *Store) room(size int) *block {
	next := firstBlock
	if len(s.blocks) > 0 {
		last := s.blocks[len(s.blocks)-1]
		if last.text.Cap()-last.text.Len() >= size {
			return last
		}
		next = min(2*last.text.Cap(), largestBlock)
	}
	b := &block{}
	b.text.Grow(max(next, size))
	s.blocks = append(s.blocks, b)
	return b
}

// Mark returns a copy of a plain value in which every text and key is foreign.
func (s *Store) Mark(v value.Value) value.Value {
	return mapTexts(v, func(text string) string { return s.Join(Foreign(text)) })
}

// mapTexts copies a plain value, with what change gives for each text and key, in order.
func mapTexts(v value.Value, change func(string) string) value.Value {
	switch v := v.(type) {
	case value.Text:
		return value.Text(change(string(v)))
	case value.Bytes:
		return value.Bytes(change(string(v)))
	case *value.List:
		items := make([]value.Value, len(v.Items))
		for i, item := range v.Items {
			items[i] = mapTexts(item, change)
		}
		return value.NewList(items...)
	case *value.Map:
		copied := value.NewMap()
		for key, item := range v.All() {
			key = mapTexts(key, change)
			copied.Put(key, mapTexts(item, change))
		}
		return copied
	default:
		return v
	}
}

// In reports whether a plain value has any foreign text or key.
func (s *Store) In(v value.Value) bool {
	switch v := v.(type) {
	case *value.List:
		for _, item := range v.Items {
			if s.In(item) {
				return true
			}
		}
	case *value.Map:
		for key, item := range v.All() {
			if s.In(key) || s.In(item) {
				return true
			}
		}
	}
	return s.Has(textOf(v))
}

// textOf returns "" for what is neither text nor bytes.
func textOf(v value.Value) string {
	switch v := v.(type) {
	case value.Text:
		return string(v)
	case value.Bytes:
		return string(v)
	default:
		return ""
	}
}
