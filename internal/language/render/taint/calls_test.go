package taint_test

import (
	"slices"
	"strings"
	"testing"

	"brine/internal/catalog"
	"brine/internal/function"
	"brine/internal/language/render/taint"
	"brine/internal/value"
	"brine/internal/value/valuetest"
)

// refusedCalls has, by function, keyword arguments that CheckCall must refuse when the text EVIL is foreign.
var refusedCalls = map[string][]string{
	"cmd.retcode":     {`{"cmd": "EVIL"}`},
	"cmd.run":         {`{"cmd": "EVIL"}`},
	"cmd.run_all":     {`{"cmd": "EVIL"}`},
	"cmd.run_stderr":  {`{"cmd": "EVIL"}`},
	"cmd.run_stdout":  {`{"cmd": "EVIL"}`},
	"cmd.script":      {`{"source": "EVIL"}`},
	"cmd.shell":       {`{"cmd": "EVIL"}`},
	"cp.get_template": {`{"path": "EVIL", "dest": "/etc/motd"}`},
	"mine.send":       {`{"name": "EVIL"}`, `{"name": "cmd.run", "mine_function": "", "cmd": "EVIL"}`},
	"mine.update": {
		`{"mine_functions": ["EVIL"]}`,
		`{"mine_functions": {"a": [{"mine_function": "cmd.run"}, "EVIL"]}}`,
		`{"mine_functions": {"cmd.run": {"mine_function": "", "cmd": "EVIL"}}}`,
	},
	"schedule.add":       {`{"name": "a", "function": "cmd.run", "job_args": ["EVIL"]}`},
	"schedule.modify":    {`{"name": "a", "job_args": ["EVIL"]}`},
	"slsutil.renderer":   {`{"string": "EVIL"}`, `{"path": "EVIL"}`},
	"state.high":         {`{"data": {"a": {"cmd.run": [{"name": "EVIL"}]}}}`},
	"state.low":          {`{"data": {"state": "cmd", "fun": "run", "name": "EVIL"}}`},
	"state.single":       {`{"fun": "cmd.run", "name": "EVIL"}`},
	"state.template":     {`{"tem": "EVIL"}`},
	"state.template_str": {`{"tem": "EVIL"}`},
}

// exemptFunctions says why each of these needs no check.
var exemptFunctions = map[string]string{
	"cmd.has_exec":        "it looks for a program, and does not run it",
	"cmd.which":           "it looks for a program, and does not run it",
	"cmd.which_bin":       "it looks for programs, and does not run them",
	"event.send":          "with_pillar only reads the pillar",
	"schedule.enable_job": "it only names an entry, whose call was checked when it was added",
	"schedule.run_job":    "it only names an entry, whose call was checked when it was added",
}

func runsSomething(spec *function.Spec) bool {
	callsOthers := func(param function.Param) bool { return param.CallsOthers }
	return spec.Module() == "cmd" || spec.Is(function.CallsOthers) ||
		slices.ContainsFunc(slices.Concat(spec.Params, spec.Options), callsOthers)
}

func TestEveryFunctionThatRunsSomethingIsCheckedOrExempt(t *testing.T) {
	listed := 0
	for _, spec := range catalog.Functions() {
		if !runsSomething(spec) {
			continue
		}
		if len(refusedCalls[spec.Name]) == 0 && exemptFunctions[spec.Name] == "" {
			t.Errorf("%s may run foreign text: add a case to checker.call and a call to refusedCalls, "+
				"or a reason to exemptFunctions", spec.Name)
			continue
		}
		listed++
	}
	if want := len(refusedCalls) + len(exemptFunctions); listed != want {
		t.Errorf("the tables have %d entries, but only %d name a function that runs something", want, listed)
	}
}

func TestCallsThatWouldRunForeignTextAreRefused(t *testing.T) {
	for name, calls := range refusedCalls {
		for _, written := range calls {
			var store taint.Store
			foreign := store.Join(taint.Foreign("EVIL"))
			keywords := valuetest.JSON(t, written).(*value.Map)
			if err := store.CheckCall(name, nil, keywords); err != nil {
				t.Errorf("%s %s is refused without foreign text: %v", name, written, err)
			}
			replaceText(keywords, foreign)
			if err := store.CheckCall(name, nil, keywords); err == nil {
				t.Errorf("%s %s is allowed", name, written)
			}
		}
	}
}

func TestForeignTextMayPickATemplateOnlyWithinAFolder(t *testing.T) {
	for _, name := range []string{"cp.get_template", "state.template"} {
		for _, file := range []string{"web", "../web"} {
			var store taint.Store
			path := store.Join(taint.Piece{Text: "/srv/templates/"}, taint.Foreign(file))
			err := store.CheckCall(name, []value.Value{value.Text(path)}, value.NewMap())
			if (err != nil) != strings.HasPrefix(file, "..") {
				t.Errorf("%s %s: %v", name, path, err)
			}
		}
	}
}

// replaceText puts foreign in the place of each equal text in v.
func replaceText(v value.Value, foreign string) value.Value {
	switch v := v.(type) {
	case value.Text:
		if string(v) == foreign {
			return value.Text(foreign)
		}
	case *value.List:
		for i, item := range v.Items {
			v.Items[i] = replaceText(item, foreign)
		}
	case *value.Map:
		for key, item := range v.All() {
			v.Put(key, replaceText(item, foreign))
		}
	}
	return v
}
