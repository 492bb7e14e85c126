package target

import (
	"fmt"
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"

	"brine/internal/glob"
	"brine/jobs"
)

// The terms that need only the minion's id.
type (
	idGlob   string
	idRegexp pattern
	idList   map[string]struct{}
)

func (pattern idGlob) match(m Minion, budget *Budget) (verdict, error) {
	if pattern == "*" {
		return yes, nil
	}
	matched, err := budget.glob(string(pattern), m.ID)
	return verdictOf(matched), err
}

func (matches idRegexp) match(m Minion, budget *Budget) (verdict, error) {
	matched, err := matches(m.ID, budget)
	return verdictOf(matched), err
}

func (ids idList) match(m Minion, budget *Budget) (verdict, error) {
	_, listed := ids[m.ID]
	return verdictOf(listed), budget.spend(visitCost)
}

// listedIDs splits a list at commas and spaces, and yields each id with its offset.
func listedIDs(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		at := 0
		for id := range strings.FieldsFuncSeq(text,
			func(char rune) bool { return char == ',' || unicode.IsSpace(char) }) {
			at += strings.Index(text[at:], id)
			if !yield(at, id) {
				return
			}
			at += len(id)
		}
	}
}

func (b *builder) list(text string) (node, *mistake) {
	ids := idList{}
	for at, id := range listedIDs(text) {
		ids[id] = struct{}{}
		if b.negations > 0 {
			// Nothing reports a missing id here, and it would exclude nobody.
			if !isID(id) {
				return nil, &mistake{at, quote(id) + " cannot be a minion's id",
					"list exact ids, or use a glob without L@"}
			}
		} else if !b.isNamed[id] {
			b.isNamed[id] = true
			b.named = append(b.named, id)
		}
	}
	if len(ids) == 0 {
		return nil, &mistake{0, "the list names no minion", "give ids with commas between them, as in web1,web2"}
	}
	return ids, nil
}

// checkBareWord refuses a glob in a compound target that was clearly meant as something else. It would match no
// minion, and so every minion under "not".
func (b *builder) checkBareWord(word string) *mistake {
	if b.negations > 0 && hasPrefixShape(word) {
		return &mistake{0, quote(word[:2]) + " is not a known prefix",
			"use G@, P@, I@, J@, L@, E@, S@ or N@; for an id that has an @, use L@"}
	}
	for at := 0; at < len(word); {
		char, size := utf8.DecodeRuneInString(word[at:])
		switch {
		case char == '[' && glob.SetLength(word[at:]) > 0:
			size = glob.SetLength(word[at:])
		case char != '*' && char != '?' && !isID("a"+string(char)):
			return &mistake{
				at, fmt.Sprintf("no minion's id can contain %q", char),
				"put L@ before a list of ids, or E@ before a regular expression",
			}
		}
		at += size
	}
	return nil
}

func isID(text string) bool {
	_, err := jobs.ParseMinionID(text)
	return err == nil
}
