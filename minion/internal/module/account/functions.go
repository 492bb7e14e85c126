// Package account has the user and group functions and states. Package accounts does the work on the host.
package account

import (
	"context"
	"runtime"

	"brine/internal/function"
	"brine/internal/value"
	"brine/minion/internal/module"
	"brine/minion/internal/proc"
	"brine/minion/internal/system/accounts"
	"brine/minion/internal/system/users"
)

// system is the host whose accounts are managed. Tests replace open.
type system struct {
	open func(tree *proc.Tree, root string) (*accounts.Host, error)
}

// Module returns the functions and states.
func Module() module.Module {
	return system{func(tree *proc.Tree, root string) (*accounts.Host, error) {
		return accounts.Open(runtime.GOOS, tree, root)
	}}.module()
}

func (s system) module() module.Module {
	return module.Module{Functions: append(s.userFunctions(), s.groupFunctions()...), States: s.states()}
}

// rootArgs are taken by every function.
type rootArgs struct {
	Root function.Path `arg:"root,option" help:"A folder that holds another system, whose accounts to use instead."`
}

func (a rootArgs) root() string { return string(a.Root) }

// rooted is any struct that embeds rootArgs.
type rooted interface{ root() string }

type listArgs struct {
	Refresh bool `arg:"refresh" help:"Has no effect, as nothing is cached."`
	rootArgs
}

type handler[A any] = func(context.Context, *module.Call, A) (value.Value, error)

// query opens the accounts for a function that returns a value.
func query[A rooted](s system, run func(context.Context, *accounts.Host, A) (value.Value, error)) handler[A] {
	return func(ctx context.Context, call *module.Call, args A) (value.Value, error) {
		host, err := s.open(call.Tree, args.root())
		if err != nil {
			return nil, err
		}
		return run(ctx, host, args)
	}
}

// change opens the accounts for a function that returns True, or fails.
func change[A rooted](s system, run func(context.Context, *accounts.Host, A) error) handler[A] {
	return query(s, func(ctx context.Context, host *accounts.Host, args A) (value.Value, error) {
		if err := run(ctx, host, args); err != nil {
			return nil, err
		}
		return value.Bool(true), nil
	})
}

// optionalID returns nil for an id that is left to the system.
func optionalID(id function.Optional[int64]) *users.ID {
	if !id.Given {
		return nil
	}
	return new(users.ID(id.Value))
}
