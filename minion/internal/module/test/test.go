// Package test has the test.* functions, which check that a minion works.
package test

import (
	"context"
	"fmt"
	"time"

	"brine/internal/function"
	"brine/internal/value"
	"brine/internal/version"
	"brine/minion/internal/registry"
)

const maxSleep = 30 * 24 * time.Hour

// Functions returns the module's functions.
func Functions() []registry.Function {
	return []registry.Function{
		constant("test.ping", "Return True, to show that the minion answers.", value.Bool(true)),
		constant("test.true", "Return True.", value.Bool(true)),
		constant("test.false", "Return False. The job still succeeds.", value.Bool(false)),
		constant("test.version", "Return the minion's version.", value.Text(version.Release)),
		{
			Spec: function.Spec{
				Name: "test.echo", Help: "Return a text exactly as it was given.", ReadOnly: true,
				Params: []function.Param{{Name: "text", Type: function.Text, Required: true, Help: "The text."}},
			},
			Run: func(_ context.Context, call *registry.Call) (value.Value, error) {
				return value.TextOrBytes(call.Text("text")), nil
			},
		},
		arguments("test.arg"),
		arguments("test.arg_clean"),
		{
			Spec: function.Spec{
				Name: "test.sleep", Help: "Wait, and then return True.",
				Params: []function.Param{{Name: "length", Type: function.Number, Required: true, Help: "How many seconds."}},
			},
			Run: sleep,
		},
		{
			Spec: function.Spec{
				Name: "test.exception", Help: "Panic inside the minion, to show that only this job fails.", ReadOnly: true,
				Params: []function.Param{{Name: "message", Type: function.Text, Default: value.Text("Test Exception"), Help: "What to panic with."}},
			},
			Run: func(_ context.Context, call *registry.Call) (value.Value, error) { panic(call.Text("message")) },
		},
	}
}

func constant(name, help string, result value.Value) registry.Function {
	return registry.Function{
		Spec: function.Spec{Name: name, Help: help, ReadOnly: true},
		Run:  func(context.Context, *registry.Call) (value.Value, error) { return result, nil },
	}
}

func arguments(name string) registry.Function {
	return registry.Function{
		Spec: function.Spec{
			Name: name, Help: "Return the arguments as the minion read them.", ReadOnly: true,
			Rest:     &function.Param{Name: "args", Type: function.Any, Help: "Any values."},
			Keywords: &function.Param{Name: "kwargs", Type: function.Any, Help: "Any named values."},
		},
		Run: func(_ context.Context, call *registry.Call) (value.Value, error) {
			return value.NewMap().Set("args", value.NewList(call.Rest()...)).Set("kwargs", call.Keywords().Clone()), nil
		},
	}
}

func sleep(ctx context.Context, call *registry.Call) (value.Value, error) {
	seconds := call.Number("length")
	if inRange := seconds >= 0 && seconds <= maxSleep.Seconds(); !inRange {
		return nil, fmt.Errorf("length must be from 0 to %.0f seconds", maxSleep.Seconds())
	}
	timer := time.NewTimer(time.Duration(seconds * float64(time.Second)))
	defer timer.Stop()
	select {
	case <-timer.C:
		return value.Bool(true), nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
