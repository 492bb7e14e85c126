package yamlvalue

import (
	"fmt"
	"slices"

	"go.yaml.in/yaml/v4"

	"brine/internal/value"
)

// builder turns the parser's nodes into ours. An alias becomes a copy, so that
// a value is always a tree.
type builder struct {
	Parser
	anchorLines map[string]int
	// alias is the outermost alias that is being copied.
	alias                  *yaml.Node
	aliasNodes, aliasBytes int
}

func (b *builder) build(source *yaml.Node, depth int) (*Node, error) {
	if err := b.admit(source); err != nil {
		return nil, err
	}
	switch {
	case source.Kind == yaml.AliasNode:
		return b.copyAlias(source, depth)
	case source.Kind == yaml.ScalarNode:
		return buildScalar(source)
	case depth >= value.MaxDepth:
		return nil, errorAt(source, "lists and maps are nested more than %d deep, or an alias contains itself",
			value.MaxDepth)
	case source.Kind == yaml.SequenceNode && hasTag(source, "!!seq", "!!python/tuple"):
		return b.buildList(source, depth+1)
	case source.Kind == yaml.MappingNode && hasTag(source, "!!map", "!!omap"):
		return b.buildMap(source, depth+1)
	default:
		return nil, errorAt(source, "this tag (!) is not supported on a list or map; remove it")
	}
}

func hasTag(source *yaml.Node, allowed ...string) bool {
	return source.Style&yaml.TaggedStyle == 0 || slices.Contains(allowed, source.Tag)
}

// admit counts a node against the limits, and records its anchor.
func (b *builder) admit(source *yaml.Node) error {
	if b.alias != nil {
		b.aliasNodes++
		b.aliasBytes += len(source.Value)
		if most := min(MaxAliasNodes, b.maxMarks()); b.aliasNodes > most || b.aliasBytes > MaxAliasBytes {
			return errorAt(b.alias, "aliases expand to more than %d values or %d MiB; use fewer of them", most,
				MaxAliasBytes>>20)
		}
		return nil
	}
	if source.Anchor == "" {
		return nil
	}
	if first, used := b.anchorLines[source.Anchor]; used {
		return errorAt(source, "this anchor (&) is already defined on %s; rename one", b.line(first))
	}
	if b.anchorLines == nil {
		b.anchorLines = map[string]int{}
	}
	b.anchorLines[source.Anchor] = source.Line
	return nil
}

func (b *builder) copyAlias(source *yaml.Node, depth int) (*Node, error) {
	if b.alias == nil {
		b.alias = source
		defer func() { b.alias = nil }()
	}
	node, err := b.build(source.Alias, depth)
	if err != nil {
		return nil, err
	}
	node.Line, node.Column = source.Line, source.Column
	return node, nil
}

func (b *builder) buildList(source *yaml.Node, depth int) (*Node, error) {
	list := &value.List{Items: make([]value.Value, len(source.Content))}
	node := &Node{Line: source.Line, Column: source.Column, Value: list, Items: make([]*Node, len(source.Content))}
	for i, child := range source.Content {
		item, err := b.build(child, depth)
		if err != nil {
			return nil, err
		}
		node.Items[i], list.Items[i] = item, item.Value
	}
	return node, nil
}

func (b *builder) buildMap(source *yaml.Node, depth int) (*Node, error) {
	var own, merged []Entry
	for pair := range slices.Chunk(source.Content, 2) {
		key, err := b.build(pair[0], depth)
		if err != nil {
			return nil, err
		}
		if !value.IsScalar(key.Value) {
			return nil, errorAt(pair[0], "a key cannot be a list or a map; put text that starts with { or [ in quotes")
		}
		item, err := b.build(pair[1], depth)
		if err != nil {
			return nil, err
		}
		if !key.Plain || key.Text != "<<" {
			own = append(own, Entry{Key: key, Item: item})
		} else if merged, err = appendMerged(merged, item); err != nil {
			return nil, err
		}
	}
	entries, mapping := append(withoutKeysOf(merged, own), own...), value.NewMap()
	for count, entry := range entries {
		if mapping.Put(entry.Key.Value, entry.Item.Value); mapping.Len() == count {
			return nil, b.repeatedKey(entries, entry.Key)
		}
	}
	return &Node{Line: source.Line, Column: source.Column, Value: mapping, Entries: entries}, nil
}

// appendMerged adds the entries that a merge key names. Salt takes a list's maps last to first.
func appendMerged(merged []Entry, item *Node) ([]Entry, error) {
	sources := []*Node{item}
	if _, isList := item.Value.(*value.List); isList {
		sources = item.Items
	}
	for _, source := range slices.Backward(sources) {
		if _, isMap := source.Value.(*value.Map); !isMap {
			return nil, &Error{Line: source.Line, Column: source.Column, Problem: "<< takes a map or a list of maps"}
		}
		for _, entry := range source.Entries {
			entry.Merged = true
			merged = append(merged, entry)
		}
	}
	return merged, nil
}

func withoutKeysOf(merged, own []Entry) []Entry {
	if len(merged) == 0 {
		return nil
	}
	overridden := make(map[value.Value]bool, len(own))
	for _, entry := range own {
		overridden[entry.Key.Value] = true
	}
	return slices.DeleteFunc(merged, func(entry Entry) bool { return overridden[entry.Key.Value] })
}

func (b *builder) repeatedKey(entries []Entry, key *Node) *Error {
	first := entries[slices.IndexFunc(entries, func(entry Entry) bool { return entry.Key.Value == key.Value })].Key
	return b.RepeatedKey(first, key)
}

// RepeatedKey returns the error of a key that is equal to an earlier one.
func (p Parser) RepeatedKey(first, key *Node) *Error {
	return &Error{
		Line: key.Line, Column: key.Column, RepeatedKey: key,
		Problem: fmt.Sprintf("this key is also on %s; keep one of the two", p.line(first.Line)),
	}
}
