package reactor

import (
	"slices"
	"strings"
	"unicode"

	"brine/internal/value"
	"brine/internal/yamlvalue"
	"brine/jobs"
)

// arguments reads either of Salt's syntaxes. With idsOnly, a value can name a minion but cannot be a pattern.
func (r *reader) arguments(next *reaction, given *fields, idsOnly bool) error {
	args, positional, keywords := given.take("args"), given.take("arg"), given.take("kwarg")
	if args != nil && (positional != nil || keywords != nil) {
		return r.fault(args, "args cannot stand beside arg or kwarg: use one or the other")
	} else if args != nil {
		keywords = args
	}
	named, err := r.named(keywords, "the items of args and kwarg")
	if err != nil {
		return err
	}
	if next.kind == kindLocal && len(given.entries) > 0 {
		key := given.entries[0].Key
		if slices.Contains([]string{"ret", "ret_config", "ret_kwargs"}, key.Text) {
			return r.fault(key, "Brine has no returners: remove %s, and find the result with `ctl job list`", key.Text)
		}
		return r.fault(key, "a local reaction has no option %.80q: put the function's arguments under args", key.Text)
	}
	named.entries = slices.Concat(named.entries, given.entries)
	if idsOnly {
		err = r.checkIDs(positional, "")
		for i := 0; i < len(named.entries) && err == nil; i++ {
			err = r.checkIDs(named.entries[i].Item, "")
		}
	}
	if err == nil {
		err = r.addPositional(&next.call, positional)
	}
	for i := 0; i < len(named.entries) && err == nil; i++ {
		err = r.addKeyword(&next.call, named.entries[i].Key, named.entries[i].Key.Text, named.entries[i].Item)
	}
	return err
}

func (r *reader) addKeyword(call *jobs.Call, at *yamlvalue.Node, name string, node *yamlvalue.Node) error {
	item, err := r.holes.Value(node)
	if err == nil {
		err = call.AddKeyword(name, item)
	}
	if err != nil {
		return r.fault(at, "%v", err)
	}
	return nil
}

func (r *reader) addPositional(call *jobs.Call, node *yamlvalue.Node) error {
	if isNone(node) {
		return nil
	}
	items := node.Items
	if !isList(node) {
		items = []*yamlvalue.Node{node}
	}
	// Only by a filter such as json does the file ask for a value to be several arguments.
	if hole := r.holes.Whole(node); hole != nil && hole.Serialised {
		if list, spreads := hole.Value.(*value.List); spreads {
			for _, item := range list.Items {
				call.AddValue(item)
			}
			return nil
		}
	}
	for _, item := range items {
		if err := r.addWord(call, item); err != nil {
			return err
		}
	}
	return nil
}

// addWord makes a keyword of name=value only where the file spells the name.
func (r *reader) addWord(call *jobs.Call, node *yamlvalue.Node) error {
	text, isText := node.Value.(value.Text)
	name, rest, hasName := strings.Cut(string(text), "=")
	switch {
	case isText && !r.holes.In(node.Text):
		call.Add(jobs.Quoted, string(text))
	case hasName && isName(name) && !r.holes.In(name):
		item := &yamlvalue.Node{Value: value.Text(rest), Text: rest, Plain: true}
		if strings.IndexAny(rest, `[{"'`) == 0 {
			if parsed, err := yamlvalue.ParseTree(rest); err == nil {
				item = parsed
			}
		}
		return r.addKeyword(call, node, name, item)
	default:
		item, err := r.holes.Value(node)
		if err != nil {
			return r.fault(node, "%v", err)
		}
		call.AddValue(item)
	}
	return nil
}

func isName(text string) bool {
	return text != "" && !strings.ContainsFunc(text, func(char rune) bool { return char != '_' && !unicode.IsLetter(char) && !unicode.IsDigit(char) })
}
