// Package mine has the mine.* functions, through which minions share the results of functions with one another.
// The daemon also runs an Updater, which sends the results of the mine_functions at their interval.
package mine

import (
	"cmp"
	"context"
	"errors"

	"brine/minion/internal/module"

	"brine/internal/function"
	"brine/internal/module/minequery"
	"brine/internal/value"
	"brine/minion/internal/scope"
	"brine/proto"
)

// functionsKey names the definitions, in the configuration and in the pillar.
const functionsKey = "mine_functions"

// Mine is the minion's side of the mine.
type Mine struct {
	Scopes *scope.Opener
	Store  Store
}

// Module returns the functions. master is nil where there is no daemon, and the mine is then a local file.
func Module(scopes *scope.Opener, master Master) module.Module {
	m := &Mine{Scopes: scopes, Store: master}
	if master == nil {
		m.Store = Local{Scopes: scopes}
	}
	const reads = function.ReadOnly | function.ReturnsPillar
	return module.Module{Functions: module.Functions{
		function.Define(function.Spec{
			Name: "mine.get", Help: "Return the entries that minions have put in the mine.",
			Example: "'web*' network.ip_addrs", Traits: reads,
		}, m.get),
		function.Define(function.Spec{
			Name: "mine.update", Help: "Run the mine_functions, and store their results in the mine.",
			Traits: function.CallsOthers,
		}, m.update),
		function.Define(function.Spec{
			Name: "mine.send", Help: "Run one function, and store its result in the mine.",
			Example: "network.ip_addrs eth0", Traits: function.CallsOthers,
		}, m.send),
		function.Define(function.Spec{
			Name: "mine.delete", Help: "Delete one of this minion's entries from the mine.",
			Example: "network.ip_addrs",
		}, m.delete),
		function.Define(function.Spec{
			Name: "mine.flush", Help: "Delete all of this minion's entries from the mine.",
		}, m.flush),
		function.Define(function.Spec{
			Name: "mine.valid", Help: "List the mine_functions whose function exists.", Traits: reads,
		}, m.valid),
	}}
}

type getArgs struct {
	Tgt           value.Value `arg:"tgt,required" help:"Whose entries."`
	Fun           value.Value `arg:"fun,required" help:"The entry's name. With a list, or commas, the result is by name and then by minion."`
	TgtType       string      `arg:"tgt_type" help:"The type of tgt: glob unless given. It cannot go by pillar."`
	ExcludeMinion bool        `arg:"exclude_minion" default:"false" help:"Leave this minion out."`
	ExprForm      string      `arg:"expr_form,option" help:"An older name for tgt_type."`
}

func (m *Mine) get(ctx context.Context, call *module.Call, args *getArgs) (value.Value, error) {
	answer, err := minequery.NewAnswer(args.Fun)
	if err != nil {
		return nil, err
	}
	request := &proto.MineGet{TargetType: cmp.Or(args.TgtType, args.ExprForm, "glob"), Names: answer.Names}
	if request.Target, err = minequery.Target(args.Tgt, request.TargetType); err != nil {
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
			if args.ExcludeMinion && string(item.Minion) == m.Scopes.ID {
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
func (m *Mine) lendSecrets(call *module.Call, answer *minequery.Answer) {
	if !call.Indirect {
		return
	}
	named := answer.Result
	if len(answer.Names) == 1 {
		named = value.NewMap().Set(answer.Names[0], named)
	}
	m.Scopes.Secrets.Lend(call.Job, named)
}

func (m *Mine) configured(ctx context.Context, call *module.Call) (*value.Map, error) {
	opened, sources, err := m.Scopes.Open(ctx, call, scope.Request{})
	if err != nil {
		return nil, err
	}
	sources.Close()
	inPillar, _ := opened.Pillar.Get(functionsKey)
	return merged(m.Scopes.Config().Mine.Functions, inPillar)
}

func (m *Mine) chosen(ctx context.Context, call *module.Call, given value.Value) (*value.Map, error) {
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
	return nil, errors.New("mine_functions must be a map of definitions or a list of names, " +
		"such as [network.ip_addrs]")
}

type updateArgs struct {
	Clear     bool        `arg:"clear" default:"false" help:"Delete this minion's other entries."`
	Functions value.Value `arg:"mine_functions" help:"A map of definitions, or a list of names, in place of the configured ones."`
}

func (m *Mine) update(ctx context.Context, call *module.Call, args *updateArgs) (value.Value, error) {
	definitions, err := m.chosen(ctx, call, args.Functions)
	if err != nil || definitions.Len() == 0 {
		return value.None{}, err
	}
	request, failures := gather(definitions, func(d minequery.Definition) (proto.MineEntry, error) {
		return m.evaluate(ctx, call, d)
	})
	request.Clear = args.Clear
	return value.Bool(true), errors.Join(failures, m.writeEach(ctx, request))
}

type sendArgs struct {
	Name      string                         `arg:"name,required" help:"The entry's name, which is the function's unless mine_function is given."`
	Args      []value.Value                  `arg:"arg,rest" help:"The function's arguments."`
	Function  string                         `arg:"mine_function,option" help:"The function to run."`
	Allow     function.Optional[value.Value] `arg:"allow_tgt,option" help:"Only minions that match this may read the entry."`
	AllowType string                         `arg:"allow_tgt_type,option" help:"The type of allow_tgt: glob unless given."`
	Keywords  *value.Map                     `arg:"keyword,keywords" help:"The function's keyword arguments."`
}

func (m *Mine) send(ctx context.Context, call *module.Call, args *sendArgs) (value.Value, error) {
	d := minequery.Definition{
		Name: args.Name, MineFunction: args.Function, Args: args.Args, Keywords: args.Keywords,
		Allow: args.Allow.Or(nil), AllowType: value.TextOrBytes(args.AllowType),
	}
	entry, err := m.evaluate(ctx, call, d)
	if err != nil {
		return nil, notUpdated(d.Name, err)
	}
	return value.Bool(true), m.write(ctx, &proto.MineWrite{Put: []proto.MineEntry{entry}})
}

type deleteArgs struct {
	Fun string `arg:"fun,required" help:"The entry's name."`
}

func (m *Mine) delete(ctx context.Context, _ *module.Call, args *deleteArgs) (value.Value, error) {
	return value.Bool(true), m.write(ctx, &proto.MineWrite{Delete: []string{args.Fun}})
}

func (m *Mine) flush(ctx context.Context, _ *module.Call, _ *function.NoArgs) (value.Value, error) {
	return value.Bool(true), m.write(ctx, &proto.MineWrite{Clear: true})
}

func (m *Mine) valid(ctx context.Context, call *module.Call, _ *function.NoArgs) (value.Value, error) {
	definitions, err := m.configured(ctx, call)
	if err != nil || definitions.Len() == 0 {
		return value.None{}, err
	}
	valid := value.NewMap()
	for name, written := range definitions.All() {
		d := minequery.Define(value.Str(name), written)
		if m.Scopes.Functions.Get(d.Function()) == nil {
			continue
		}
		if d.MineFunction != "" {
			arguments := value.NewList(d.Args...)
			for key, argument := range d.Keywords.All() {
				arguments.Items = append(arguments.Items, value.NewMap().Set(value.Str(key), argument))
			}
			written = value.NewMap().Set(d.MineFunction, arguments)
		}
		valid.Put(name, written)
	}
	return valid, nil
}
