package gate

import (
	"slices"
	"strings"

	"brine/internal/catalog"
	"brine/internal/function"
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
		for _, inner := range innerCalls(calls[0]) {
			if len(names) == maxInner || !strings.HasSuffix(inner.Function, wholeModule) && inner.Validate() != nil {
				return []string{AnyFunction}
			}
			names, calls = append(names, inner.Function), append(calls, inner)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// innerCalls returns the calls that one call makes itself.
func innerCalls(call jobs.Call) []jobs.Call {
	spec := catalog.Functions().Find(call.Function)
	if spec == nil || !spec.Is(function.CallsOthers) && !givesCallingArgument(spec, call) {
		return nil
	}
	switch spec.Name {
	case "event.send":
		// Its one argument with the flag calls is with_pillar.
		return []jobs.Call{{Function: "pillar.items"}}
	case "mine.send":
		return decode(spec, call, mineSendCalls)
	case "mine.update":
		return decode(spec, call, mineUpdateCalls)
	case "schedule.add":
		return decode(spec, call, scheduleAddCalls)
	case "schedule.modify":
		return decode(spec, call, scheduleModifyCalls)
	case "state.single":
		return decode(spec, call, func(args *singleArgs) []jobs.Call { return args.calls(spec, call) })
	default:
		return anyCall()
	}
}

// anyCall stands for calls that cannot be known before they are made.
func anyCall() []jobs.Call { return []jobs.Call{{Function: AnyFunction}} }

// givesCallingArgument reports whether a call may give a parameter that has the flag calls.
func givesCallingArgument(spec *function.Spec, call jobs.Call) bool {
	for at, param := range slices.Concat(spec.Params, spec.Options) {
		if param.CallsOthers && (hasKeyword(call, param.Name) || at < min(len(spec.Params), len(call.Words))) {
			return true
		}
	}
	return false
}

// hasKeyword errs on the side of yes: it does not ask whether the word could be a value instead.
func hasKeyword(call jobs.Call, name string) bool {
	for i, word := range call.Words {
		if call.Form(i) != jobs.Positional && strings.HasPrefix(word, name+"=") {
			return true
		}
	}
	return false
}

// decode binds a call as the minion will, and gives find the arguments that A declares.
// Words that cannot be bound here may still mean something to another version, so they count as any call.
func decode[A any](spec *function.Spec, call jobs.Call, find func(*A) []jobs.Call) []jobs.Call {
	bound, err := spec.BindCall(call)
	if err != nil {
		return anyCall()
	}
	args, err := function.Read[A](bound)
	if err != nil {
		return anyCall()
	}
	return find(args)
}
