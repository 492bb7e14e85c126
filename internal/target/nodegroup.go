package target

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"brine/internal/value"
)

// maxGroupsShown bounds the names that an error offers.
const maxGroupsShown = 20

// expand parses a nodegroup's definition on its own, so that it is one operand.
func (p *parser) expand(t term) (node, error) {
	name := t.text
	definition, found := p.nodegroups[name]
	if !found {
		return nil, p.fail(t.offset, "there is no nodegroup "+quote(name), p.knownGroups())
	}
	if first := slices.Index(p.openGroups, name); first >= 0 {
		loop := printable(strings.Join(p.openGroups[first:], " -> ") + " -> " + name)
		return nil, p.fail(t.offset, "nodegroups form a loop: "+loop, "remove one of these references")
	}
	source, unusable := readDefinition(definition)
	if unusable != nil {
		return nil, p.fail(t.offset, fmt.Sprintf("nodegroup %s holds a value of type %s", quote(name),
			unusable.TypeName()),
			"define it as a text or a list of texts, with quotes around words such as 1.10 and no")
	}
	p.openGroups = append(p.openGroups, name)
	defer func() { p.openGroups = p.openGroups[:len(p.openGroups)-1] }()
	group := &parser{builder: p.builder, text: source.text, nodegroup: name}
	return p.nested(t.offset, func() (node, error) {
		if err := group.checkText(); err != nil {
			return nil, err
		}
		if isPlainList(source.text) {
			return group.term(term{kind: List, text: source.text})
		}
		return group.compound(source)
	})
}

func (b *builder) knownGroups() string {
	names := slices.Sorted(maps.Keys(b.nodegroups))
	if len(names) == 0 {
		return "define it under nodegroups in the master's configuration"
	}
	if len(names) > maxGroupsShown {
		names = append(names[:maxGroupsShown], "...")
	}
	return "use one of " + printable(strings.Join(names, ", "))
}

// readDefinition joins the items of a definition into one text. It returns the
// first item that cannot be a word, if there is one.
func readDefinition(definition value.Value) (source lexer, unusable value.Value) {
	items := []value.Value{definition}
	list, isList := definition.(*value.List)
	if isList {
		items = list.Items
	}
	var text strings.Builder
	source.spaced = map[int]int{}
	for _, item := range items {
		switch item.(type) {
		case value.Text, value.Int:
		case nil:
			return lexer{}, value.None{}
		default:
			return lexer{}, item
		}
		if text.Len() > 0 {
			text.WriteByte(' ')
		}
		word := strings.TrimSpace(value.Str(item))
		if isList && isSpacedTerm(word) {
			source.spaced[text.Len()] = text.Len() + len(word)
		}
		text.WriteString(word)
	}
	source.text = text.String()
	return source, nil
}

// isSpacedTerm tells "G@os:Amazon Linux" from an item with several terms in it.
func isSpacedTerm(item string) bool {
	if kind, _, _ := splitPrefix(item); !isKeyed(kind) {
		return false
	}
	later := strings.Fields(item)[1:]
	return len(later) > 0 && !slices.ContainsFunc(later, func(word string) bool {
		word = strings.TrimLeft(word, "(")
		kind, _, _ := splitPrefix(word)
		first, _, _ := strings.Cut(word, "(")
		return kind != Glob || isOperator(strings.ToLower(first))
	})
}

// isPlainList reports whether text is only ids: no operator, prefix or pattern.
func isPlainList(text string) bool {
	for _, word := range listedIDs(text) {
		kind, _, _ := splitPrefix(word)
		if kind != Glob || hasPrefixShape(word) || isOperator(strings.ToLower(word)) || !isID(word) {
			return false
		}
	}
	return true
}
