// Package test has the test.* functions and states, which check that a minion works and try out requisites.
package test

import (
	"context"
	"time"

	"brine/internal/function"
	"brine/internal/value"
	"brine/internal/version"
	"brine/minion/internal/module"
)

// Module returns the functions and states.
func Module() module.Module {
	const arguments = "Return the arguments as the minion read them."
	return module.Module{States: states(), Functions: module.Functions{
		function.Define(function.Spec{
			Name: "test.ping", Help: "Return True, to show that the minion answers.",
			Traits: function.ReadOnly | function.Harmless | function.NoText,
		}, ping),
		constant("test.true", "Return True.", value.Bool(true)),
		constant("test.false", "Return False. The job still succeeds.", value.Bool(false)),
		constant("test.version", "Return the minion's version.", value.Text(version.Release)),
		function.Define(function.Spec{
			Name: "test.echo", Help: "Return a text exactly as it was given.", Example: "hello",
			Traits: function.ReadOnly,
		}, echo),
		function.Define(function.Spec{
			Name: "test.arg", Help: arguments, Example: "1 a=[2]", Traits: function.ReadOnly,
		}, arg),
		function.Define(function.Spec{
			Name: "test.arg_clean", Help: arguments, Example: "1", Traits: function.ReadOnly,
		}, arg),
		function.Define(function.Spec{
			Name: "test.sleep", Help: "Wait, and then return True.", Example: "5", Traits: function.Harmless,
		}, sleep),
		function.Define(function.Spec{
			Name: "test.exception", Help: "Panic inside the minion, to show that only this job fails.",
			Traits: function.ReadOnly,
		}, exception),
	}}
}

func ping(context.Context, *module.Call, *function.NoArgs) (value.Value, error) {
	return value.Bool(true), nil
}

func constant(name, help string, result value.Value) module.Function {
	return function.Define(function.Spec{Name: name, Help: help, Traits: function.ReadOnly | function.Harmless},
		func(context.Context, *module.Call, *function.NoArgs) (value.Value, error) { return result, nil })
}

type echoArgs struct {
	Text string `arg:"text,required" help:"The text."`
}

func echo(_ context.Context, _ *module.Call, args *echoArgs) (value.Value, error) {
	return value.TextOrBytes(args.Text), nil
}

type anyArgs struct {
	Args   []value.Value `arg:"args,rest" help:"Any values."`
	Kwargs *value.Map    `arg:"kwargs,keywords" help:"Any named values."`
}

func arg(_ context.Context, _ *module.Call, args *anyArgs) (value.Value, error) {
	return value.NewMap().Set("args", value.NewList(args.Args...)).Set("kwargs", args.Kwargs), nil
}

type sleepArgs struct {
	Length time.Duration `arg:"length,required" max:"2592000" help:"How long to wait."`
}

func sleep(ctx context.Context, _ *module.Call, args *sleepArgs) (value.Value, error) {
	select {
	case <-time.After(args.Length):
		return value.Bool(true), nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

type exceptionArgs struct {
	Message string `arg:"message" default:"Test Exception" help:"What to panic with."`
}

func exception(_ context.Context, _ *module.Call, args *exceptionArgs) (value.Value, error) {
	panic(args.Message)
}
