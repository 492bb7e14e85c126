// Package grains has the functions that change a minion's grains. Package grainedit declares the edits, and this
// one applies them to the store. The functions that read grains are in brine/internal/module/grains.
package grains

import (
	"context"

	"brine/internal/function"
	"brine/internal/module/grainedit"
	"brine/internal/value"
	"brine/minion/internal/grains"
	"brine/minion/internal/module"
)

// Module returns the functions. Each calls send before it returns, which tells
// the master, so that the operator's next command can target by the new grains.
func Module(store *grains.Store, send func(context.Context)) module.Module {
	var functions module.Functions
	for _, edit := range grainedit.Functions() {
		run := func(ctx context.Context, call *module.Call, args function.Args) (value.Value, error) {
			defer send(ctx)
			var result grainedit.Result
			err := store.Update(ctx, func(all, saved *value.Map) (err error) {
				result, err = edit.Edit(args, all, saved)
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
		functions = append(functions, module.Function{Spec: edit.Spec, Run: run})
	}
	return module.Module{Functions: functions}
}
