// Package mine provides mine.*, and keeps the minion's entries up to date.
package mine

import (
	"cmp"
	"context"
	"errors"

	"brine/internal/function"
	"brine/internal/module/minequery"
	"brine/internal/value"
	"brine/minion/internal/registry"
	"brine/minion/internal/scope"
	"brine/proto"
)

// functionsKey names the definitions, in the configuration and in the pillar.
const functionsKey = "mine_functions"

// Module is the minion's side of the mine.
type Module struct {
	Scopes *scope.Opener
	Store  Store
}

// Functions returns the module's functions.
func (m *Module) Functions() []registry.Function {
	text := func(name, help string) function.Param {
		return function.Param{Name: name, Type: function.Text, Help: help}
	}
	return []registry.Function{
		{Run: m.get, Spec: function.Spec{
			Name: "mine.get", Help: "Return the entries that minions have put in the mine.", Traits: function.ReadOnly,
			Params: []function.Param{
				{Name: "tgt", Type: function.Any, Required: true, Help: "Whose entries."},
				{Name: "fun", Type: function.Any, Required: true, Help: "The entry's name. With a list, or commas, the result is by name and then by minion."},
				text("tgt_type", "The type of tgt: glob unless given. It cannot go by pillar."),
				{Name: "exclude_minion", Type: function.Bool, Default: value.Bool(false), Help: "Leave this minion out."},
			},
			Options: []function.Param{text("expr_form", "An older name for tgt_type.")},
		}},
		{Run: m.update, Spec: function.Spec{
			Name: "mine.update", Help: "Run the mine_functions, and store their results in the mine.",
			Params: []function.Param{
				{Name: "clear", Type: function.Bool, Default: value.Bool(false), Help: "Delete this minion's other entries."},
				{Name: functionsKey, Type: function.Any, Help: "A map of definitions, or a list of names, in place of the configured ones."},
			},
		}},
		{Run: m.send, Spec: function.Spec{
			Name: "mine.send", Help: "Run one function, and store its result in the mine.",
			Params: []function.Param{{Name: "name", Type: function.Text, Required: true, Help: "The entry's name, which is the function's unless mine_function is given."}},
			Rest:   &function.Param{Name: "arg", Type: function.Any, Help: "The function's arguments."},
			Options: []function.Param{
				text("mine_function", "The function to run."),
				{Name: "allow_tgt", Type: function.Any, Help: "Only minions that match this may read the entry."},
				text("allow_tgt_type", "The type of allow_tgt: glob unless given."),
			},
			Keywords: &function.Param{Name: "keyword", Type: function.Any, Help: "The function's keyword arguments."},
		}},
		{Run: m.delete, Spec: function.Spec{
			Name: "mine.delete", Help: "Delete one of this minion's entries from the mine.",
			Params: []function.Param{{Name: "fun", Type: function.Text, Required: true, Help: "The entry's name."}},
		}},
		{Run: m.flush, Spec: function.Spec{Name: "mine.flush", Help: "Delete all of this minion's entries from the mine."}},
		{Run: m.valid, Spec: function.Spec{Name: "mine.valid", Help: "List the mine_functions whose function exists.", Traits: function.ReadOnly}},
	}
}

func (m *Module) get(ctx context.Context, call *registry.Call) (value.Value, error) {
	answer, err := minequery.NewAnswer(call.Value("fun"))
	if err != nil {
		return nil, err
	}
	request := &proto.MineGet{TargetType: cmp.Or(call.Text("tgt_type"), call.Text("expr_form"), "glob"), Names: answer.Names}
	if request.Target, err = minequery.Target(call.Value("tgt"), request.TargetType); err != nil {
		return nil, err
	}
	if err := request.Check(); err != nil {
		return nil, err
	}
	for {
		page, err := m.Store.Page(ctx, request)
		if err != nil {
			return nil, err
		}
		for _, item := range page.Items {
			if call.Bool("exclude_minion") && string(item.Minion) == m.Scopes.ID {
				continue
			}
			if err := answer.Add(item); err != nil {
				return nil, err
			}
		}
		if request.After = page.Next; page.Next == "" {
			m.lendSecrets(call, answer)
			return answer.Result, nil
		}
	}
}

