package scope

import (
	"cmp"
	"context"
	"fmt"
	"runtime/debug"

	"brine/minion/internal/module"

	"brine/internal/language/render"
	"brine/internal/value"
	"brine/minion/internal/registry"
)

// maxCallDepth bounds the functions that call one another through templates and states.
const maxCallDepth = 16

type depthKey struct{}

// host runs the minion's functions as a part of one job. It implements render.Host.
type host struct {
	*Opener
	call *module.Call
	// scope, if set, is given the changes that functions make to the grains.
	scope *render.Scope
	// functions, if set, is used in place of the minion's registry.
	functions *registry.Registry
}

func (h *host) table() *registry.Registry { return cmp.Or(h.functions, h.Functions) }

// UseExtensions gives a scope that was opened for call other extensions than the installed ones.
func (o *Opener) UseExtensions(scope *render.Scope, call *module.Call, extensions registry.Extensions) {
	scope.Host = &host{Opener: o, call: call, scope: scope, functions: o.Functions.With(extensions)}
}

func (h *host) Has(name string) bool { return h.table().Get(name) != nil }

// Withheld implements render.Withholder.
func (h *host) Withheld(name string) error { return h.table().Withheld(name) }

// Names implements render.Lister.
func (h *host) Names() []string { return h.table().Names() }

func (h *host) Call(
	ctx context.Context, name string, args []value.Value, keywords *value.Map,
) (result value.Value, retcode int, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			h.Log.Error().Str("fun", name).Str("panic", fmt.Sprint(cause)).
				Str("stack", string(debug.Stack())).Msg("a function panicked")
			result, retcode = nil, 1
			err = fmt.Errorf("%s failed on a fault in Brine; the minion's log has the details", name)
		}
	}()
	function := h.table().Get(name)
	if function == nil {
		return nil, 1, h.table().Unknown(name)
	}
	depth, _ := ctx.Value(depthKey{}).(int)
	if depth == maxCallDepth {
		return nil, 1, fmt.Errorf("functions call one another more than %d deep, at %s", maxCallDepth, name)
	}
	// Live stays nil, since what a template reads with cmd.run may be a secret.
	call := &module.Call{Job: h.call.Job, Tree: h.call.Tree, Indirect: true}
	bound, err := function.BindValues(args, keywords)
	if err != nil {
		return nil, 1, err
	}
	defer h.passOnGrains(h.Grains())
	ctx = context.WithValue(ctx, callerKey{}, h)
	if result, err = function.Run(context.WithValue(ctx, depthKey{}, depth+1), call, bound); err != nil {
		return nil, max(call.Retcode, 1), err
	}
	if call.TimedOut && call.Retcode == 0 {
		call.Retcode = 1
	}
	if result == nil {
		result = value.None{}
	}
	// A function may return a map that the minion goes on using, and a template may change what it gets.
	return value.Clone(result), call.Retcode, nil
}

// passOnGrains copies into the scope the changes that a function made to the grains.
// It edits the map in place, since a running template holds it.
func (h *host) passOnGrains(before *value.Map) {
	now := h.Grains()
	if h.scope == nil || now == before {
		return
	}
	for name := range before.All() {
		if _, found := now.Lookup(name); !found {
			h.scope.Grains.Delete(name)
		}
	}
	for name, grain := range now.All() {
		if old, found := before.Lookup(name); !found || !value.Equal(old, grain) {
			h.scope.Grains.Put(name, value.Clone(grain))
		}
	}
}
