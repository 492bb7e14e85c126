package render

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"brine/internal/language/jinja"
	"brine/internal/language/render/budget"
	"brine/internal/language/render/taint"
	"brine/internal/language/yamlvalue"
	"brine/internal/value"
)

// filler puts foreign text back into a tree that was parsed with placeholders. A
// simple value, such as a number, gets the meaning that YAML would have given it.
// Anything else becomes a single text, exactly as it is.
type filler struct {
	*Holes
	ctx    context.Context
	parser yamlvalue.Parser
	isJSON bool
}

// read returns the tree of a text that has placeholders for foreign pieces.
func (h *Holes) read(
	ctx context.Context, parser yamlvalue.Parser, format Format, masked string,
) (*yamlvalue.Node, error) {
	f := &filler{h, jinja.WithBudget(ctx), parser, format == FormatJSON}
	parse := f.parseYAML
	if format == FormatJSON {
		parse = f.parseJSON
	}
	root, err := parse(masked)
	if err != nil {
		return nil, err
	}
	return root, f.node(root)
}

func (h *Holes) origin(hole *Hole) *taint.Origin { return h.foreign.Pieces(hole.Text)[0].Origin }

// hasHoles reports whether a node has any placeholder, so that the filler can skip the others.
func (f *filler) hasHoles(node *yamlvalue.Node) bool {
	return f.In(node.Text) || slices.ContainsFunc(node.Items, f.hasHoles) ||
		slices.ContainsFunc(node.Entries, func(entry yamlvalue.Entry) bool {
			return f.In(entry.Key.Text) || f.hasHoles(entry.Item)
		})
}

func (f *filler) node(node *yamlvalue.Node) error {
	if !f.hasHoles(node) {
		return nil
	}
	switch node.Value.(type) {
	case *value.List:
		return f.list(node)
	case *value.Map:
		return f.mapping(node)
	default:
		return f.scalar(node)
	}
}

// spliced returns the list or the map to splice in, if a node is a placeholder
// that was wrapped in a shape. Otherwise it returns nil.
func (f *filler) spliced(node *yamlvalue.Node, kind string) (*yamlvalue.Node, error) {
	hole := f.Whole(node)
	if hole == nil || f.shapeOf(hole).kind != kind {
		return nil, nil
	}
	return f.structure(hole, node)
}

func (f *filler) list(node *yamlvalue.Node) error {
	items := make([]*yamlvalue.Node, 0, len(node.Items))
	for _, item := range node.Items {
		more, err := f.spliced(item, blockList.kind)
		if more != nil {
			items = append(items, more.Items...)
		} else if err == nil {
			items, err = append(items, item), f.node(item)
		}
		if err != nil {
			return err
		}
	}
	list := &value.List{Items: make([]value.Value, len(items))}
	for i, item := range items {
		list.Items[i] = item.Value
	}
	node.Items, node.Value = items, list
	return nil
}

func (f *filler) mapping(node *yamlvalue.Node) error {
	entries := make([]yamlvalue.Entry, 0, len(node.Entries))
	for _, entry := range node.Entries {
		more, err := f.spliced(entry.Key, anyMap)
		if more != nil {
			for _, each := range more.Entries {
				each.Merged = entry.Merged
				entries = append(entries, each)
			}
		} else if err == nil {
			if err = f.node(entry.Key); err == nil {
				entries, err = append(entries, entry), f.node(entry.Item)
			}
		}
		if err != nil {
			return err
		}
	}
	return f.setEntries(node, entries)
}

// setEntries builds a map once its keys are filled in, with the parser's rules for repeated keys and for <<.
func (f *filler) setEntries(node *yamlvalue.Node, entries []yamlvalue.Entry) error {
	if slices.ContainsFunc(entries, func(entry yamlvalue.Entry) bool { return entry.Merged }) {
		own := map[value.Value]bool{}
		for _, entry := range entries {
			own[entry.Key.Value] = own[entry.Key.Value] || !entry.Merged
		}
		entries = slices.DeleteFunc(entries, func(entry yamlvalue.Entry) bool {
			return entry.Merged && own[entry.Key.Value]
		})
	}
	mapping := value.NewMap()
	for count, entry := range entries {
		key := entry.Key
		if !value.IsScalar(key.Value) {
			return &yamlvalue.Error{Line: key.Line, Problem: "a key cannot be a list or a map"}
		}
		if mapping.Put(key.Value, entry.Item.Value); mapping.Len() == count {
			first := entries[slices.IndexFunc(entries, func(e yamlvalue.Entry) bool {
				return e.Key.Value == key.Value
			})]
			return f.parser.RepeatedKey(first.Key, key)
		}
	}
	node.Entries, node.Value = entries, mapping
	return nil
}

func (f *filler) scalar(node *yamlvalue.Node) error {
	if hole := f.Whole(node); hole != nil && f.origin(hole).Kind >= taint.Printed {
		whole, err := f.structure(hole, node)
		if err == nil {
			*node = *whole
		}
		return err
	} else if hole != nil && f.origin(hole).Kind == taint.Quoted && strings.Count(hole.Text, "'") == 2 {
		// YAML would have read these quotes as its own.
		node.Text, node.Plain = hole.Text[1:len(hole.Text)-1], false
		node.Value = value.TextOrBytes(node.Text)
		return nil
	}
	var pieces []taint.Piece
	var closing string
	for own, hole := range f.Parts(node.Text) {
		own = strings.TrimPrefix(own, closing)
		if hole == nil {
			pieces = append(pieces, taint.Piece{Text: own})
			break
		}
		shape := f.shapeOf(hole)
		pieces = append(pieces, taint.Piece{Text: strings.TrimSuffix(own, shape.opening)}, f.piece(hole, node.Style))
		closing = shape.closing
		// Aliases may have copied the placeholder many times.
		if err := jinja.Charge(f.ctx, 1, len(hole.Text)+pieceBytes); err != nil {
			return err
		}
	}
	node.Text = f.foreign.Join(pieces...)
	node.Value = value.TextOrBytes(node.Text)
	if trimmed := strings.Trim(node.Text, " \t\r\n"); node.Plain && !strings.Contains(trimmed, "\n") {
		node.Text, node.Value = trimmed, yamlvalue.Scalar(trimmed)
	}
	return nil
}

