package pkgrepo

import (
	"slices"
	"strings"

	"brine/internal/secret"
	"brine/internal/value"
)

// entry is a line of sources.list(5).
type entry struct {
	disabled bool
	kind     string
	// options are the words between the brackets.
	options   []string
	uri, dist string
	comps     []string
	comment   string
}

// parseEntry also reads an entry that is commented out.
func parseEntry(line string) (e entry, ok bool) {
	line = strings.TrimSpace(line)
	e.disabled = strings.HasPrefix(line, "#")
	line, e.comment, _ = strings.Cut(strings.TrimLeft(line, "# \t"), "#")
	e.comment = strings.TrimSpace(e.comment)
	words := strings.Fields(line)
	if len(words) < 3 || (words[0] != "deb" && words[0] != "deb-src") {
		return entry{}, false
	}
	e.kind, line = words[0], strings.Join(words[1:], " ")
	if bracketed, found := strings.CutPrefix(line, "["); found {
		bracketed, line, _ = strings.Cut(bracketed, "]")
		e.options = strings.Fields(bracketed)
	}
	if words = strings.Fields(line); len(words) < 2 || !strings.Contains(words[0], ":") {
		return entry{}, false
	}
	e.uri, e.dist, e.comps = words[0], words[1], words[2:]
	return e, true
}

func (e entry) String() string {
	words := []string{e.kind}
	if len(e.options) > 0 {
		words = append(words, "["+strings.Join(e.options, " ")+"]")
	}
	line := strings.Join(slices.Concat(words, []string{e.uri, e.dist}, e.comps), " ")
	if e.disabled {
		line = "# " + line
	}
	if e.comment != "" {
		line += " # " + e.comment
	}
	return line
}

func (e entry) option(name string) string {
	for _, option := range e.options {
		if text, found := strings.CutPrefix(option, name+"="); found {
			return text
		}
	}
	return ""
}

func (e *entry) setOption(name, text string) {
	e.options = append(slices.DeleteFunc(e.options, func(option string) bool { return strings.HasPrefix(option, name+"=") }), name+"="+text)
}

func (e entry) architectures() []string {
	return strings.FieldsFunc(e.option("arch"), func(char rune) bool { return char == ',' })
}

// overlaps reports whether two entries name some of the same indexes.
func (e entry) overlaps(other entry) bool {
	share := func(a, b []string) bool {
		return len(a) == 0 || len(b) == 0 || slices.ContainsFunc(a, func(word string) bool { return slices.Contains(b, word) })
	}
	place := func(uri string) string { return strings.TrimRight(secret.ReplaceLogins(uri, ""), "/") }
	return e.kind == other.kind && place(e.uri) == place(other.uri) && e.dist == other.dist &&
		share(e.comps, other.comps) && share(e.architectures(), other.architectures())
}

// canonical is the same for entries that mean the same to apt.
func (e entry) canonical() string {
	e.options = slices.Clone(e.options)
	e.setOption("arch", strings.Join(slices.Sorted(slices.Values(e.architectures())), ","))
	slices.Sort(e.options)
	e.uri, e.comps, e.comment = strings.TrimRight(e.uri, "/"), slices.Sorted(slices.Values(e.comps)), ""
	return e.String()
}

// less returns the entry without another's components, and whether any is left.
func (e entry) less(other entry) (entry, bool) {
	e.comps = slices.DeleteFunc(slices.Clone(e.comps), func(comp string) bool { return len(other.comps) == 0 || slices.Contains(other.comps, comp) })
	return e, len(e.comps) > 0
}

// changesTo has Salt's names for the fields that differ.
func (e entry) changesTo(next entry, changes *value.Map) {
	fields := func(e entry) *value.Map {
		return value.NewMap().Set("comps", value.TextList(e.comps)).Set("disabled", value.Bool(e.disabled)).Set("dist", value.TextOrBytes(e.dist)).
			Set("architectures", value.TextList(e.architectures())).Set("signedby", value.TextOrBytes(e.option("signed-by")))
	}
	before := fields(e)
	for key, item := range fields(next).All() {
		if old, _ := before.Lookup(key); !value.Equal(old, item) {
			changes.Put(key, oldAndNew(old, item))
		}
	}
	changes.Set("line", oldAndNew(shown(e.String()), shown(next.String())))
}

// shown hides the user and password of each URL.
func shown(text string) value.Value {
	return value.TextOrBytes(secret.ReplaceLogins(text, "<redacted>@"))
}
