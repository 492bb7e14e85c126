package outline

import (
	"slices"
	"strings"

	"brine/internal/language/yamlvalue"
	"brine/internal/value"
)

// Outline is a template's lines, nested as YAML would nest them.
type Outline struct {
	Lines []*Line
	Tags  []Tag
}

// Read takes any text. It stops at a tag that has no end.
func Read(template string) *Outline {
	lines, tags := flatten(template)
	indented := map[int]bool{}
	for _, tag := range tags {
		indented[tag.Line] = indented[tag.Line] || tag.Mentions("indent")
	}
	root := &Line{indent: -1}
	open := []*Line{root}
	for _, line := range lines {
		if strings.HasPrefix(line.Text, "#") || line.Text == "---" {
			continue
		}
		// A macro indents its own output, so that output may continue the last state or start a new one.
		if strings.Trim(line.Text, Hole+" ") == "" && line.indent == 0 {
			if last := open[len(open)-1]; last != root {
				last.Children = append(last.Children, &Line{Number: line.Number, Text: Hole})
			}
			if indented[line.Number] {
				continue
			}
		}
		for !open[len(open)-1].holds(line) || len(open) > value.MaxDepth {
			open = open[:len(open)-1]
		}
		last := open[len(open)-1]
		last.Children, open = append(last.Children, line), append(open, line)
	}
	return &Outline{root.Children, tags}
}

// holds reports whether other is nested under l. In YAML, a list may have the same indent as its key.
func (l *Line) holds(other *Line) bool {
	return other.indent > l.indent || other.indent == l.indent && other.IsItem() && !l.IsItem()
}

// TagsAt returns the tags that touch a line of the template.
func (o *Outline) TagsAt(number int) []Tag {
	return slices.DeleteFunc(slices.Clone(o.Tags), func(tag Tag) bool {
		return number < tag.Line || number > tag.LastLine
	})
}

// IsItem reports whether the line starts an item of a list.
func (l *Line) IsItem() bool { return l.Text == "-" || strings.HasPrefix(l.Text, "- ") }

// IsOpen reports whether text has a Hole, and so is known only after rendering.
func IsOpen(text string) bool { return strings.Contains(text, Hole) }

// IsCertain reports whether every minion gets the line as it is.
func (l *Line) IsCertain() bool { return !l.Conditional && !IsOpen(l.Text) }

// IsWhollyCertain is IsCertain for the line and all under it.
func (l *Line) IsWhollyCertain() bool {
	return l.IsCertain() && !slices.ContainsFunc(l.Children, func(child *Line) bool { return !child.IsWhollyCertain() })
}

// Pair reads "KEY: WORD", "KEY:" or "KEY", after any dash. word is empty unless it is a scalar,
// and key if the line is something else.
func (l *Line) Pair() (key, word string, hasColon bool) {
	node, err := yamlvalue.ParseTree(l.own())
	switch {
	case err == nil && len(node.Entries) == 1:
		return node.Entries[0].Key.Text, node.Entries[0].Item.Text, true
	case err == nil:
		return node.Text, "", false
	}
	// The value may go on in the next line.
	if key, _, found := strings.Cut(l.own(), ": "); found && !strings.ContainsAny(key, `"'{[`) {
		return key, "", true
	}
	return "", "", false
}

func (l *Line) own() string {
	if l.IsItem() {
		return strings.TrimSpace(l.Text[1:])
	}
	return l.Text
}

// Value returns what follows the line's key, or nil if only rendering would tell.
// A list or a map has the parts of all branches, and may have a Hole in its texts.
func (l *Line) Value() value.Value {
	var text strings.Builder
	l.appendTo(&text, l.indent)
	node, err := yamlvalue.ParseTree(text.String())
	if err == nil && len(node.Items) == 1 {
		node = node.Items[0]
	}
	if err != nil || len(node.Entries) == 0 {
		return nil
	}
	item := node.Entries[0].Item
	if value.IsScalar(item.Value) && (IsOpen(item.Text) || len(l.Children) > 0 && !l.IsWhollyCertain()) {
		return nil
	}
	return item.Value
}

func (l *Line) appendTo(text *strings.Builder, margin int) {
	text.WriteString(strings.Repeat(" ", max(l.indent-margin, 0)) + l.Text + "\n")
	for _, child := range l.Children {
		child.appendTo(text, margin)
	}
}
