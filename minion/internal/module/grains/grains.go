// Package grains provides the functions that read and change grains.
package grains

import (
	"context"
	"fmt"
	"slices"

	"brine/internal/function"
	"brine/internal/module/grainedit"
	"brine/internal/value"
	"brine/minion/internal/grains"
	"brine/minion/internal/registry"
)

type module struct {
	store        *grains.Store
	reloadStatic func() (*value.Map, error)
}

// Functions returns grains.* and saltutil.refresh_grains, which calls
// reloadStatic to read the grains in the configuration again.
func Functions(store *grains.Store, reloadStatic func() (*value.Map, error)) []registry.Function {
	m := module{store, reloadStatic}
	refresh := registry.Function{Run: m.refresh, Spec: function.Spec{
		Name: "saltutil.refresh_grains", Help: "Read the grains again, from the host and the configuration.",
		Options: []function.Param{grainedit.RefreshPillarParam()}, Traits: function.Urgent,
	}}
	return slices.Concat(m.writers(), []registry.Function{refresh})
}

func (m module) refresh(ctx context.Context, _ *registry.Call) (value.Value, error) {
	static, err := m.reloadStatic()
	if err == nil {
		err = m.store.CheckStatic(static)
	}
	if err == nil {
		err = m.store.ReloadFile()
	}
	if err != nil {
		return nil, fmt.Errorf("the grains were not refreshed: %w", err)
	}
	m.store.SetStatic(static)
	m.store.Refresh()
	m.store.Resolve(ctx)
	return value.Bool(true), nil
}

func (m module) writers() (functions []registry.Function) {
	for _, writer := range grainedit.Functions() {
		run := func(ctx context.Context, call *registry.Call) (value.Value, error) {
			var result grainedit.Result
			err := m.store.Update(ctx, func(all, saved *value.Map) (err error) {
				result, err = writer.Edit(call.Args, all, saved)
				return err
			})
			if err != nil {
				return nil, err
			}
			if result.Refused {
				call.Retcode = 1
			}
			return result.Value, nil
		}
		functions = append(functions, registry.Function{Spec: writer.Spec, Run: run})
	}
	return functions
}
