package python

import (
	"errors"
	"fmt"

	"brine/internal/suggest"
	"brine/internal/value"
)

// maxCandidates limits the names that are searched for a suggestion.
const maxCandidates = 2000

// Undefined stands for a variable or a member that is not there. Almost any use of it is an error.
type Undefined struct {
	// Lenient marks the result of an inline if without an else, which is empty and false.
	Lenient bool
	// Explain is called only for an error, since most undefined values are merely tested.
	Explain func() string
}

// TypeName implements value.Value.
func (*Undefined) TypeName() string { return "undefined" }

// Err says what is undefined.
func (u *Undefined) Err() error { return errors.New(u.Explain()) }

// NewUndefined returns a value whose use fails with what explain says.
func (m *Meter) NewUndefined(explain func() string) *Undefined {
	m.AllocateObject(0)
	return &Undefined{Explain: explain}
}

// Missing returns the undefined value for a key that owner lacks. describe, which may be nil,
// returns the template's expressions for the owner and the key, or "". Without an expression the
// message quotes the key, so a key that comes from data must have one.
func (m *Meter) Missing(owner, key value.Value, describe func() (owner, key string)) *Undefined {
	if undefined, ok := key.(*Undefined); ok {
		return undefined
	}
	return m.NewUndefined(func() string {
		var ownerName, keyName string
		if describe != nil {
			ownerName, keyName = describe()
		}
		subject := "the " + owner.TypeName()
		if ownerName != "" {
			subject = fmt.Sprintf("%s (%s)", ownerName, owner.TypeName())
		}
		text, isText := AsText(key)
		noun := "item"
		if _, isMap := owner.(*value.Map); isMap {
			noun = "key"
		} else if isText {
			noun = "attribute"
		}
		switch index, isIndex := key.(value.Int); {
		case keyName != "":
			keyName = fmt.Sprintf("for %s (%s)", keyName, key.TypeName())
		case isText:
			keyName = Quote(text)
		case isIndex:
			keyName = value.Repr(index)
		default:
			keyName = "for this " + key.TypeName()
		}
		return fmt.Sprintf("%s has no %s %s%s", subject, noun, keyName, Hint(text, namesOf(owner)))
	})
}

func namesOf(owner value.Value) []string {
	var names []string
	switch owner := owner.(type) {
	case Named:
		return owner.Names()
	case *value.Map:
		names = TextKeys(owner)
	}
	return append(names, SortedNames(methodsOf(owner))...)
}

// TextKeys returns the keys of a map that are text.
func TextKeys(entries *value.Map) []string {
	var names []string
	for key := range entries.All() {
		if name, ok := key.(value.Text); ok {
			names = append(names, string(name))
		}
	}
	return names
}

// Hint returns the end of a message that suggests a known name, or "".
func Hint(name string, known []string) string {
	if nearest, ok := suggest.Nearest(name, known[:min(len(known), maxCandidates)]); ok && nearest != name {
		return "; did you mean " + Quote(nearest) + "?"
	}
	return ""
}

// Need fails if a value is undefined. Call it before reporting a wrong type, which would hide the real cause.
func Need(values ...value.Value) {
	for _, v := range values {
		if undefined, ok := v.(*Undefined); ok {
			Throw(undefined.Err())
		}
	}
}

// isBlank reports whether v is a lenient Undefined, and fails on any other.
func isBlank(v value.Value) bool {
	undefined, ok := v.(*Undefined)
	if ok && !undefined.Lenient {
		Throw(undefined.Err())
	}
	return ok
}
