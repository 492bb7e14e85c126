package taint

import (
	"cmp"
	"strings"

	"brine/internal/function"
	"brine/internal/value"
)

// CheckState is CheckCall for a state, whose arguments include name. pillar, which may be nil, is for contents_pillar.
func (s *Store) CheckState(function string, arguments, pillar *value.Map) error {
	if s.IsEmpty() {
		return nil
	}
	c := &checker{Store: s}
	c.state(function, arguments)
	if get(arguments, "template") != nil {
		for _, path := range value.Items(get(arguments, "contents_pillar")) {
			contents, _ := value.Traverse(pillar, textOf(path), textOf(get(arguments, "contents_delimiter")))
			c.templates(contents)
		}
	}
	return c.err
}

func (c *checker) state(function string, arguments *value.Map) {
	module, _, _ := strings.Cut(function, ".")
	c.note(c.CheckSpelt(module, "the module of a state"))
	c.names(arguments)
	for _, item := range value.Items(get(arguments, "names")) {
		c.named(function, item, arguments)
	}
	c.slots(arguments)
	c.conditions(arguments, module)
	name := get(arguments, "name")
	if get(arguments, "names") != nil {
		return
	}
	switch module {
	case "cmd":
		c.commandState(function, name, arguments)
		c.commandState(function, get(spread(get(arguments, "stateful")).keywords, "test_name"), arguments)
	case "cron":
		if strings.HasSuffix(function, ".present") {
			c.command(name, nil)
		}
	case "module":
		c.moduleState(name, arguments)
	case "schedule":
		c.scheduled(arguments)
	case "file":
		if get(arguments, "template") != nil {
			c.templates(get(arguments, "contents", "content", "text"))
			c.templateSources(get(arguments, "source", "sources"))
		}
	}
}

// named checks the state that one item of names stands for.
func (c *checker) named(function string, item value.Value, arguments *value.Map) {
	overrides, hasOverrides := item.(*value.Map)
	if !hasOverrides {
		overrides = value.NewMap().Set("name", item)
	}
	one := spread(arguments).keywords
	for name, more := range overrides.All() {
		if hasOverrides {
			one = spread(value.NewList(append([]value.Value{one.Set("name", name)}, value.Items(more)...)...)).keywords
		} else {
			one.Put(name, more)
		}
	}
	one.Delete(value.Text("names"))
	c.state(function, one)
}

// templateSources checks a source, or a list of them in which each may be a map of a source to its digest.
func (c *checker) templateSources(sources value.Value) {
	for _, item := range value.Items(sources) {
		c.fileToRun(textOf(item), "template to render")
		hashed, _ := item.(*value.Map)
		for source := range hashed.All() {
			c.fileToRun(textOf(source), "template to render")
		}
	}
}

func (c *checker) templates(contents value.Value) {
	for _, item := range value.Items(contents) {
		c.note(c.checkTemplate(textOf(item)))
	}
}

func (c *checker) commandState(function string, name value.Value, arguments *value.Map) {
	if !strings.HasSuffix(function, "script") {
		c.command(name, arguments)
		return
	}
	first, rest, _ := strings.Cut(textOf(name), " ")
	if get(arguments, "source") == nil && c.Has(textOf(name)[len(first):len(textOf(name))-len(rest)]) {
		c.note(refuse("cannot add arguments to a script: put it in args, through the filter quote"))
	}
	c.script(cmp.Or(textOf(get(arguments, "source")), first), cmp.Or(textOf(get(arguments, "args")), rest), arguments)
}

// moduleState reads both syntaxes of module.run.
func (c *checker) moduleState(name value.Value, arguments *value.Map) {
	listed, keywords := false, value.NewMap()
	for key, item := range arguments.All() {
		if label := textOf(key); strings.Contains(label, ".") {
			function, _, _ := strings.Cut(label, ":")
			c.call(function, spread(item))
			listed = true
		} else if label != "name" {
			keywords.Set(strings.TrimPrefix(label, "m_"), item)
		}
	}
	if !listed {
		more, _ := get(arguments, "kwargs").(*value.Map)
		c.call(textOf(name), spread(value.NewList(keywords, more)))
	}
}

func (c *checker) conditions(arguments *value.Map, module string) {
	options := arguments
	if module == "user" {
		// Its shell is the account's.
		options = nil
	}
	for _, name := range []string{"onlyif", "unless", "check_cmd"} {
		for _, item := range value.Items(get(arguments, name)) {
			if settings, isMap := item.(*value.Map); isMap {
				c.names(settings)
				c.call(textOf(get(settings, "fun")), call{value.Items(get(settings, "args")), settings})
			} else {
				c.note(c.checkCommand(textOf(item), simpleCommand{}, c.shell(options)))
			}
		}
	}
}

// slots refuses foreign text that makes a slot, names its function, or could add to its arguments.
func (c *checker) slots(v value.Value) {
	switch v := v.(type) {
	case *value.List:
		for _, item := range v.Items {
			c.slots(item)
		}
	case *value.Map:
		for _, item := range v.All() {
			c.slots(item)
		}
	case value.Text:
		if !strings.HasPrefix(string(v), function.SlotMark) {
			return
		}
		head, _, _ := strings.Cut(string(v), "(")
		addsArguments := func(piece string) bool { return !IsWord(piece) || strings.ContainsAny(piece, ",=") }
		if c.Has(head) || c.anyForeign(string(v), addsArguments) {
			c.note(refuse("cannot make a slot, and must be a plain name in one"))
		}
	}
}

// high checks what an SLS would render to.
func (c *checker) high(data *value.Map) {
	for id, body := range data.All() {
		blocks, _ := body.(*value.Map)
		switch textOf(id) {
		case "include", "exclude", "extend", "__exclude__", "__extend__":
			if c.In(id) || c.In(body) {
				c.note(refuse("cannot stand in the include, exclude or extend of state.high: " +
					"use state.apply with pillar"))
			}
			continue
		}
		name := value.NewMap().Set("name", id)
		if blocks == nil {
			c.state(textOf(body), name)
		}
		for key, items := range blocks.All() {
			given := spread(value.NewList(append([]value.Value{name}, value.Items(items)...)...))
			function := textOf(key)
			if len(given.args) > 0 {
				c.note(c.CheckSpelt(function, "the module of a state"))
				function += "." + textOf(given.args[0])
			}
			c.state(function, given.keywords)
		}
	}
}
