// Package modulerun has the module.* states, which call execution functions.
package modulerun

import (
	"context"
	"fmt"
	"strings"

	"brine/internal/state"
	"brine/minion/internal/module"

	"brine/internal/function"
	"brine/internal/value"
)

// Module returns the states.
func Module() module.Module {
	const example = "{name: reload, service.reload: [nginx]}"
	return module.Module{States: module.States{
		state.DefineWatcher(function.Spec{
			Name: "module.run", Help: "Call functions.", Example: example, Traits: function.CallsOthers,
		}, run, run),
		state.DefineWatcher(function.Spec{
			Name: "module.wait", Help: "Call functions if a watched state changes.",
			Example: example, Traits: function.CallsOthers | function.OnlyReacts,
		}, wait, run),
		state.DefineWatcher(function.Spec{
			Name: "module.watch", Help: "The same as module.wait.",
			Example: example, Traits: function.CallsOthers | function.OnlyReacts,
		}, wait, run),
	}}
}

type runArgs struct {
	Name  string               `arg:"name,required" help:"The function, in the older syntax."`
	Calls *value.Map           `arg:"calls,keywords" help:"Functions, each with a list of its arguments. In the older syntax, the arguments of the one function."`
	_     function.Unsupported `arg:"returner"`
}

func wait(context.Context, *module.Host, *runArgs) (state.Plan, error) {
	return state.NoChange(""), nil
}

// invocation is one call. label is the function's name, perhaps with a ":suffix" to tell two calls apart.
type invocation struct {
	label    string
	args     []value.Value
	keywords *value.Map
}

func (i invocation) function() string {
	name, _, _ := strings.Cut(i.label, ":")
	return name
}

func run(_ context.Context, host *module.Host, args *runArgs) (state.Plan, error) {
	var calls []invocation
	var others []string
	for key, item := range args.Calls.All() {
		if name := value.Str(key); strings.Contains(name, ".") {
			calls = append(calls, newInvocation(name, item))
		} else {
			others = append(others, name)
		}
	}
	if len(calls) == 0 {
		return planNamed(host, args)
	}
	if len(others) > 0 {
		return state.Plan{}, fmt.Errorf("%.80q stands beside the function %.80q: indent it under the function",
			others[0], calls[0].label)
	}
	var names []string
	for _, one := range calls {
		if !host.Scope.Has(one.function()) {
			return state.Plan{}, errUnknown(one.function())
		}
		names = append(names, one.function())
	}
	return state.Plan{
		Comment: strings.Join(names, ", ") + " would be called",
		Apply:   func(ctx context.Context) (state.Result, error) { return runListed(ctx, host, calls) },
	}, nil
}

// newInvocation reads a list in which maps are keywords, and all else goes by position.
func newInvocation(label string, given value.Value) invocation {
	one := invocation{label: label, keywords: value.NewMap()}
	items := []value.Value{given}
	switch given := given.(type) {
	case value.None:
		return one
	case *value.List:
		items = given.Items
	}
	for _, item := range items {
		keywords, isMap := item.(*value.Map)
		if !isMap {
			one.args = append(one.args, item)
		}
		for key, item := range keywords.All() {
			one.keywords.Put(key, item)
		}
	}
	return one
}

// runListed makes every call, even after one that fails.
func runListed(ctx context.Context, host *module.Host, calls []invocation) (state.Result, error) {
	result := state.Result{Changes: value.NewMap()}
	var comments []string
	for _, one := range calls {
		if err := ctx.Err(); err != nil {
			return result, err
		}
		returned, retcode, err := host.Scope.Call(ctx, one.function(), one.args, one.keywords)
		switch {
		case err != nil:
			result.Outcome = state.Failed
			comments = append(comments, fmt.Sprintf("%s failed: %v", one.label, err))
		case plainFailure(returned):
			result.Outcome = state.Failed
			comments = append(comments, fmt.Sprintf("%s failed: %.2000s", one.label, value.Str(returned)))
		default:
			result.Changes.Set(one.label, returned)
			result.Warnings = append(result.Warnings, retcodeWarning(one.label, retcode)...)
			comments = append(comments, one.label+" was called")
		}
	}
	result.Comment = strings.Join(comments, "\n")
	return result, nil
}

// plainFailure is what both syntaxes take for a failure.
func plainFailure(returned value.Value) bool {
	fields, _ := returned.(*value.Map)
	retcode, _ := fields.Get("retcode")
	return returned == value.Bool(false) || retcode != nil && value.Truthy(retcode)
}

// retcodeWarning reports a return code without failing the state, since Salt ignores it too.
func retcodeWarning(name string, retcode int) []string {
	if retcode == 0 {
		return nil
	}
	return []string{fmt.Sprintf("%s had the return code %d, which does not fail the state: "+
		"only the value that it returns does", name, retcode)}
}

func errUnknown(name string) error {
	return fmt.Errorf("there is no function %.80q; sys.list_functions lists those that there are", name)
}
