package serialize

import (
	"fmt"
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

// YAMLOptions are those of PyYAML's dump.
type YAMLOptions struct {
	Layout Layout
	// Unicode leaves letters beyond ASCII unescaped.
	Unicode bool
	// Indent is 2 unless it is from 2 to 9.
	Indent int
	// Width is the column after which a line is folded: 80 if 0, and none if negative.
	Width int
	// ExplicitStart writes "---" first.
	ExplicitStart bool
	// KeepsOrder, if set, picks the maps whose keys are not sorted.
	KeepsOrder func(*value.Map) bool
}

// YAML returns v as a YAML document, with its final newline. A list or map that
// occurs twice gets an anchor.
func YAML(v value.Value, options YAMLOptions) (string, error) {
	if options.Indent < 2 || options.Indent > 9 {
		options.Indent = 2
	}
	switch {
	case options.Width < 0:
		options.Width = math.MaxInt
	case options.Width <= 2*options.Indent:
		options.Width = 80
	}
	w := yamlWriter{YAMLOptions: options, page: newPage(options.Width), parts: map[value.Value]*part{}}
	if err := w.survey(v, 0); err != nil {
		return "", err
	}
	if w.ExplicitStart {
		w.word("---")
	}
	if err := w.node(v, place{margin: atRoot}); err != nil {
		return "", err
	}
	w.startLine(0)
	return w.out.String(), nil
}

type yamlWriter struct {
	YAMLOptions
	page
	// parts has each list and map that survey found.
	parts   map[value.Value]*part
	anchors int
}

type part struct {
	anchor  string
	written bool
}

const atRoot = -1

// place is where a node stands.
type place struct {
	// margin is the column of its parent's members, or atRoot.
	margin int
	inFlow bool
	// underKey marks the item of a map, and shortKey a key that has no "?".
	underKey, shortKey bool
}

// survey gives out anchors, in the order in which parts occur for the second time.
func (w *yamlWriter) survey(v value.Value, depth int) error {
	var members []value.Value
	switch v := v.(type) {
	case *value.List:
		members = v.Items
	case *value.Map:
		if w.parts[v] == nil {
			for _, e := range w.entries(v) {
				members = append(members, e.item)
			}
		}
	default:
		return nil
	}
	if seen := w.parts[v]; seen != nil {
		if seen.anchor == "" {
			w.anchors++
			seen.anchor = fmt.Sprintf("id%03d", w.anchors)
		}
		return nil
	}
	if depth >= value.MaxDepth {
		return errTooDeep
	}
	w.parts[v] = &part{}
	for _, member := range members {
		if err := w.survey(member, depth+1); err != nil {
			return err
		}
	}
	return nil
}

func (w *yamlWriter) entries(m *value.Map) []entry {
	return entriesOf(m, w.KeepsOrder == nil || !w.KeepsOrder(m))
}

func (w *yamlWriter) node(v value.Value, at place) error {
	v, err := resolve(v)
	if err != nil {
		return err
	}
	if shared := w.parts[v]; shared != nil && shared.anchor != "" {
		if shared.written {
			w.word("*" + shared.anchor)
			return nil
		}
		shared.written = true
		w.word("&" + shared.anchor)
	}
	switch v := v.(type) {
	case *value.List:
		err = w.list(v.Items, at)
	case *value.Map:
		err = w.mapping(w.entries(v), at)
	default:
		w.scalar(v, at)
	}
	if err == nil && w.out.Len() > MaxSize {
		return errTooLarge
	}
	return err
}

// isLeaf leaves out bytes, which are written as a block of their own.
func isLeaf(v value.Value) bool {
	_, isBytes := v.(value.Bytes)
	return value.IsScalar(v) && !isBytes
}

func (w *yamlWriter) usesBrackets(at place, count int, onlyLeaves bool) bool {
	return at.inFlow || count == 0 || w.Layout == Flow || w.Layout == FlowLeaves && onlyLeaves
}

// continuation returns the margin of the later lines of a scalar or of brackets.
func (w *yamlWriter) continuation(at place) int { return max(at.margin, 0) + w.Indent }

func (w *yamlWriter) blockMargin(at place) int {
	if at.margin == atRoot {
		return 0
	}
	return at.margin + w.Indent
}

func (w *yamlWriter) list(items []value.Value, at place) error {
	onlyLeaves := !slices.ContainsFunc(items, func(item value.Value) bool { return !isLeaf(item) })
	if w.usesBrackets(at, len(items), onlyLeaves) {
		return w.brackets("[]", len(items), at, func(i int, inside place) error { return w.node(items[i], inside) })
	}
	margin := w.blockMargin(at)
	if at.underKey && !w.onlyMarks {
		margin = at.margin
	}
	for _, item := range items {
		w.mark("-", margin)
		if err := w.node(item, place{margin: margin}); err != nil {
			return err
		}
	}
	return nil
}

func (w *yamlWriter) mapping(entries []entry, at place) error {
	onlyLeaves := !slices.ContainsFunc(entries, func(e entry) bool { return !isLeaf(e.key) || !isLeaf(e.item) })
	if w.usesBrackets(at, len(entries), onlyLeaves) {
		return w.brackets("{}", len(entries), at, func(i int, inside place) error { return w.entry(entries[i], inside) })
	}
	for _, e := range entries {
		if err := w.entry(e, place{margin: w.blockMargin(at)}); err != nil {
			return err
		}
	}
	return nil
}

func (w *yamlWriter) entry(e entry, at place) error {
	switch {
	case isShortKey(e.key):
		if !at.inFlow {
			w.startLine(at.margin)
		}
		w.scalar(e.key, place{margin: at.margin, inFlow: at.inFlow, shortKey: true})
		w.write(":")
	case at.inFlow:
		w.word("?")
		w.scalar(e.key, at)
		w.foldIfFull(at.margin)
		w.word(":")
	default:
		w.mark("?", at.margin)
		w.scalar(e.key, at)
		w.mark(":", at.margin)
	}
	at.underKey = true
	return w.node(e.item, at)
}

func (w *yamlWriter) brackets(pair string, count int, at place, write func(i int, inside place) error) error {
	w.word(pair[:1])
	w.spaced = true
	inside := place{margin: w.continuation(at), inFlow: true}
	for i := range count {
		if i > 0 {
			w.write(",")
		}
		w.foldIfFull(inside.margin)
		if err := write(i, inside); err != nil {
			return err
		}
	}
	w.write(pair[1:])
	return nil
}
