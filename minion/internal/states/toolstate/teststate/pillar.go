package teststate

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"brine/internal/function"
	"brine/internal/value"
	"brine/minion/internal/oldstate"
	"brine/minion/internal/states/toolstate/declare"
)

// pillarKind is an argument of check_pillar. A nil sample stands for any type.
type pillarKind struct {
	argument, wanted string
	sample           value.Value
}

func pillarKinds() []pillarKind {
	return []pillarKind{
		{"present", "set", nil},
		{"boolean", "true or false", value.Bool(false)},
		{"integer", "a whole number", value.Int(0)},
		{"string", "text", value.Text("")},
		{"listing", "a list", value.NewList()},
		{"dictionary", "a map", value.NewMap()},
	}
}

func pillarParams() (params []function.Param) {
	for _, kind := range pillarKinds() {
		params = append(params, function.Param{Name: kind.argument, Type: function.Any, Help: "Keys, such as a:b, that must be " + kind.wanted + "."})
	}
	return append(params, declare.Flag("verbose", "Also list the keys that pass."))
}

func checkPillar(_ context.Context, call *oldstate.Call) (result oldstate.Result, err error) {
	var faults, passes []string
	for _, kind := range pillarKinds() {
		for _, key := range texts(call.Value(kind.argument)) {
			switch item, found := value.Traverse(call.Scope.Pillar, key, ""); {
			case !found || item == value.None{}:
				faults = append(faults, fmt.Sprintf("The pillar has no key %q", key))
			case kind.sample != nil && item.TypeName() != kind.sample.TypeName():
				faults = append(faults, fmt.Sprintf("The pillar key %q must be %s, not %s", key, kind.wanted, item.TypeName()))
			default:
				passes = append(passes, fmt.Sprintf("The pillar key %q is %s", key, kind.wanted))
			}
		}
	}
	if len(faults)+len(passes) == 0 {
		return result, errors.New("there is no key to check: give present, boolean, integer, string, listing or dictionary")
	}
	if len(faults) > 0 {
		result.Outcome = oldstate.Failed
	}
	if call.Bool("verbose") {
		faults = append(faults, passes...)
	}
	result.Comment = strings.Join(faults, "\n")
	return result, nil
}
