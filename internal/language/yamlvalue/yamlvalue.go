// Package yamlvalue reads YAML as Salt does: YAML 1.1, except that 0644 is
// decimal, dates stay text and a repeated key is an error.
//
// Parse gives the value. ParseTree also gives each part's line and the text of
// each scalar, for callers that report errors or choose types themselves.
package yamlvalue

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	"go.yaml.in/yaml/v4"

	"brine/internal/value"
)

// Limits on a document. Nesting is limited by value.MaxDepth.
const (
	// MaxSize limits the text, in bytes.
	MaxSize = 16 << 20
	// MaxMarks limits the number of marks: characters that can start a key or an item, even inside a
	// string. The parser uses up to 1 KB for each node, and has no limit of its own.
	MaxMarks = 500_000
	// MaxAliasNodes limits the keys and values that aliases copy, in all.
	MaxAliasNodes = 250_000
	// MaxAliasBytes limits the text that aliases copy, in all.
	MaxAliasBytes = 64 << 20
)

const marks = ",:-?[{"

// Node is a part of a document, with aliases and merge keys resolved.
type Node struct {
	// Line and Column count from 1.
	Line, Column int
	// Value is what the node means. That of a list or map holds its children's.
	Value value.Value
	// Text is a scalar as it was written, without its quotes.
	Text string
	// Plain marks a scalar without quotes or a tag, whose type comes from its spelling.
	Plain bool
	// Style says how a scalar was written.
	Style Style
	// Items are the children of a list.
	Items []*Node
	// Entries are the children of a map.
	Entries []Entry
}

// Style is a way to write a scalar.
type Style uint8

// The styles. A Block starts with | or >.
const (
	Unquoted Style = iota
	SingleQuoted
	DoubleQuoted
	Block
)

// Entry is a key of a map, always a scalar, with its item.
type Entry struct {
	Key, Item *Node
	// Merged marks one that came by <<.
	Merged bool
}

// Error is an error in a document.
type Error struct {
	// Line and Column count from 1. They are 0 for an error of the whole document.
	Line, Column int
	// Problem never quotes the document, which may hold secrets.
	Problem string
	// RepeatedKey is set when the error is a key that a map has twice.
	RepeatedKey *Node
}

func (e *Error) Error() string {
	switch {
	case e.RepeatedKey != nil:
		return fmt.Sprintf("line %d: %.80q: %s", e.Line, e.RepeatedKey.Text, e.Problem)
	case e.Line > 0:
		return fmt.Sprintf("line %d: %s", e.Line, e.Problem)
	default:
		return e.Problem
	}
}

// Parse returns the value of one document; an empty one is None. Every error is an *Error.
func Parse(text string) (value.Value, error) {
	root, err := ParseTree(text)
	if err != nil {
		return nil, err
	}
	return root.Value, nil
}

// ParseTree is Parse with the position and spelling of every part.
func ParseTree(text string) (*Node, error) { return Parser{}.ParseTree(text) }

// Parser reads documents with settings of its own. The zero value is ParseTree's.
type Parser struct {
	// MaxMarks replaces the constant, to bound the memory that a document takes: up to about 1.2 KB a mark.
	// It also limits the keys and values that aliases copy.
	MaxMarks int
	// NameLine, if set, formats a line number that a Problem mentions. Use it to refer
	// to the template that produced the text.
	NameLine func(line int) string
	// ReadOnce rejects brackets that continue to the left of their key, since
	// repairing each means parsing the text again.
	ReadOnce bool
}

func countMarks(text string) int {
	count := 0
	for _, mark := range marks {
		count += strings.Count(text, string(mark))
	}
	return count
}

func (p Parser) maxMarks() int { return cmp.Or(p.MaxMarks, MaxMarks) }

func (p Parser) line(number int) string {
	if p.NameLine != nil {
		return p.NameLine(number)
	}
	return fmt.Sprintf("line %d", number)
}

// CheckSize refuses a text that is too large to be parsed. The error is an *Error.
func (p Parser) CheckSize(text string) error {
	if len(text) > MaxSize {
		return &Error{Problem: fmt.Sprintf("the YAML is larger than %d MiB; split it", MaxSize>>20)}
	}
	if countMarks(text) > p.maxMarks() {
		return &Error{Problem: fmt.Sprintf("the YAML is too large: it has more than %d of the marks , : - ? [ {; "+
			"split it", p.maxMarks())}
	}
	return nil
}

// ParseTree returns the tree of one document. Every error is an *Error.
func (p Parser) ParseTree(text string) (*Node, error) {
	if err := p.CheckSize(text); err != nil {
		return nil, err
	}
	if err := checkCharacters(text); err != nil {
		return nil, err
	}
	var document, second yaml.Node
	loader, err := p.load(text, &document)
	if errors.Is(err, io.EOF) {
		return &Node{Line: 1, Column: 1, Value: value.None{}, Plain: true}, nil
	} else if err != nil {
		return nil, p.syntaxError(err, text)
	}
	if err := loader.Load(&second); err == nil {
		return nil, errorAt(&second, "a second document starts here; remove the --- line")
	} else if !errors.Is(err, io.EOF) {
		return nil, p.syntaxError(err, text)
	}
	return (&builder{Parser: p}).build(document.Content[0], 0)
}

// load reads the first document.
func (p Parser) load(text string, document *yaml.Node) (*yaml.Loader, error) {
	for line, read := 0, 0; ; read += len(text) {
		loader, err := loadOnce(text, document)
		if p.ReadOnce {
			return loader, err
		}
		var isMended bool
		if text, line, isMended = indentFlow(text, err, line); !isMended || read > maxReread {
			return loader, err
		}
	}
}

func loadOnce(text string, document *yaml.Node) (*yaml.Loader, error) {
	loader, err := yaml.NewLoader(strings.NewReader(text))
	if err == nil {
		err = loader.Load(document)
	}
	return loader, err
}

func errorAt(source *yaml.Node, format string, args ...any) *Error {
	return &Error{Line: source.Line, Column: source.Column, Problem: fmt.Sprintf(format, args...)}
}
