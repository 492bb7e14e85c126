package modulestate

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"brine/internal/value"
	"brine/minion/internal/oldstate"
)

// runNamed is the older syntax, in which the state's name is the function and its arguments are the function's.
func runNamed(ctx context.Context, call *oldstate.Call) (oldstate.Result, error) {
	if !call.Scope.Has(call.Name) {
		return oldstate.Result{}, errUnknown(call.Name)
	}
	if call.Test {
		return oldstate.WouldChange(nil, call.Name+" would be called"), nil
	}
	one := invocation{label: call.Name, keywords: namedKeywords(call.Keywords())}
	if err := one.spreadList(ctx, call); err != nil {
		return oldstate.Result{}, err
	}
	returned, retcode, err := call.Scope.Call(ctx, call.Name, one.args, one.keywords)
	if err != nil {
		return oldstate.Result{}, fmt.Errorf("%s failed: %w", call.Name, err)
	}
	result := oldstate.Changed(value.NewMap().Set("ret", returned), call.Name+" was called")
	if plainFailure(returned) || reportsFailure(returned) {
		result.Outcome, result.Comment = oldstate.Failed, call.Name+" was called, and reports a failure"
	} else {
		result.Warnings = unheeded(call.Name, retcode)
	}
	return result, nil
}

// namedKeywords unfolds kwargs, and takes the m_ from names that a state has a use for itself.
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
func (i *invocation) spreadList(ctx context.Context, call *oldstate.Call) error {
	var lists []value.Value
	for key, item := range i.keywords.All() {
		if _, isList := item.(*value.List); isList {
			lists = append(lists, key)
		}
	}
	if len(lists) == 0 {
		return nil
	}
	specs, _, err := call.Scope.Call(ctx, "sys.argspec", []value.Value{value.Text(i.label)}, nil)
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
