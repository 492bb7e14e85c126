package file

import (
	"context"
	"fmt"
	"io/fs"
	"slices"
	"strconv"

	"brine/minion/internal/system/safefs"

	"brine/internal/function"
	"brine/internal/value"
	"brine/minion/internal/proc"
	"brine/minion/internal/registry"
	"brine/minion/internal/system/users"
)

// functions returns the module's functions.
func functions(options Options) []registry.Function {
	m := functionSet{options}
	return slices.Concat(m.inspectFunctions(), m.contentFunctions(), m.searchFunctions(), m.manageFunctions(), accountFunctions())
}

type functionSet struct {
	Options
}

// request is a call whose first path has been resolved.
type request struct {
	*registry.Call
	path  string
	users *users.Directory
	limit int64
}

type pathHandler func(ctx context.Context, r request) (value.Value, error)

// onPath makes a function whose parameter of the given name is a path.
func (m functionSet) onPath(param string, spec function.Spec, handle pathHandler) registry.Function {
	return registry.Function{Spec: spec, Run: func(ctx context.Context, call *registry.Call) (value.Value, error) {
		r := request{Call: call, users: call.Tree.Users(), limit: proc.DefaultMaxOutput}
		if m.MaxOutput != nil {
			r.limit = m.MaxOutput()
		}
		var err error
		if r.path, err = safefs.Resolve(ctx, r.users, call.Text(param)); err != nil {
			return nil, err
		}
		result, err := handle(ctx, r)
		if err != nil {
			return nil, err
		}
		return result, nil
	}}
}

// define makes a function whose first parameter is a path.
func (m functionSet) define(name, help string, handle pathHandler, params ...function.Param) registry.Function {
	return m.onPath(params[0].Name, function.Spec{Name: name, Help: help, Params: params}, handle)
}

func flag(name, help string) function.Param {
	return function.Param{Name: name, Type: function.Bool, Help: help}
}

func pathParam() function.Param { return required("path", "An absolute path, which may start with ~.") }

func (r request) restTexts() []string { return texts(r.Rest()) }

func texts(items []value.Value) []string {
	all := make([]string, len(items))
	for i, item := range items {
		all[i] = value.AsText(item)
	}
	return all
}

// textList keeps the bytes of a name that is not UTF-8.
func textList(names []string) *value.List {
	list := value.NewList()
	for _, name := range names {
		list.Items = append(list.Items, value.TextOrBytes(name))
	}
	return list
}

// numberOrText gives an id, or a name that is only an id, as a number.
func numberOrText(id string) value.Value {
	if number, err := strconv.ParseUint(id, 10, 32); err == nil {
		return value.Int(number)
	}
	return value.TextOrBytes(id)
}

func parseMode(text string) (fs.FileMode, error) {
	mode := function.Mode(text).Bits()
	if mode == nil {
		return 0, fmt.Errorf("%.40q is not a mode: give it in octal, such as 0644", text)
	}
	return *mode, nil
}
