package sls

import (
	"slices"
	"strings"

	"brine/internal/language/render"
	"brine/internal/language/yamlvalue"
	"brine/internal/value"
)

// declaration is an id in an SLS file, with the states under it.
type declaration struct {
	id     string
	file   render.File
	place  render.Place
	blocks []*block
}

// block is the part of a declaration that belongs to one state module.
type block struct {
	module string
	// function may be empty under `extend`.
	function  string
	place     render.Place
	arguments arguments
	// functionAt is how many arguments come before the function's name in high data.
	functionAt int
}

type argument struct {
	name  string
	value value.Value
	place render.Place
	// references are the items of a requisite, and names those of `names`.
	references []reference
	names      []namedItem
	// adopted is set if the argument was copied by `use`. extended is set once its
	// value is a private list, to which `extend` may append.
	adopted, extended bool
}

type namedItem struct {
	name      string
	overrides arguments
}

// arguments may have a name twice. The last one counts.
type arguments []argument

func (list arguments) find(name string) *argument {
	for at := len(list) - 1; at >= 0; at-- {
		if list[at].name == name {
			return &list[at]
		}
	}
	return nil
}

func (d *declaration) block(module string) *block {
	if at := slices.IndexFunc(d.blocks, func(b *block) bool { return b.module == module }); at >= 0 {
		return d.blocks[at]
	}
	return nil
}

// parser reads the parts of one file into a Tree.
type parser struct {
	*Tree
	file  render.File
	place func(*yamlvalue.Node) render.Place
}

func (p parser) malformed(node *yamlvalue.Node, format string, args ...any) {
	p.fail(Malformed, p.place(node), format, args...)
}

// list returns the items of a list, which a template may have left empty.
func (p parser) list(node *yamlvalue.Node, what string) []*yamlvalue.Node {
	if _, isList := node.Value.(*value.List); !isList && !isNone(node.Value) {
		p.malformed(node, "%.80s must be a list: put a dash before each item", what)
	}
	return node.Items
}

func isNone(v value.Value) bool { return v == value.None{} }

func isWord(node *yamlvalue.Node) bool { return value.IsScalar(node.Value) && !isNone(node.Value) }

// spelling returns a scalar as it was written, so that 1.10 is not 1.1.
func spelling(node *yamlvalue.Node) string {
	if node.Plain {
		return node.Text
	}
	return value.Str(node.Value)
}

func (p parser) declaration(entry yamlvalue.Entry) *declaration {
	d := &declaration{id: spelling(entry.Key), file: p.file, place: p.place(entry.Key)}
	switch body := entry.Item.Value.(type) {
	case *value.Map:
		p.blocks(d, entry.Item)
		return d
	case value.Text:
		if module, function, dotted := strings.Cut(string(body), "."); dotted {
			d.blocks = []*block{{module: module, function: function, place: p.place(entry.Item)}}
			return d
		}
	}
	p.malformed(entry.Key, "the id %.200q must have a state under it, such as file.managed", d.id)
	return d
}

func (p parser) blocks(d *declaration, body *yamlvalue.Node) {
	// Salt numbers an id's long declarations before its dotted ones.
	for _, dotted := range []bool{false, true} {
		for _, entry := range body.Entries {
			switch key := spelling(entry.Key); {
			case strings.Contains(key, ".") != dotted:
			case strings.HasPrefix(key, "__") && !p.isTrustedKey(entry.Key, "a key that starts with __"):
			case key == "__sls__":
				d.file.SLS = spelling(entry.Item)
			case key == "__env__":
				d.file.Env = spelling(entry.Item)
			case !strings.HasPrefix(key, "__"):
				p.block(d, key, entry)
			}
		}
	}
}

func (p parser) block(d *declaration, key string, entry yamlvalue.Entry) {
	b := &block{place: p.place(entry.Key)}
	b.module, b.function, _ = strings.Cut(key, ".")
	switch _, isList := entry.Item.Value.(*value.List); {
	case isNone(entry.Item.Value):
		p.malformed(entry.Key, "%.80s has a colon and no arguments: remove the colon, or put [] after it", key)
		return
	case !isList:
		p.malformed(entry.Key, "the arguments of %.80s must be a list: put a dash before each", key)
		return
	case d.block(b.module) != nil:
		p.malformed(entry.Key, "the id %.200q has two %.80s states: give each an id of its own", d.id, b.module)
		return
	}
	b.functionAt = -1
	for _, item := range entry.Item.Items {
		word, isText := item.Value.(value.Text)
		switch {
		case !isText:
			b.arguments = p.appendArguments(b.arguments, item)
		case b.function != "" || strings.ContainsAny(string(word), " :"):
			// The message does not quote the item, which may hold a secret.
			p.malformed(item, "this item of %.80s is neither its one function nor an argument: "+
				"write NAME: VALUE, with a space after the colon", key)
		default:
			b.function, b.functionAt = string(word), len(b.arguments)
		}
	}
	if b.functionAt < 0 {
		b.functionAt = len(b.arguments)
	}
	d.blocks = append(d.blocks, b)
}

// appendArguments reads one item of a state's list. It skips an empty item, as templates often leave.
func (p parser) appendArguments(list arguments, item *yamlvalue.Node) arguments {
	if _, isMap := item.Value.(*value.Map); !isMap && value.Truthy(item.Value) {
		p.malformed(item, "an argument must be NAME: VALUE, and this is %s", item.Value.TypeName())
	}
	for _, entry := range item.Entries {
		if len(list) > MaxArguments {
			break
		} else if len(list) == MaxArguments {
			p.malformed(entry.Key, "a state has at most %d arguments", MaxArguments)
		}
		if !p.isTrustedKey(entry.Key, "the name of an argument") {
			continue
		}
		arg := argument{name: spelling(entry.Key), value: entry.Item.Value, place: p.place(entry.Key)}
		if arg.name == "names" {
			arg.names = p.names(entry.Item)
		} else if _, _, isRequisite := requisiteNamed(arg.name); isRequisite {
			arg.references = p.references(arg.name, entry)
		}
		list = append(list, arg)
	}
	return list
}

func (p parser) names(list *yamlvalue.Node) (names []namedItem) {
	if isNone(list.Value) {
		p.malformed(list, "names is empty: give it a list, or remove it")
	}
	seen := map[string]bool{}
	for _, item := range p.list(list, "names") {
		var named namedItem
		switch {
		case isWord(item):
			named.name = spelling(item)
		case len(item.Entries) == 1:
			named.name = spelling(item.Entries[0].Key)
			for _, override := range p.list(item.Entries[0].Item, "what follows a name") {
				named.overrides = p.appendArguments(named.overrides, override)
			}
		default:
			p.malformed(item, "each item of names must be a name, or a name with a list of arguments indented under it")
			continue
		}
		if !seen[named.name] {
			seen[named.name] = true
			names = append(names, named)
		}
	}
	return names
}
