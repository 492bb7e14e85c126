package gate

import (
	"cmp"
	"strings"

	"brine/internal/catalog"
	"brine/internal/function"
	"brine/internal/module/minequery"
	"brine/internal/value"
	"brine/jobs"
)

// A decoder reads the arguments of a function that runs others, and returns the calls that it will make.
// A function without one counts as calling anything, so a decoder only lets narrower roles use it.

// typedCall makes the call that a function is given as values.
func typedCall(name string, positional []value.Value, keywords ...*value.Map) jobs.Call {
	call := jobs.Call{Function: name}
	for _, item := range positional {
		if !value.FitsJSON(item) {
			return jobs.Call{Function: AnyFunction}
		}
		call.AddValue(item)
	}
	for _, each := range keywords {
		for key, item := range each.All() {
			if !value.FitsJSON(item) || call.AddKeyword(value.Str(key), item) != nil {
				return jobs.Call{Function: AnyFunction}
			}
		}
	}
	return call
}

type scheduleArgs struct {
	Function  function.Optional[string] `arg:"function"`
	JobArgs   value.Value               `arg:"job_args"`
	Args      value.Value               `arg:"args"`
	JobKwargs value.Value               `arg:"job_kwargs"`
	Kwargs    value.Value               `arg:"kwargs"`
	Others    *value.Map                `arg:"others,keywords"`
}

// calls returns the entry's call under its function, and under each of the other names.
func (a *scheduleArgs) calls(names ...string) (calls []jobs.Call) {
	if a.Function.Given {
		names = append(names, a.Function.Value)
	}
	if len(names) == 0 {
		return anyCall()
	}
	jobKwargs, _ := a.JobKwargs.(*value.Map)
	kwargs, _ := a.Kwargs.(*value.Map)
	// A call may give both spellings, so each list is taken by itself.
	var lists [][]value.Value
	for _, given := range []value.Value{a.JobArgs, a.Args} {
		if list, isList := given.(*value.List); isList {
			lists = append(lists, list.Items)
		}
	}
	if lists == nil {
		lists = [][]value.Value{nil}
	}
	for _, name := range names {
		for _, positional := range lists {
			calls = append(calls, typedCall(name, positional, jobKwargs, kwargs))
		}
	}
	return calls
}

func scheduleAddCalls(args *scheduleArgs) []jobs.Call {
	var names []string
	for _, alias := range []string{"fun", "func"} {
		if name, found := args.Others.Get(alias); found {
			names = append(names, value.Str(name))
		}
	}
	return args.calls(names...)
}

// scheduleModifyCalls ignores fun and func, since the entry's old function wins over them.
func scheduleModifyCalls(args *scheduleArgs) []jobs.Call { return args.calls() }

type mineSendArgs struct {
	Name     string        `arg:"name"`
	Function string        `arg:"mine_function"`
	Args     []value.Value `arg:"arg,rest"`
	Keywords *value.Map    `arg:"keyword,keywords"`
}

func mineSendCalls(args *mineSendArgs) []jobs.Call {
	return []jobs.Call{typedCall(cmp.Or(args.Function, args.Name), args.Args, args.Keywords)}
}

type mineUpdateArgs struct {
	Functions value.Value `arg:"mine_functions"`
}

func mineUpdateCalls(args *mineUpdateArgs) (calls []jobs.Call) {
	switch given := args.Functions.(type) {
	case *value.List:
		for _, name := range given.Items {
			calls = append(calls, jobs.Call{Function: value.Str(name)})
		}
	case *value.Map:
		for name, written := range given.All() {
			d := minequery.Define(value.Str(name), written)
			calls = append(calls, typedCall(d.Function(), d.Args, d.Keywords))
		}
	}
	return calls
}

type singleArgs struct {
	State    string     `arg:"fun"`
	Name     string     `arg:"name"`
	SaltEnv  string     `arg:"saltenv"`
	Keywords *value.Map `arg:"keyword,keywords"`
}

// calls counts a state as all the functions of its module: the state service.enabled does more than the function of
// that name. Conditions, slots, templates and some states can call anything.
func (a *singleArgs) calls(single *function.Spec, call jobs.Call) []jobs.Call {
	state := catalog.States().Find(a.State)
	hasSlot := strings.Contains(a.Name+" "+a.SaltEnv+" "+value.Repr(a.Keywords), function.SlotMark)
	if state == nil || state.Is(function.CallsOthers) || hasSlot {
		return anyCall()
	}
	var given []string
	for key := range a.Keywords.All() {
		given = append(given, value.Str(key))
	}
	for _, option := range single.Options {
		if option.Name != "test" && option.Name != "queue" && hasKeyword(call, option.Name) {
			given = append(given, option.Name)
		}
	}
	for _, name := range given {
		// The conditions and requisites are among the arguments that the state does not declare itself.
		if param := state.Param(name); param == nil || param.CallsOthers {
			return anyCall()
		}
	}
	// These two do no more than their functions.
	if state.Name == "cmd.run" || state.Name == "cmd.script" {
		return []jobs.Call{{Function: state.Name}}
	}
	return []jobs.Call{{Function: state.Module() + wholeModule}}
}
