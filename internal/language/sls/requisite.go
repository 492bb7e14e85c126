package sls

import (
	"slices"
	"strings"

	"brine/internal/language/render"
	"brine/internal/language/yamlvalue"
	"brine/internal/value"
)

// Requisite is a way in which one state depends on another.
type Requisite int

// The requisites. Those up to Prerequired are in the order in which Salt runs their targets.
const (
	Require Requisite = iota
	RequireAny
	Watch
	WatchAny
	Prereq
	OnFail
	OnFailAny
	OnFailAll
	OnChanges
	OnChangesAny
	// Prerequired is the other end of a Prereq.
	Prerequired
	listen
	use
)

var requisiteNames = [...]string{
	"require", "require_any", "watch", "watch_any", "prereq", "onfail", "onfail_any", "onfail_all",
	"onchanges", "onchanges_any", "prerequired", "listen", "use",
}

// String returns the requisite's name in an SLS.
func (r Requisite) String() string { return requisiteNames[r] }

// IsOnFail reports whether the requisite asks for a failure.
func (r Requisite) IsOnFail() bool { return r == OnFail || r == OnFailAny || r == OnFailAll }

// requisiteNamed reads an argument's name. reversed is set for the forms that end in _in.
func requisiteNamed(name string) (requisite Requisite, reversed, found bool) {
	base, reversed := strings.CutSuffix(name, "_in")
	at := slices.Index(requisiteNames[:], base)
	return Requisite(at), reversed, at >= 0 && (!reversed || !strings.Contains(base, "_"))
}

// selector picks states.
type selector struct {
	// module is "sls" for a file's states, and empty for any module.
	module string
	// pattern is an id, a name or a glob. It is empty if a template left it out.
	pattern string
}

func (s selector) String() string {
	if s.module == "" {
		return shorten(s.pattern)
	}
	return shorten(s.module + ": " + s.pattern)
}

func shorten(text string) string {
	const limit = 200
	if len(text) > limit {
		return strings.ToValidUTF8(text[:limit], "") + "..."
	}
	return text
}

// reference is one item of a requisite.
type reference struct {
	selector
	place render.Place
}

func (p parser) references(name string, entry yamlvalue.Entry) (references []reference) {
	items := entry.Item.Items
	switch entry.Item.Value.(type) {
	case *value.List:
	case value.None:
		// If this were only a warning, the state would run when its author meant it not to.
		if name == "require" || name == "watch" || name == "prereq" || name == "onchanges" {
			p.malformed(entry.Key, "%s is empty: indent a list of states under it, or remove it", name)
		}
	default:
		items = []*yamlvalue.Node{entry.Item}
	}
	for _, item := range items {
		if isWord(item) {
			references = append(references, reference{selector{pattern: spelling(item)}, p.place(item)})
		} else if len(item.Entries) == 0 {
			p.malformed(item, "each item of %s must be an id, or MODULE: ID", name)
		}
		for _, pair := range item.Entries {
			found := reference{place: p.place(pair.Key)}
			if found.module, _, _ = strings.Cut(spelling(pair.Key), "."); found.module == "id" {
				found.module = ""
			}
			if isWord(pair.Item) {
				found.pattern = spelling(pair.Item)
			} else if !isNone(pair.Item.Value) {
				p.malformed(pair.Key, "each item of %s must name one state: write MODULE: ID once for each", name)
				continue
			}
			references = append(references, found)
		}
	}
	return references
}
