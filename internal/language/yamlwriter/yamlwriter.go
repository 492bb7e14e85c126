// Package yamlwriter writes values as YAML. Fill in a Format and call its Write.
//
// The default is, byte for byte, what Salt writes with PyYAML and libyaml, so that a managed file
// does not change when a fleet migrates. Format.Display is the variant for ctl's output and the
// APIs. A YAML library would not do for either: its layout may change with its next version, and
// it lets bidirectional overrides through to a terminal.
package yamlwriter

import (
	"fmt"
	"io"
	"math"
	"slices"

	"brine/internal/value"
)

// Layout says which lists and maps are written in brackets.
type Layout int

// The layouts, for default_flow_style of None, True and False.
const (
	// FlowLeaves puts in brackets those that hold only scalars.
	FlowLeaves Layout = iota
	Flow
	Block
)

// Format says how to write YAML.
type Format struct {
	Layout Layout
	// Indent is the number of spaces for each level, and at least 2.
	Indent int
	// Width is the column after which a line is folded: 80 if 0, and none if negative.
	Width int
	// Unicode leaves characters outside ASCII unescaped.
	Unicode bool
	// ExplicitStart writes "---" first.
	ExplicitStart bool
	// Display is for text from others that a person or any YAML parser will read. It escapes
	// only control characters, quotes whatever YAML 1.1 or 1.2 reads as another type, and
	// keeps keys, bytes and double-quoted text on one line. It writes no anchors, so the value
	// must not hold itself.
	Display bool
	// Order gives a map's entries in the order in which to write them. The default is Map.SortedEntries.
	Order func(*value.Map) []value.Entry
	// Resolve, if set, is called for each value just before it is written, and turns the
	// caller's own types into those of package value.
	Resolve func(value.Value) (value.Value, error)
}

// Write writes v as one document, with its final newline. A list or map that occurs
// twice gets an anchor. It writes in small pieces, so out should be a buffer.
func (f Format) Write(out io.StringWriter, v value.Value) error {
	f.Indent = max(f.Indent, 2)
	switch {
	case f.Width < 0:
		f.Width = math.MaxInt
	case f.Width <= 2*f.Indent:
		f.Width = 80
	}
	if f.Order == nil {
		f.Order = (*value.Map).SortedEntries
	}
	w := writer{Format: f, page: newPage(out)}
	if !f.Display {
		w.collections = map[value.Value]*collection{}
		w.findShared(v, 0)
	}
	if f.ExplicitStart {
		w.word("---")
	}
	w.node(v, place{margin: atRoot, inFlow: f.Display && f.Layout == Flow})
	w.startLine(0)
	return w.err
}

type writer struct {
	Format
	page
	// collections has each list and map that findShared came across.
	collections map[value.Value]*collection
	anchors     int
}

type collection struct {
	// anchor is empty if the list or map occurs only once.
	anchor  string
	written bool
}

const atRoot = -1

// place is where a node stands in the document.
type place struct {
	// margin is the column of its parent's members, or atRoot.
	margin int
	// inFlow is set inside brackets.
	inFlow bool
	// isKey marks a map's key, and underKey its item.
	isKey, underKey bool
}

// findShared gives out anchors, in the order in which lists and maps occur for the second time.
func (w *writer) findShared(v value.Value, depth int) {
	list, isList := v.(*value.List)
	entries, isMap := v.(*value.Map)
	if !isList && !isMap || w.err != nil {
		return
	}
	if seen := w.collections[v]; seen != nil {
		if seen.anchor == "" {
			w.anchors++
			seen.anchor = fmt.Sprintf("id%03d", w.anchors)
		}
		return
	}
	if depth >= value.MaxDepth {
		w.err = fmt.Errorf("lists and maps are nested more than %d deep, or one holds itself", value.MaxDepth)
		return
	}
	w.collections[v] = &collection{}
	if isList {
		for _, item := range list.Items {
			w.findShared(item, depth+1)
		}
		return
	}
	for _, e := range w.Order(entries) {
		w.findShared(e.Item, depth+1)
	}
}

