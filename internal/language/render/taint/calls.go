package taint

import (
	"cmp"
	"runtime"
	"slices"
	"strings"

	"brine/internal/language/yamlvalue"
	"brine/internal/module/minequery"
	"brine/internal/value"
)

// call is a function with its arguments.
type call struct {
	args     []value.Value
	keywords *value.Map
}

// arg returns the argument at a position, or else the one with a name, or nil.
func (c call) arg(position int, name string) value.Value {
	if position < len(c.args) {
		return c.args[position]
	}
	return get(c.keywords, name)
}

// get returns the item under the first of names that a map has, or nil.
func get(entries *value.Map, names ...string) value.Value {
	for _, name := range names {
		if item, found := entries.Get(name); found && item != (value.None{}) {
			return item
		}
	}
	return nil
}

// spread turns a list into a call: maps in it are keyword arguments, and everything else is positional.
func spread(v value.Value) call {
	c := call{keywords: value.NewMap()}
	for _, item := range value.Items(v) {
		keywords, isMap := item.(*value.Map)
		if !isMap {
			c.args = append(c.args, item)
		}
		for key, item := range keywords.All() {
			c.keywords.Put(key, item)
		}
	}
	return c
}

// checker checks calls and states, and keeps the first error.
type checker struct {
	*Store
	err error
}

func (c *checker) note(err error) { c.err = cmp.Or(c.err, err) }

// CheckCall refuses a call of a minion's function in which foreign text would be run: by a shell, by Jinja, or as
// the name of another function. It follows the functions that run other functions or states.
// It also labels each pillar= in place, for Unlabel. The arguments are plain values.
func (s *Store) CheckCall(function string, args []value.Value, keywords *value.Map) error {
	if s.IsEmpty() {
		return nil
	}
	c := &checker{Store: s}
	c.call(function, call{args, keywords})
	return c.err
}

// call needs a case for each function that runs a command or another function. A test compares it with the catalog.
func (c *checker) call(function string, given call) {
	c.note(c.CheckSpelt(function, "the name of a function"))
	switch function {
	case "cmd.run", "cmd.shell", "cmd.run_all", "cmd.run_stdout", "cmd.run_stderr", "cmd.retcode":
		c.names(given.keywords)
		c.command(given.arg(0, "cmd"), given.keywords)
	case "cmd.script":
		c.names(given.keywords)
		c.script(textOf(given.arg(0, "source")), textOf(given.arg(1, "args")), given.keywords)
	case "state.single":
		name := value.NewMap().Set("name", cmp.Or[value.Value](given.arg(1, "name"), value.None{}))
		c.state(textOf(given.arg(0, "fun")), spread(value.NewList(given.keywords, name)).keywords)
	case "state.low":
		data := c.mapOf(given.arg(0, "data"))
		c.note(c.CheckSpelt(textOf(get(data, "state")), "the module of a state"))
		c.state(textOf(get(data, "state"))+"."+textOf(get(data, "fun")), data)
	case "state.high":
		c.high(c.mapOf(given.arg(0, "data")))
	case "state.template_str":
		c.template(given.arg(0, "tem"))
	case "slsutil.renderer":
		c.template(given.arg(0, "path"))
		c.template(given.arg(1, "string"))
	case "state.template":
		c.fileToRun(textOf(given.arg(0, "tem")), "template to render")
	case "cp.get_template":
		c.fileToRun(textOf(given.arg(0, "path")), "template to render")
	case "schedule.add", "schedule.modify":
		c.scheduled(given.keywords)
	case "mine.send":
		inner := call{given.args[min(1, len(given.args)):], given.keywords}
		c.call(cmp.Or(textOf(get(given.keywords, "mine_function")), textOf(given.arg(0, "name"))), inner)
	case "mine.update":
		// The argument is a map of definitions, or a list of names.
		entries := spread(given.arg(1, "mine_functions"))
		for _, name := range entries.args {
			c.call(textOf(name), call{})
		}
		for name, written := range entries.keywords.All() {
			definition := minequery.Define(textOf(name), written)
			c.call(definition.Function(), call{definition.Args, definition.Keywords})
		}
	}
	if pillar := get(given.keywords, "pillar"); strings.HasPrefix(function, "state.") && c.In(pillar) {
		// Change the map in place, since keywords may be only a copy of what is sent.
		labelled := cmp.Or(c.mapOf(pillar), value.NewMap())
		c.label(labelled)
		given.keywords.Set("pillar", labelled)
	}
}

// template refuses any foreign text in an argument that gives a template.
func (c *checker) template(argument value.Value) {
	if c.In(argument) {
		c.note(refuse("would be rendered as a template: pass it in pillar, or as a variable"))
	}
}