// lendSecrets has a state run mask what it reads from the mine, by the entries' names and the keys in them.
func (m *Module) lendSecrets(call *registry.Call, answer *minequery.Answer) {
	if !call.Indirect {
		return
	}
	named := answer.Result
	if len(answer.Names) == 1 {
		named = value.NewMap().Set(answer.Names[0], named)
	}
	m.Scopes.Secrets.Lend(call.Job, named)
}

func (m *Module) configured(ctx context.Context, call *registry.Call) (*value.Map, error) {
	opened, sources, err := m.Scopes.Open(ctx, call, scope.Request{})
	if err != nil {
		return nil, err
	}
	sources.Close()
	inPillar, _ := opened.Pillar.Get(functionsKey)
	return merged(m.Scopes.Config().Mine.Functions, inPillar)
}

func (m *Module) chosen(ctx context.Context, call *registry.Call) (*value.Map, error) {
	given := call.Value(functionsKey)
	if !value.Truthy(given) {
		return m.configured(ctx, call)
	}
	switch given := given.(type) {
	case *value.Map:
		return given, nil
	case *value.List:
		definitions := value.NewMap()
		for _, name := range given.Items {
			definitions.Set(value.Str(name), value.None{})
		}
		return definitions, nil
	}
	return nil, errors.New("mine_functions must be a map of definitions or a list of names, such as [network.ip_addrs]")
}

func (m *Module) update(ctx context.Context, call *registry.Call) (value.Value, error) {
	definitions, err := m.chosen(ctx, call)
	if err != nil || definitions.Len() == 0 {
		return value.None{}, err
	}
	request, failures := gather(definitions, func(d definition) (proto.MineEntry, error) { return m.evaluate(ctx, call, d) })
	request.Clear = call.Bool("clear")
	return value.Bool(true), errors.Join(failures, m.writeEach(ctx, request))
}

func (m *Module) send(ctx context.Context, call *registry.Call) (value.Value, error) {
	d := definition{name: call.Text("name"), function: call.Text("mine_function"), args: call.Rest(), keywords: call.Keywords(), allowType: call.Value("allow_tgt_type")}
	if call.Has("allow_tgt") {
		d.allow = call.Value("allow_tgt")
	}
	entry, err := m.evaluate(ctx, call, d)
	if err != nil {
		return nil, notUpdated(d.name, err)
	}
	return value.Bool(true), m.write(ctx, &proto.MineWrite{Put: []proto.MineEntry{entry}})
}

func (m *Module) delete(ctx context.Context, call *registry.Call) (value.Value, error) {
	return value.Bool(true), m.write(ctx, &proto.MineWrite{Delete: []string{call.Text("fun")}})
}

func (m *Module) flush(ctx context.Context, _ *registry.Call) (value.Value, error) {
	return value.Bool(true), m.write(ctx, &proto.MineWrite{Clear: true})
}

func (m *Module) valid(ctx context.Context, call *registry.Call) (value.Value, error) {
	definitions, err := m.configured(ctx, call)
	if err != nil || definitions.Len() == 0 {
		return value.None{}, err
	}
	valid := value.NewMap()
	for name, written := range definitions.All() {
		d := define(value.Str(name), written)
		if m.Scopes.Functions.Get(cmp.Or(d.function, d.name)) == nil {
			continue
		}
		if d.function != "" {
			arguments := value.NewList(d.args...)
			for key, argument := range d.keywords.All() {
				arguments.Items = append(arguments.Items, value.NewMap().Set(value.Str(key), argument))
			}
			written = value.NewMap().Set(d.function, arguments)
		}
		valid.Put(name, written)
	}
	return valid, nil
}
