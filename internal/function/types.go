package function

import (
	"io/fs"
	"reflect"
	"strconv"
	"strings"

	"brine/internal/value"
)

// NoArgs is the struct of a function that takes no arguments.
type NoArgs struct{}

// Unsupported is the type of a blank field that declares a Refusal.
type Unsupported struct{}

// Optional is an argument that tells being left out from being false, 0 or empty.
type Optional[T any] struct {
	// Value is the default, or else the zero value, unless Given.
	Value T
	Given bool
}

// Or returns the value if it was given, and otherwise fallback.
func (o Optional[T]) Or(fallback T) T {
	if o.Given {
		return o.Value
	}
	return fallback
}

// optional is any *Optional[T].
type optional interface {
	fields() (item reflect.Value, given *bool)
}

func (o *Optional[T]) fields() (reflect.Value, *bool) {
	return reflect.ValueOf(&o.Value).Elem(), &o.Given
}

// OneOrMore is one value or a list of them. Unlike a list, it splits no text at commas.
type OneOrMore []value.Value

// Texts returns the items as text.
func (items OneOrMore) Texts() (texts []string) {
	for _, item := range items {
		texts = append(texts, value.AsText(item))
	}
	return texts
}

// Path is an absolute path, of Unix or Windows, or one that starts with ~.
type Path string

// Source names a file: by an absolute path, or by a salt://, file://, http:// or https:// URL.
type Source string

// Sources is one source, or a list of alternatives. Each is a Source or a map of one Source to its digest.
type Sources []HashedSource

// HashedSource is an item of Sources. Hash is empty unless the item had one.
type HashedSource struct{ Source, Hash string }

// ReadSources converts a value, and reports whether it has the form of sources. An empty value has no items.
// Only the first must be a valid source, since the others may never be needed.
func ReadSources(given value.Value) (sources Sources, ok bool) {
	if !value.Truthy(given) {
		return nil, true
	}
	for _, item := range value.Items(given) {
		var hash string
		if pair, isMap := item.(*value.Map); isMap && pair.Len() == 1 {
			for url, digest := range pair.All() {
				if item = url; value.Truthy(digest) {
					hash = value.AsText(digest)
				}
			}
		}
		if !value.IsScalar(item) || len(sources) == 0 && !isSource(value.AsText(item)) {
			return nil, false
		}
		sources = append(sources, HashedSource{value.AsText(item), hash})
	}
	return sources, true
}

// Mode is a file's mode in octal, such as 644, 0644 or 0o2755. It is empty if none was given.
type Mode string

// Bits returns the mode, or nil if it is empty or one of the words of oneof.
func (m Mode) Bits() *fs.FileMode {
	number, err := strconv.ParseUint(strings.TrimPrefix(string(m), "0o"), 8, 12)
	if err != nil {
		return nil
	}
	mode := fs.FileMode(number) & fs.ModePerm
	for octal, bit := range map[uint64]fs.FileMode{0o4000: fs.ModeSetuid, 0o2000: fs.ModeSetgid, 0o1000: fs.ModeSticky} {
		if number&octal != 0 {
			mode |= bit
		}
	}
	return &mode
}
