// Package grainsmod provides the functions that read and change grains.
package grainsmod

import (
	"context"
	"fmt"
	"slices"

	"brine/internal/function"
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
		Options: []function.Param{refreshPillarParam()}, Urgent: true,
	}}
	return slices.Concat(m.readers(), m.writers(), []registry.Function{refresh})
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

func pathParam() function.Param {
	return function.Param{Name: "key", Type: function.Text, Required: true, Help: "The grain, or a path into one such as site:rack."}
}

func delimiterParam() function.Param {
	return function.Param{
		Name: "delimiter", Type: function.Text, Default: value.Text(value.DefaultDelimiter),
		Help: "What separates the steps of a path.",
	}
}

func refreshPillarParam() function.Param {
	return flag("refresh_pillar", "Accepted as in Salt; it has no effect.")
}

func flag(name, help string) function.Param {
	return function.Param{Name: name, Type: function.Bool, Help: help}
}
