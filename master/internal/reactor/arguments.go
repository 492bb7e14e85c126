package reactor

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"brine/internal/language/render"
	"brine/internal/language/render/taint"
	"brine/internal/language/yamlvalue"
	"brine/internal/module/grainedit"
	"brine/internal/value"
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
	if _, edits := grainedit.Find(next.call.Function); edits && next.kind == kindLocal {
		all := &yamlvalue.Node{Items: []*yamlvalue.Node{positional}, Entries: named.entries}
		if err := r.checkGrainEdit(all); err != nil {
			return err
		}
	}
	if idsOnly {
		err = r.checkIDs(positional, "")
		for i := 0; i < len(named.entries) && err == nil; i++ {
			err = r.checkIDs(named.entries[i].Item, "")
		}
	}
	var words wordList
	if err == nil {
		err = r.addPositional(&words, positional)
	}
	for i := 0; i < len(named.entries) && err == nil; i++ {
		err = r.addKeyword(&words, named.entries[i].Key, named.entries[i].Key.Text, named.entries[i].Item)
	}
	if err != nil {
		return err
	}
	if next.kind == kindLocal {
		err = words.check(next.call.Function, r.holes.Foreign())
	}
	if err == nil {
		err = words.addTo(&next.call)
	}
	if err != nil {
		return &render.Error{Place: next.place, Cause: err}
	}
	return nil
}

// checkGrainEdit refuses an edit of grains whose arguments are not written literally in the file. The master approves
// such an edit, so an event could otherwise choose a minion's pillar. Numbers from an event are not marked as foreign,
// so every printed value is refused.
func (r *reader) checkGrainEdit(node *yamlvalue.Node) error {
	if node == nil {
		return nil
	}
	if r.holes.In(node.Text) {
		return r.fault(node, "an edit of grains cannot come from a value, or an event could choose a minion's pillar: "+
			"write it out, in an if for each case, or set the grain in a state, whose change waits for approval")
	}
	var err error
	for _, item := range node.Items {
		err = cmp.Or(err, r.checkGrainEdit(item))
	}
	for _, entry := range node.Entries {
		err = cmp.Or(err, r.checkGrainEdit(entry.Key), r.checkGrainEdit(entry.Item))
	}
	return err
}

// word is one argument. If it is Quoted, none of it comes from the event.
type word struct {
	form jobs.Form
	name string
	item value.Value
}

type wordList []word

// check refuses a call that would run an event's text, and notes in a state run's pillar which text is the event's.
func (words wordList) check(function string, foreign *taint.Store) error {
	var args []value.Value
	keywords := value.NewMap()
	for _, each := range words {
		switch name, rest, hasName := strings.Cut(value.Str(each.item), "="); {
		case each.form == jobs.Keyword:
			keywords.Set(each.name, each.item)
		case each.form == jobs.Quoted && hasName && isName(name):
			keywords.Set(name, value.Text(rest))
		default:
			args = append(args, each.item)
		}
	}
	err := foreign.CheckCall(function, args, keywords)
	for i, each := range words {
		if each.form == jobs.Keyword && each.name == "pillar" {
			words[i].item, _ = keywords.Get(each.name)
		}
	}
	return err
}

func (words wordList) addTo(call *jobs.Call) error {
	for _, each := range words {
		switch each.form {
		case jobs.Keyword:
			if err := call.AddKeyword(each.name, each.item); err != nil {
				return err
			}
		case jobs.Positional:
			call.AddValue(each.item)
		default:
			call.Add(each.form, value.Str(each.item))
		}
	}
	return nil
}

func (r *reader) addKeyword(words *wordList, at *yamlvalue.Node, name string, node *yamlvalue.Node) error {
	item, err := r.holes.Value(node)
	if err != nil {
		return r.fault(at, "%v", err)
	}
	*words = append(*words, word{jobs.Keyword, name, item})
	return nil
}

func (r *reader) addPositional(words *wordList, node *yamlvalue.Node) error {
	if isNone(node) {
		return nil
	}
	items := node.Items
	if !isList(node) {
		items = []*yamlvalue.Node{node}
	}
	// A value becomes several arguments only if the file asks for that, with a filter such as json.
	if hole := r.holes.Whole(node); hole != nil && hole.Serialised {
		if list, spreads := hole.Value.(*value.List); spreads {
			for _, item := range list.Items {
				*words = append(*words, word{form: jobs.Positional, item: item})
			}
			return nil
		}
	}
	for _, item := range items {
		if err := r.addWord(words, item); err != nil {
			return err
		}
	}
	return nil
}

// addWord makes a keyword of name=value only where the file spells the name.
func (r *reader) addWord(words *wordList, node *yamlvalue.Node) error {
	text, isText := node.Value.(value.Text)
	name, rest, hasName := strings.Cut(string(text), "=")
	switch {
	case isText && !r.holes.In(node.Text):
		*words = append(*words, word{form: jobs.Quoted, item: text})
	case hasName && isName(name) && !r.holes.In(name):
		item := &yamlvalue.Node{Value: value.Text(rest), Text: rest, Plain: true}
		if strings.IndexAny(rest, `[{"'`) == 0 {
			if parsed, err := yamlvalue.ParseTree(rest); err == nil {
				item = parsed
			}
		}
		return r.addKeyword(words, node, name, item)
	default:
		item, err := r.holes.Value(node)
		if err != nil {
			return r.fault(node, "%v", err)
		}
		*words = append(*words, word{form: jobs.Positional, item: item})
	}
	return nil
}

func isName(text string) bool {
	return text != "" && !strings.ContainsFunc(text, func(char rune) bool {
		return char != '_' && !unicode.IsLetter(char) && !unicode.IsDigit(char)
	})
}
