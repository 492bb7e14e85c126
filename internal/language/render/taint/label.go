package taint

import (
	"slices"

	"brine/internal/value"
)

// labelKey is where a pillar= argument says which of its texts are foreign. It travels inside the
// map, so that it also passes through a schedule or a syndic. Its value has a list for each foreign piece:
// the number of the text among all the map's texts and keys, the piece's start and end, and 1 if it is Quoted.
const labelKey = "__foreign_text__"

// label notes the foreign pieces of a pillar= argument in it, for Unlabel in another run.
func (s *Store) label(pillar *value.Map) {
	// Remove any label that is already there, since it may itself be foreign.
	pillar.Delete(value.Text(labelKey))
	places, number := value.NewList(), 0
	mapTexts(pillar, func(text string) string {
		at := 0
		for _, piece := range s.Pieces(text) {
			if piece.Origin != nil {
				quoted := value.Int(0)
				if piece.Origin.Kind == Quoted {
					quoted = 1
				}
				place := value.NewList(value.Int(number), value.Int(at), value.Int(at+len(piece.Text)), quoted)
				places.Items = append(places.Items, place)
			}
			at += len(piece.Text)
		}
		number++
		return text
	})
	if len(places.Items) > 0 {
		pillar.Set(labelKey, places)
	}
}

// Unlabel returns a pillar= argument without its label, and marks the texts that the
// label names. If the label is not valid, it marks all texts.
func (s *Store) Unlabel(pillar *value.Map) *value.Map {
	label, labelled := pillar.Get(labelKey)
	if !labelled {
		return pillar
	}
	pillar = pillar.Clone()
	pillar.Delete(value.Text(labelKey))
	places, fits := readLabel(label)
	number := 0
	marked := mapTexts(pillar, func(text string) string {
		var pieces []Piece
		done := 0
		for ; len(places) > 0 && places[0].number == number; places = places[1:] {
			next := places[0]
			if fits = fits && done <= next.from && next.from < next.to && next.to <= len(text); fits {
				pieces = append(pieces, Piece{Text: text[done:next.from]}, Piece{text[next.from:next.to], next.origin})
				done = next.to
			}
		}
		number++
		return s.Join(append(pieces, Piece{Text: text[done:]})...)
	})
	if !fits || len(places) > 0 {
		marked = s.Mark(pillar)
	}
	return marked.(*value.Map)
}

// place is a span of one of a map's texts.
type place struct {
	number int
	span
}

func readLabel(label value.Value) (places []place, ok bool) {
	isNoNumber := func(v value.Value) bool {
		_, isInt := v.(value.Int)
		return !isInt
	}
	for _, item := range value.Items(label) {
		fields := value.Items(item)
		if len(fields) != 4 || slices.ContainsFunc(fields, isNoNumber) {
			return nil, false
		}
		field := func(at int) int { return int(fields[at].(value.Int)) }
		next := place{field(0), span{field(1), field(2), raw}}
		if field(3) == 1 && next.to-next.from >= len("''") {
			next.origin = &Origin{Kind: Quoted}
		}
		places = append(places, next)
	}
	return places, true
}
