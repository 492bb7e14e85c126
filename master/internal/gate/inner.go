package gate

import (
	"cmp"
	"slices"
	"strings"

	"brine/internal/catalog"
	"brine/internal/function"
	"brine/internal/value"
	"brine/jobs"
)

// AnyFunction stands for a function that cannot be known before it runs. Only a grant of
// all functions, with none taken away, allows it.
const AnyFunction = "*"

// wholeModule ends a name that stands for all the functions of a module, as AnyFunction does for all.
const wholeModule = ".*"

// maxInner bounds the calls within one call that are looked at. More count as AnyFunction.
const maxInner = 100

// InnerFunctions returns the other functions that a call has the minion run, at any depth. What the state
// tree, the pillar or the minion's configuration runs is not among them: the caller did not choose it.
func InnerFunctions(call jobs.Call) (names []string) {
	for calls := []jobs.Call{call}; len(calls) > 0; calls = calls[1:] {
		find := marks()[calls[0].Function].calls
		if find == nil {
			continue
		}
		for _, inner := range find(calls[0]) {
			if len(names) == maxInner || !strings.HasSuffix(inner.Function, wholeModule) && inner.Validate() != nil {
				return []string{AnyFunction}
			}
			names, calls = append(names, inner.Function), append(calls, inner)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// callsAnything gives a call that is not valid, which is how an unknown one is written.
func callsAnything(jobs.Call) []jobs.Call { return []jobs.Call{{Function: AnyFunction}} }

// hasKeyword errs on the side of yes: it does not ask whether the word could be a value instead.
func hasKeyword(call jobs.Call, name string) bool {
	for i, word := range call.Words {
		if call.Form(i) != jobs.Positional && strings.HasPrefix(word, name+"=") {
			return true
		}
	}
	return false
}

func callsOfTemplate(call jobs.Call) []jobs.Call {
	if hasKeyword(call, "template") {
		return callsAnything(call)
	}
	return nil
}

func callsOfEvent(call jobs.Call) []jobs.Call {
	if hasKeyword(call, "with_pillar") {
		return []jobs.Call{{Function: "pillar.items"}}
	}
	return nil
}

// The specs below have those parameters of the minion's that decide what it runs, so that the same
// binder reads the words in the same way. Words that it refuses count as unknown.

func freeKeywords() *function.Param { return &function.Param{Name: "keyword", Type: function.Any} }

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

func callsOfEntry(call jobs.Call) (calls []jobs.Call) {
	spec := function.Spec{
		Params: []function.Param{{Name: "name", Required: true}}, Options: []function.Param{{Name: "function"}},
		Keywords: freeKeywords(),
	}
	args, err := spec.BindCall(call)
	if err != nil {
		return callsAnything(call)
	}
	var names []string
	var positional []value.Value
	var keywords []*value.Map
	if args.Has("function") {
		names = append(names, args.Text("function"))
	}
	for key, item := range args.Keywords().All() {
		switch list, _ := item.(*value.List); value.Str(key) {
		case "fun", "func":
			// To schedule.modify, the entry's old function wins over these.
			if call.Function == "schedule.add" {
				names = append(names, value.Str(item))
			}
		case "args", "job_args":
			if list != nil {
				positional = append(positional, list.Items...)
			}
		case "kwargs", "job_kwargs":
			given, _ := item.(*value.Map)
			keywords = append(keywords, given)
		}
	}
	if len(names) == 0 {
		return callsAnything(call)
	}
	for _, name := range names {
		calls = append(calls, typedCall(name, positional, keywords...))
	}
	return calls
}

func callsOfMineSend(call jobs.Call) []jobs.Call {
	spec := function.Spec{
		Params: []function.Param{{Name: "name", Required: true}},
		Rest:   &function.Param{Name: "arg", Type: function.Any},
		Options: []function.Param{
			{Name: "mine_function"}, {Name: "allow_tgt", Type: function.Any}, {Name: "allow_tgt_type"},
		},
		Keywords: freeKeywords(),
	}
	args, err := spec.BindCall(call)
	if err != nil {
		return callsAnything(call)
	}
	return []jobs.Call{typedCall(cmp.Or(args.Text("mine_function"), args.Text("name")), args.Rest(), args.Keywords())}
}

func callsOfMineUpdate(call jobs.Call) (calls []jobs.Call) {
	spec := function.Spec{
		Params: []function.Param{{Name: "clear", Type: function.Bool}, {Name: "mine_functions", Type: function.Any}},
	}
	args, err := spec.BindCall(call)
	if err != nil {
		return callsAnything(call)
	}
	switch given := args.Value("mine_functions").(type) {
	case *value.List:
		for _, name := range given.Items {
			calls = append(calls, jobs.Call{Function: value.Str(name)})
		}
	case *value.Map:
		for name, definition := range given.All() {
			calls = append(calls, callOfMineDefinition(value.Str(name), definition))
		}
	}
	return calls
}

// callOfMineDefinition reads a map of keywords, or a list in which maps are keywords.
func callOfMineDefinition(name string, definition value.Value) jobs.Call {
	var alias string
	var positional []value.Value
	items, keywords := []value.Value{definition}, value.NewMap()
	if list, isList := definition.(*value.List); isList {
		items = list.Items
	} else if value.IsScalar(definition) {
		items = nil
	}
	for _, item := range items {
		given, isMap := item.(*value.Map)
		if !isMap {
			positional = append(positional, item)
		}
		for key, argument := range given.All() {
			switch value.Str(key) {
			case "mine_function":
				alias = value.Str(argument)
			case "allow_tgt", "allow_tgt_type":
			default:
				keywords.Put(key, argument)
			}
		}
	}
	return typedCall(cmp.Or(alias, name), positional, keywords)
}

// callsOfState takes a state for all the functions of its module: the state service.enabled does more than the
// function of that name. Conditions, slots, templates and some states can call anything.
func callsOfState(call jobs.Call) []jobs.Call {
	spec := function.Spec{
		Params:   []function.Param{{Name: "fun", Required: true}, {Name: "name", Required: true}},
		Options:  []function.Param{{Name: "test", Type: function.Any}, {Name: "queue", Type: function.Any}},
		Keywords: freeKeywords(),
	}
	args, bindErr := spec.BindCall(call)
	states := catalog.States()
	if bindErr != nil {
		return callsAnything(call)
	}
	name := args.Text("fun")
	at := slices.IndexFunc(states, func(state *function.Spec) bool { return state.Name == name })
	if at < 0 || strings.HasPrefix(name, "module.") || name == "schedule.present" || name == "test.check_pillar" ||
		strings.Contains(args.Text("name"), function.SlotMark) ||
		strings.Contains(value.Repr(args.Keywords()), function.SlotMark) {
		return callsAnything(call)
	}
	for key := range args.Keywords().All() {
		option := value.Str(key)
		declared := slices.ContainsFunc(states[at].Options, func(own function.Param) bool { return own.Name == option })
		if !declared || option == "template" || option == "check_cmd" || strings.HasSuffix(option, "_pillar") {
			return callsAnything(call)
		}
	}
	if module, _, _ := strings.Cut(name, "."); name != "cmd.run" && name != "cmd.script" {
		name = module + wholeModule
	}
	return []jobs.Call{{Function: name}}
}