func (w *writer) node(v value.Value, at place) {
	if w.err == nil && w.Resolve != nil {
		v, w.err = w.Resolve(v)
	}
	if w.err != nil {
		return
	}
	switch v := v.(type) {
	case *value.List:
		if !w.alias(v) {
			w.list(v.Items, at)
		}
	case *value.Map:
		if !w.alias(v) {
			w.mapping(w.Order(v), at)
		}
	default:
		w.scalar(v, at)
	}
}

// alias writes the anchor of a shared list or map the first time. Later it writes an alias, and returns true.
func (w *writer) alias(v value.Value) bool {
	shared := w.collections[v]
	switch {
	case shared == nil || shared.anchor == "":
		return false
	case shared.written:
		w.word("*" + shared.anchor)
		return true
	default:
		shared.written = true
		w.word("&" + shared.anchor)
		return false
	}
}

// isLeaf reports whether v is a scalar other than bytes, which are written as a block of their own.
func isLeaf(v value.Value) bool {
	_, isBytes := v.(value.Bytes)
	return value.IsScalar(v) && !isBytes
}

func (w *writer) usesBrackets(at place, count int, onlyLeaves bool) bool {
	return at.inFlow || count == 0 || w.Layout == Flow || w.Layout == FlowLeaves && onlyLeaves
}

// continuation returns the margin of the later lines of a scalar or of brackets.
func (w *writer) continuation(at place) int { return max(at.margin, 0) + w.Indent }

func (w *writer) blockMargin(at place) int {
	if at.margin == atRoot {
		return 0
	}
	return at.margin + w.Indent
}

func (w *writer) list(items []value.Value, at place) {
	onlyLeaves := !slices.ContainsFunc(items, func(item value.Value) bool { return !isLeaf(item) })
	if w.usesBrackets(at, len(items), onlyLeaves) {
		w.brackets("[]", len(items), at, func(i int, inside place) { w.node(items[i], inside) })
		return
	}
	margin := w.blockMargin(at)
	if at.underKey && !w.onlyIndicators {
		margin = at.margin
	}
	for _, item := range items {
		w.indicator("-", margin)
		w.node(item, place{margin: margin})
	}
}

func (w *writer) mapping(entries []value.Entry, at place) {
	onlyLeaves := !slices.ContainsFunc(entries, func(e value.Entry) bool { return !isLeaf(e.Key) || !isLeaf(e.Item) })
	if w.usesBrackets(at, len(entries), onlyLeaves) {
		w.brackets("{}", len(entries), at, func(i int, inside place) { w.entry(entries[i], inside) })
		return
	}
	for _, e := range entries {
		w.entry(e, place{margin: w.blockMargin(at)})
	}
}

func (w *writer) entry(e value.Entry, at place) {
	keyPlace := place{margin: at.margin, inFlow: at.inFlow, isKey: true}
	switch {
	case w.Display || isSimpleKey(e.Key):
		if !at.inFlow {
			w.startLine(at.margin)
		}
		key := w.spell(e.Key, keyPlace)
		isLong := len(key) > maxDisplayKey
		if isLong {
			w.word("?")
		}
		w.word(key)
		if isLong && !at.inFlow {
			w.startLine(at.margin)
		}
		w.write(":")
	case at.inFlow:
		w.word("?")
		w.scalar(e.Key, keyPlace)
		w.foldIfFull(at.margin)
		w.word(":")
	default:
		w.indicator("?", at.margin)
		w.scalar(e.Key, keyPlace)
		w.indicator(":", at.margin)
	}
	at.underKey = true
	w.node(e.Item, at)
}

func (w *writer) brackets(pair string, count int, at place, member func(i int, inside place)) {
	w.word(pair[:1])
	w.spaced = true
	inside := place{margin: w.continuation(at), inFlow: true}
	for i := range count {
		if i > 0 {
			w.write(",")
		}
		w.foldIfFull(inside.margin)
		member(i, inside)
	}
	w.write(pair[1:])
}

func (w *writer) foldIfFull(margin int) {
	if w.column > w.Width {
		w.startLine(margin)
	}
}
