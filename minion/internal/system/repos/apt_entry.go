package repos

import (
	"slices"
	"strings"

	"brine/internal/secret"
)

// Entry is a line of sources.list(5).
type Entry struct {
	// Disabled is true for a line that is commented out.
	Disabled bool
	Dist     string
	Comps    []string
	Comment  string

	kind, uri string
	// options are the words between the brackets.
	options []string
}

// ParseEntry reads a line, even one that is commented out, and reports whether it is an entry.
func ParseEntry(line string) (e Entry, ok bool) {
	line = strings.TrimSpace(line)
	e.Disabled = strings.HasPrefix(line, "#")
	line, e.Comment, _ = strings.Cut(strings.TrimLeft(line, "# \t"), "#")
	e.Comment = strings.TrimSpace(e.Comment)
	words := strings.Fields(line)
	if len(words) < 3 || (words[0] != "deb" && words[0] != "deb-src") {
		return Entry{}, false
	}
	e.kind, line = words[0], strings.Join(words[1:], " ")
	if bracketed, found := strings.CutPrefix(line, "["); found {
		bracketed, line, _ = strings.Cut(bracketed, "]")
		e.options = strings.Fields(bracketed)
	}
	if words = strings.Fields(line); len(words) < 2 || !strings.Contains(words[0], ":") {
		return Entry{}, false
	}
	e.uri, e.Dist, e.Comps = words[0], words[1], words[2:]
	return e, true
}

// String returns the line.
func (e Entry) String() string {
	words := []string{e.kind}
	if len(e.options) > 0 {
		words = append(words, "["+strings.Join(e.options, " ")+"]")
	}
	line := strings.Join(slices.Concat(words, []string{e.uri, e.Dist}, e.Comps), " ")
	if e.Disabled {
		line = "# " + line
	}
	if e.Comment != "" {
		line += " # " + e.Comment
	}
	return line
}

// Option returns the value of an option such as signed-by, or "".
func (e Entry) Option(name string) string {
	for _, option := range e.options {
		if text, found := strings.CutPrefix(option, name+"="); found {
			return text
		}
	}
	return ""
}

// SetOption adds or replaces an option.
func (e *Entry) SetOption(name, text string) {
	e.options = slices.DeleteFunc(e.options, func(option string) bool { return strings.HasPrefix(option, name+"=") })
	e.options = append(e.options, name+"="+text)
}

// Architectures returns the items of the option arch.
func (e Entry) Architectures() []string {
	return strings.FieldsFunc(e.Option("arch"), func(char rune) bool { return char == ',' })
}

// overlaps reports whether two entries name some of the same indexes.
func (e Entry) overlaps(other Entry) bool {
	share := func(a, b []string) bool {
		return len(a) == 0 || len(b) == 0 ||
			slices.ContainsFunc(a, func(word string) bool { return slices.Contains(b, word) })
	}
	place := func(uri string) string { return strings.TrimRight(secret.ReplaceLogins(uri, ""), "/") }
	return e.kind == other.kind && place(e.uri) == place(other.uri) && e.Dist == other.Dist &&
		share(e.Comps, other.Comps) && share(e.Architectures(), other.Architectures())
}

// canonical is the same for entries that mean the same to apt.
func (e Entry) canonical() string {
	e.options = slices.Clone(e.options)
	e.SetOption("arch", strings.Join(slices.Sorted(slices.Values(e.Architectures())), ","))
	slices.Sort(e.options)
	e.uri, e.Comps, e.Comment = strings.TrimRight(e.uri, "/"), slices.Sorted(slices.Values(e.Comps)), ""
	return e.String()
}

// without returns the entry without another's components, and whether any is left.
func (e Entry) without(other Entry) (Entry, bool) {
	e.Comps = slices.DeleteFunc(slices.Clone(e.Comps), func(comp string) bool {
		return len(other.Comps) == 0 || slices.Contains(other.Comps, comp)
	})
	return e, len(e.Comps) > 0
}
