package taint

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Error says that foreign text is used where it would act as code or syntax. It does not quote the text.
type Error struct{ problem string }

func (e *Error) Error() string { return "text from a grain, the mine or an event " + e.problem }

func refuse(problem string) error { return &Error{problem} }

// notPlain finds what could mean something to a shell of Unix or Windows, to Jinja or to YAML, apart from spaces.
// Before a name, % starts a variable of cmd.exe.
var notPlain = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`[^\pL\pM\pN _@%+=:,./-]|%[\pL_]`)
})

func isPlain(text string) bool { return !notPlain().MatchString(text) }

// IsWord reports whether text has only letters, digits and marks such as those of a path or an address.
func IsWord(text string) bool { return isPlain(text) && !strings.Contains(text, " ") }

// anyForeign reports whether a foreign piece of text passes a test.
func (s *Store) anyForeign(text string, test func(piece string) bool) bool {
	return s.Has(text) && slices.ContainsFunc(s.Pieces(text), func(p Piece) bool {
		return p.Origin != nil && test(p.Text)
	})
}

// CheckSpelt refuses a name of which any part is foreign. what is the kind of name, for the message.
func (s *Store) CheckSpelt(name, what string) error {
	if s.Has(name) {
		return refuse("cannot give " + what + ": write it out, in an if for each case")
	}
	return nil
}

// CheckSLS refuses the name of an SLS in which foreign text is a glob, or leads to another folder by leading dots.
func (s *Store) CheckSLS(name string) error {
	if !s.Has(name) {
		return nil
	}
	dots := name[:len(name)-len(strings.TrimLeft(name, "."))]
	if s.Has(dots) || s.anyForeign(name, func(piece string) bool { return strings.ContainsAny(piece, "*?[]") }) {
		return refuse("must be a plain name in the name of an SLS, without * ? [ ] or a leading dot")
	}
	return nil
}

// CheckTarget refuses a target that foreign text could widen. In a compound one, it must also stay within its term.
func (s *Store) CheckTarget(target string, compound bool) error {
	if s.anyForeign(target, func(piece string) bool {
		addsTerm := !IsWord(piece) || strings.Index(piece, "@") == 1 ||
			slices.Contains([]string{"and", "or", "not"}, piece)
		return !isPlain(piece) || strings.Contains(piece, ",") || compound && addsTerm
	}) {
		return refuse("must be a plain name in a target, and not a pattern or a list")
	}
	return nil
}

// CheckPath refuses a path or URL in which foreign text leads to a parent folder, or to another environment.
func (s *Store) CheckPath(path string) error {
	if !s.Has(path) {
		return nil
	}
	climbs := false
	for step := range strings.FieldsFuncSeq(path, func(char rune) bool { return char == '/' || char == '\\' }) {
		climbs = climbs || step == ".." && s.Has(step)
	}
	if climbs || s.anyForeign(path, func(piece string) bool { return strings.Contains(piece, "?") }) {
		return refuse("cannot put .. or ? into the path of a file")
	}
	return nil
}

// InTag reports whether the start of a template ends inside one of Jinja's tags, or with the first half of its bracket.
func InTag(start string) bool {
	last := func(marks ...string) (at int) {
		at = -1
		for _, mark := range marks {
			at = max(at, strings.LastIndex(start, mark))
		}
		return at
	}
	return strings.HasSuffix(start, "{") || last("{{", "{%", "{#") > last("}}", "%}", "#}")
}

// checkTemplate refuses a text that is yet to be rendered, if Jinja would read some of its foreign text.
func (s *Store) checkTemplate(text string) error {
	if !s.Has(text) {
		return nil
	}
	hasTags, at := strings.Contains(text, "{{") || strings.Contains(text, "{%") || strings.Contains(text, "{#"), 0
	for _, piece := range s.Pieces(text) {
		start := at
		if at += len(piece.Text); piece.Origin == nil || !hasTags {
			continue
		}
		// With the next character, which may complete a bracket.
		own := text[start:min(at+1, len(text))]
		opens := strings.Contains(own, "{{") || strings.Contains(own, "{%") || strings.Contains(own, "{#")
		if opens || InTag(text[:start]) && (!IsWord(piece.Text) || strings.Contains(piece.Text, "%")) {
			return refuse("would be rendered as Jinja: remove template, or pass the text in context")
		}
	}
	return nil
}