// piece returns a hole's text. Escapes that the template added are decoded, unless
// the text could then break out of its quotes.
func (f *filler) piece(hole *Hole, style yamlvalue.Style) taint.Piece {
	origin := f.origin(hole)
	quote := `"`
	if style == yamlvalue.SingleQuoted {
		quote = "'"
	}
	inQuotes := style == yamlvalue.SingleQuoted || style == yamlvalue.DoubleQuoted
	if !inQuotes || origin.Kind == taint.Raw || origin.Kind == taint.Quoted || strings.Contains(hole.Text, "\n") {
		return taint.Piece{Text: hole.Text, Origin: origin}
	}
	// A quote that ends the text early leaves the last character, or the list, incomplete.
	list, err := yamlvalue.ParseTree("[" + quote + hole.Text + endOfPlaceholder + quote + "]")
	if err == nil && len(list.Items) == 1 {
		if text, whole := strings.CutSuffix(list.Items[0].Text, endOfPlaceholder); whole {
			return taint.Foreign(text)
		}
	}
	return taint.Foreign(hole.Text)
}

// structure returns the value that was printed or serialised into a hole, with the line of at.
func (f *filler) structure(hole *Hole, at *yamlvalue.Node) (*yamlvalue.Node, error) {
	origin := f.origin(hole)
	if err := jinja.Charge(f.ctx, len(origin.Source), len(origin.Source)); err != nil {
		return nil, err
	}
	if isFlat(origin) {
		node := nodeOf(value.Clone(origin.Subject))
		for _, each := range append(node.Items, node) {
			each.Line = at.Line
		}
		return node, jinja.Charge(f.ctx, len(node.Items), len(node.Items)*holeBytes)
	}
	// Parse the text by itself, since YAML may read it differently from the original
	// value: in another order, or None as text.
	node, err := f.parser.ParseTree(origin.Source)
	// Python's spelling is not always YAML's, and one item could then pass for several.
	misread := err != nil ||
		origin.Kind == taint.Printed && (strings.Contains(origin.Source, `\'`) || !fits(node, origin.Subject))
	// JSON writes these as they are, and to YAML they are line breaks.
	if misread || strings.ContainsAny(origin.Source, "\u0085\u2028\u2029") {
		node = nodeOf(origin.Subject)
	}
	// Each text of the subject keeps its taint marks, unless an equal text has different ones.
	known := map[string]string{}
	if _, _, err = jinja.MapTexts(f.ctx, origin.Subject, func(text string) string {
		if other, seen := known[text]; !seen {
			known[text] = text
		} else if !slices.Equal(f.foreign.Pieces(text), f.foreign.Pieces(other)) {
			known[text] = f.foreign.Join(taint.Foreign(text))
		}
		return text
	}); err != nil {
		return nil, err
	}
	return node, f.markTree(node, known, at.Line)
}

// isFlat reports whether the subject is a text or a list of texts, without escapes. YAML reads those back unchanged.
func isFlat(origin *taint.Origin) bool {
	items := []value.Value{origin.Subject}
	if list, isList := origin.Subject.(*value.List); isList {
		items = list.Items
	}
	return !strings.Contains(origin.Source, `\`) && !slices.ContainsFunc(items, func(item value.Value) bool {
		_, isText := item.(value.Text)
		return !isText
	})
}

// fits reports whether a node has the shape of v, with quotes around each text.
func fits(node *yamlvalue.Node, v value.Value) bool {
	switch v := v.(type) {
	case *value.List:
		_, isList := node.Value.(*value.List)
		return isList && slices.EqualFunc(node.Items, v.Items, fits)
	case *value.Map:
		entries := node.Entries
		for key, item := range v.All() {
			if len(entries) == 0 || !fits(entries[0].Key, key) || !fits(entries[0].Item, item) {
				return false
			}
			entries = entries[1:]
		}
		_, isMap := node.Value.(*value.Map)
		return isMap && len(entries) == 0
	case value.Text, value.Bytes:
		return node.Style != yamlvalue.Unquoted
	default:
		return node.Plain
	}
}

// markTree gives each text of a tree the taint marks of the equal text in known. A
// text that is not in known becomes foreign.
func (f *filler) markTree(node *yamlvalue.Node, known map[string]string, line int) error {
	node.Line = line
	if err := jinja.Charge(f.ctx, budget.StepsPerItem, holeBytes); err != nil {
		return err
	}
	switch node.Value.(type) {
	case *value.List:
		list := value.NewList()
		for _, item := range node.Items {
			if err := f.markTree(item, known, line); err != nil {
				return err
			}
			list.Items = append(list.Items, item.Value)
		}
		node.Value = list
	case *value.Map:
		for _, entry := range node.Entries {
			if err := cmp.Or(f.markTree(entry.Key, known, line), f.markTree(entry.Item, known, line)); err != nil {
				return err
			}
		}
		return f.setEntries(node, node.Entries)
	case value.Bytes:
		node.Value = f.foreign.Mark(node.Value)
	case value.Text:
		marked, found := known[node.Text]
		if !found {
			marked = f.foreign.Join(taint.Foreign(node.Text))
		}
		node.Text, node.Value = marked, value.Text(marked)
	}
	return nil
}
