package modulerun

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"brine/internal/state"
	"brine/minion/internal/module"

	"brine/internal/value"
)

// planNamed is for the older syntax, in which the state's name is the function and its arguments are the function's.
func planNamed(host *module.Host, args *runArgs) (state.Plan, error) {
	if !host.Scope.Has(args.Name) {
		return state.Plan{}, errUnknown(args.Name)
	}
	return state.Plan{
		Comment: args.Name + " would be called",
		Apply:   func(ctx context.Context) (state.Result, error) { return runNamed(ctx, host, args) },
	}, nil
}

func runNamed(ctx context.Context, host *module.Host, args *runArgs) (state.Result, error) {
	one := invocation{label: args.Name, keywords: namedKeywords(args.Calls)}
	if err := one.spreadList(ctx, host); err != nil {
		return state.Result{}, err
	}
	returned, retcode, err := host.Scope.Call(ctx, args.Name, one.args, one.keywords)
	if err != nil {
		return state.Result{}, fmt.Errorf("%s failed: %w", args.Name, err)
	}
	result := state.Changed(value.NewMap().Set("ret", returned), args.Name+" was called")
	if plainFailure(returned) || reportsFailure(returned) {
		result.Outcome, result.Comment = state.Failed, args.Name+" was called, and reports a failure"
	} else {
		result.Warnings = retcodeWarning(args.Name, retcode)
	}
	return result, nil
}

// namedKeywords merges the entries of kwargs into the arguments. It turns m_name into name, and so on:
// the prefix is how an SLS passes an argument whose name the state itself would take.
func namedKeywords(given *value.Map) *value.Map {
	keywords := value.NewMap()
	for key, item := range given.All() {
		name := value.Str(key)
		more, isMap := item.(*value.Map)
		switch {
		case name == "kwargs" && isMap:
			for key, item := range more.All() {
				keywords.Put(key, item)
			}
		case slices.Contains([]string{"m_name", "m_names", "m_fun", "m_state", "m_saltenv"}, name):
			keywords.Set(strings.TrimPrefix(name, "m_"), item)
		default:
			keywords.Put(key, item)
		}
	}
	return keywords
}

// spreadList passes a list such as args by position, if the function takes any number of arguments.
func (i *invocation) spreadList(ctx context.Context, host *module.Host) error {
	var lists []value.Value
	for key, item := range i.keywords.All() {
		if _, isList := item.(*value.List); isList {
			lists = append(lists, key)
		}
	}
	if len(lists) == 0 {
		return nil
	}
	specs, _, err := host.Scope.Call(ctx, "sys.argspec", []value.Value{value.Text(i.label)}, nil)
	if err != nil {
		return err
	}
	items := func(field string) []value.Value {
		found, _ := value.Traverse(specs, i.label+":"+field, "")
		if list, ok := found.(*value.List); ok {
			return list.Items
		}
		return nil
	}
	declared := items("args")
	lists = slices.DeleteFunc(lists, func(key value.Value) bool { return slices.Contains(declared, key) })
	if varargs, _ := value.Traverse(specs, i.label+":varargs", ""); varargs != value.Bool(true) || len(lists) == 0 {
		return nil
	}
	for _, required := range declared[:len(declared)-len(items("defaults"))] {
		item, given := i.keywords.Lookup(required)
		if !given {
			return fmt.Errorf("%s needs the argument %s", i.label, value.Str(required))
		}
		i.args = append(i.args, item)
		i.keywords.Delete(required)
	}
	rest, _ := i.keywords.Lookup(lists[0])
	i.args = append(i.args, rest.(*value.List).Items...)
	i.keywords.Delete(lists[0])
	return nil
}

// reportsFailure looks for "result: False", as in the results of states. The outermost result rules.
func reportsFailure(returned value.Value) bool {
	fields, _ := returned.(*value.Map)
	if result, _ := fields.Get("result"); result == value.Bool(true) || result == value.Bool(false) {
		return result == value.Bool(false)
	}
	for _, item := range fields.All() {
		if reportsFailure(item) {
			return true
		}
	}
	return false
}
