// Package modulestate has the module.* states, which call execution functions.
package modulestate

import (
	"context"
	"fmt"
	"strings"

	"brine/internal/function"
	"brine/internal/value"
	"brine/minion/internal/oldstate"
	"brine/minion/internal/states/toolstate/declare"
)

// Functions returns the package's state functions.
func Functions() []oldstate.Function {
	spec := func(name, help string) function.Spec {
		spec := declare.Spec(name, help, "The function, in the older syntax.", nil, declare.Refused(nil, "returner")...)
		spec.Keywords = &function.Param{
			Name: "calls", Type: function.Any,
			Help: "Functions, each with a list of its arguments. In the older syntax, the arguments of the one function.",
		}
		return spec
	}
	wait := func(context.Context, *oldstate.Call) (oldstate.Result, error) { return oldstate.Unchanged(""), nil }
	return []oldstate.Function{
		{Spec: spec("module.run", "Call functions."), Run: run, React: run},
		{Spec: spec("module.wait", "Call functions if a watched state changes."), Run: wait, React: run},
		{Spec: spec("module.watch", "The same as module.wait."), Run: wait, React: run},
	}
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

func run(ctx context.Context, call *oldstate.Call) (oldstate.Result, error) {
	var calls []invocation
	var others []string
	for key, item := range call.Keywords().All() {
		if name := value.Str(key); strings.Contains(name, ".") {
			calls = append(calls, newInvocation(name, item))
		} else {
			others = append(others, name)
		}
	}
	if len(calls) == 0 {
		return runNamed(ctx, call)
	}
	if len(others) > 0 {
		return oldstate.Result{}, fmt.Errorf("%.80q stands beside the function %.80q: indent it under the function", others[0], calls[0].label)
	}
	var names []string
	for _, one := range calls {
		if !call.Scope.Has(one.function()) {
			return oldstate.Result{}, errUnknown(one.function())
		}
		names = append(names, one.function())
	}
	if call.Test {
		return oldstate.WouldChange(nil, strings.Join(names, ", ")+" would be called"), nil
	}
	return runListed(ctx, call, calls)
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
func runListed(ctx context.Context, call *oldstate.Call, calls []invocation) (oldstate.Result, error) {
	result := oldstate.Result{Changes: value.NewMap()}
	var comments []string
	for _, one := range calls {
		if err := ctx.Err(); err != nil {
			return result, err
		}
		returned, retcode, err := call.Scope.Call(ctx, one.function(), one.args, one.keywords)
		switch {
		case err != nil:
			result.Outcome = oldstate.Failed
			comments = append(comments, fmt.Sprintf("%s failed: %v", one.label, err))
		case plainFailure(returned):
			result.Outcome = oldstate.Failed
			comments = append(comments, fmt.Sprintf("%s failed: %.2000s", one.label, value.Str(returned)))
		default:
			result.Changes.Set(one.label, returned)
			result.Warnings = append(result.Warnings, unheeded(one.label, retcode)...)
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

// unheeded warns of a failure that trees written for Salt do not expect to count.
func unheeded(name string, retcode int) []string {
	if retcode == 0 {
		return nil
	}
	return []string{fmt.Sprintf("%s had the return code %d, which does not fail the state: only the value that it returns does", name, retcode)}
}

func errUnknown(name string) error {
	return fmt.Errorf("there is no function %.80q; sys.list_functions lists those that there are", name)
}
