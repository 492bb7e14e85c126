package file

import (
	"context"
	"slices"
	"strconv"

	"brine/minion/internal/system/safefs"

	"brine/internal/function"
	"brine/internal/value"
	"brine/minion/internal/module"
	"brine/minion/internal/proc"
	"brine/minion/internal/system/users"
)

// functionSet makes the module's functions.
type functionSet struct{ Options }

func (m functionSet) all() module.Functions {
	return slices.Concat(m.inspectFunctions(), m.contentFunctions(), m.searchFunctions(), m.manageFunctions(),
		accountFunctions())
}

// request is a call whose path has been resolved.
type request struct {
	*module.Call
	path  string
	users *users.Directory
	// limit bounds what is read into memory.
	limit int64
}

// withPath points to a struct of arguments that can say which of them is the path to work on.
type withPath interface{ subject() string }

type pathArg struct {
	Path string `arg:"path,required" help:"An absolute path, which may start with ~."`
}

func (a pathArg) subject() string { return a.Path }

// onPath defines a function that gets its path resolved.
func onPath[A withPath](
	m functionSet, spec function.Spec, handle func(context.Context, request, A) (value.Value, error),
) module.Function {
	return function.Define(spec, func(ctx context.Context, call *module.Call, args A) (value.Value, error) {
		r := request{Call: call, users: call.Tree.Users(), limit: proc.DefaultMaxOutput}
		if m.MaxOutput != nil {
			r.limit = m.MaxOutput()
		}
		var err error
		if r.path, err = safefs.Resolve(ctx, r.users, args.subject()); err != nil {
			return nil, err
		}
		result, err := handle(ctx, r, args)
		if err != nil {
			return nil, err
		}
		return result, nil
	})
}

// numberOrText gives an id, or a name that is only an id, as a number.
func numberOrText(id string) value.Value {
	if number, err := strconv.ParseUint(id, 10, 32); err == nil {
		return value.Int(number)
	}
	return value.TextOrBytes(id)
}