// fileToRun checks the path or URL of a script or a template. Foreign text may pick a file within a folder that is
// written out, but may not start the path or climb out of the folder.
func (c *checker) fileToRun(path, what string) {
	if pieces := c.Pieces(path); len(pieces) > 0 && pieces[0].Origin != nil {
		c.note(refuse("cannot name the " + what + ": write each out, in an if for each case"))
	}
	c.note(c.CheckPath(path))
}

// mapOf returns an argument that is a map. Functions also accept a map as text, in which foreign text could add keys.
func (c *checker) mapOf(v value.Value) *value.Map {
	if text := textOf(v); text != "" {
		addsKeys := func(piece string) bool { return !isPlain(piece) || strings.Contains(piece, ",") }
		if len(c.Pieces(text)) > 1 && c.anyForeign(text, addsKeys) {
			c.note(refuse("would be read as YAML: write the argument as a map, without quotes around it"))
		}
		parsed, err := yamlvalue.Parse(text)
		if _, isMap := parsed.(*value.Map); c.Has(text) && (err != nil || !isMap) {
			c.note(refuse("is no map, which this argument must be"))
		} else if c.Has(text) {
			parsed = c.Mark(parsed)
		}
		v = parsed
	}
	entries, _ := v.(*value.Map)
	return entries
}

// names refuses arguments whose names are foreign.
func (c *checker) names(arguments *value.Map) {
	for name := range arguments.All() {
		c.note(c.CheckSpelt(textOf(name), "the name of an argument"))
	}
}

func (c *checker) scheduled(options *value.Map) {
	c.names(options)
	keywords := c.mapOf(get(options, "job_kwargs", "kwargs"))
	inner := call{value.Items(get(options, "job_args", "args")), keywords}
	function := get(options, "function", "fun", "func")
	if function == nil && (c.In(value.NewList(inner.args...)) || c.In(keywords)) {
		c.note(refuse("may go to a command here: name the entry's function too"))
	}
	c.call(textOf(function), inner)
}

// command checks a command line, and the options that it runs with.
func (c *checker) command(command value.Value, options *value.Map) {
	text := textOf(command)
	c.note(c.checkCommand(text, simpleCommand{}, c.shell(options)))
	if get(options, "template") != nil {
		c.note(c.checkTemplate(text))
	}
	// A shell that is given nothing else runs its input.
	words := slices.DeleteFunc(strings.Fields(text), func(word string) bool { return word[0] == '-' })
	if len(words) > 0 && slices.Contains(unixShells, programName(words[len(words)-1])) {
		c.note(c.checkCommand(textOf(get(options, "stdin")), simpleCommand{}, true))
	}
}

func (c *checker) script(source, arguments string, options *value.Map) {
	c.fileToRun(source, "script to run")
	// It is not known here where the script prints its variables, nor what language it is in.
	if get(options, "template") != nil {
		for _, name := range []string{"defaults", "context"} {
			mapTexts(c.mapOf(get(options, name)), func(text string) string {
				if slices.ContainsFunc(c.Pieces(text), isLoose) {
					c.note(refuse("would be written into a script: " +
						"pass it in env or stdin, or in args with the filter quote"))
				}
				return text
			})
		}
	}
	c.note(c.checkCommand(arguments, simpleCommand{hasProgram: true}, c.shell(options)))
}

func isLoose(piece Piece) bool {
	return piece.Origin != nil && piece.Origin.Kind != Quoted && !isPlain(piece.Text)
}

// shell checks the options that choose what a command line runs, and reports whether its shell is one of Unix.
func (c *checker) shell(options *value.Map) (unix bool) {
	for _, name := range []string{"shell", "prepend_path"} {
		c.note(c.CheckSpelt(textOf(get(options, name)), "the "+name+" of a command"))
	}
	env := get(options, "env")
	// As one text, env is split at commas, or read as YAML.
	if c.anyForeign(textOf(env), func(piece string) bool { return !isPlain(piece) || strings.Contains(piece, ",") }) {
		c.note(refuse("could add variables to env: write it as a map, such as {NAME: value}"))
	}
	variables := spread(env)
	for name := range variables.keywords.All() {
		variables.args = append(variables.args, name)
	}
	for _, entry := range variables.args {
		name, _, _ := strings.Cut(textOf(entry), "=")
		c.note(c.CheckSpelt(name, "the name of a variable in env"))
	}
	if shell := textOf(get(options, "shell")); shell != "" {
		return slices.Contains(unixShells, programName(shell))
	}
	return runtime.GOOS != "windows"
}
