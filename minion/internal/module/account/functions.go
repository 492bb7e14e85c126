package account

import (
	"context"
	"fmt"

	"brine/internal/function"
	"brine/internal/value"
	"brine/minion/internal/proc"
	"brine/minion/internal/registry"
	"brine/minion/internal/system/users"
)

// Functions returns the module's functions.
func Functions() []registry.Function { return functions(Open) }

func functions(open func(tree *proc.Tree, root string) (*Host, error)) []registry.Function {
	m := module{open: open, options: []function.Param{
		{Name: "root", Help: "A folder that holds another system, whose accounts to use instead."},
	}}
	return append(m.userFunctions(), m.groupFunctions()...)
}

type module struct {
	open    func(tree *proc.Tree, root string) (*Host, error)
	options []function.Param
}

// query defines a function that returns a value.
func (m module) query(name, help string, run func(context.Context, *Host, function.Args) (value.Value, error), params ...function.Param) registry.Function {
	return registry.Function{
		Spec: function.Spec{Name: name, Help: help, Params: params, Options: m.options},
		Run: func(ctx context.Context, call *registry.Call) (value.Value, error) {
			host, err := m.open(call.Tree, call.Text("root"))
			if err != nil {
				return nil, err
			}
			return run(ctx, host, call.Args)
		},
	}
}

// change defines a function that returns True, or fails.
func (m module) change(name, help string, run func(context.Context, *Host, function.Args) error, params ...function.Param) registry.Function {
	return m.query(name, help, func(ctx context.Context, host *Host, args function.Args) (value.Value, error) {
		if err := run(ctx, host, args); err != nil {
			return nil, err
		}
		return value.Bool(true), nil
	}, params...)
}

func required(name string, kind function.Type, help string) function.Param {
	return function.Param{Name: name, Type: kind, Required: true, Help: help}
}

func flag(name, help string) function.Param {
	return function.Param{Name: name, Type: function.Bool, Help: help}
}

func refreshParam() function.Param {
	return flag("refresh", "Has no effect, as nothing is cached.")
}

// IDArgument returns nil for an id that was not given.
func IDArgument(args function.Args, name string) (*users.ID, error) {
	if !args.Has(name) {
		return nil, nil
	}
	number := args.Int(name)
	if number < 0 || number > MaxID {
		return nil, fmt.Errorf("%s must be from 0 to %d", name, int64(MaxID))
	}
	return new(users.ID(number)), nil
}

func textList(texts []string) *value.List {
	list := value.NewList()
	for _, text := range texts {
		list.Items = append(list.Items, value.TextOrBytes(text))
	}
	return list
}
