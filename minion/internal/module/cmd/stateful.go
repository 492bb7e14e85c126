package cmd

import (
	"errors"
	"strings"
	"unicode"

	"brine/internal/state"
	"brine/internal/value"
	"brine/minion/internal/system/shell"
)

var errStatefulOutput = errors.New("a stateful command must print a JSON object, " +
	"or end with a line such as: changed=yes comment='what it did'")

func parseStateful(given value.Value) (stateful bool, testName string, err error) {
	switch given := given.(type) {
	case value.None:
		return false, "", nil
	case value.Bool:
		return bool(given), "", nil
	case *value.List, *value.Map:
		if name, found := value.Child(given, "test_name"); found && value.Truthy(name) {
			return true, value.Str(name), nil
		}
	}
	return false, "", errors.New("stateful must be True, False or [test_name: COMMAND]")
}

// interpret lets a command's output say what changed. If the output is hidden, nothing else of it is reported.
func interpret(plain state.Result, stdout string, hidden bool) state.Result {
	report, before, err := parseReport(strings.TrimRightFunc(stdout, unicode.IsSpace))
	var changed bool
	if err == nil {
		changed, err = saysChanged(report)
	}
	if err != nil {
		return state.Result{Outcome: state.Failed, Changes: plain.Changes, Comment: err.Error()}
	}
	if hidden {
		report, before = value.NewMap(), ""
	}

	result := state.Result{Outcome: plain.Outcome}
	if comment, found := report.Get("comment"); found {
		result.Comment = value.Str(comment)
		report.Delete(value.Text("comment"))
	} else if stderr, _ := plain.Changes.Get("stderr"); stdout == "" || plain.Outcome == state.Failed {
		result.Comment = value.Str(stderr)
	}
	if changed {
		for key, item := range plain.Changes.All() {
			if _, found := report.Lookup(key); !found {
				report.Put(key, item)
			}
		}
		result.Changes = report.Set("stdout", value.TextOrBytes(before))
	}
	return result
}

// parseReport returns what the command says of itself, and the output before that.
func parseReport(stdout string) (report *value.Map, before string, err error) {
	if parsed, err := value.ParseJSON([]byte(stdout)); err == nil {
		if report, isMap := parsed.(*value.Map); isMap {
			return report, "", nil
		}
		return nil, "", errStatefulOutput
	}
	lastLine := strings.LastIndexByte(stdout, '\n') + 1
	words, err := shell.SplitWords(stdout[lastLine:])
	if err != nil {
		return nil, "", errStatefulOutput
	}
	report = value.NewMap()
	for _, word := range words {
		name, text, isPair := strings.Cut(word, "=")
		if !isPair {
			return nil, "", errStatefulOutput
		}
		report.Put(value.TextOrBytes(name), value.TextOrBytes(text))
	}
	return report, stdout[:max(lastLine-1, 0)], nil
}

func saysChanged(report *value.Map) (bool, error) {
	changed, found := report.Get("changed")
	if !found {
		return false, nil
	}
	switch strings.ToLower(value.Str(changed)) {
	case "yes", "true", "1":
		return true, nil
	case "no", "false", "0":
		return false, nil
	default:
		return false, errors.New("a stateful command must give changed as yes or no")
	}
}
