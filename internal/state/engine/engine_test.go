package engine_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rs/zerolog"

	"brine/internal/function"
	"brine/internal/language/render"
	"brine/internal/language/sls"
	"brine/internal/language/yamlvalue"
	shared "brine/internal/module/all"
	"brine/internal/state"
	"brine/internal/state/engine"
	"brine/internal/value"
	"brine/proto"
)

type arguments struct {
	Name string     `arg:"name"`
	Data *value.Map `arg:"data"`
}

// stateCall is all that a state is given.
type stateCall struct {
	*state.Turn
	*arguments
}

type run = func(context.Context, stateCall) (state.Result, error)

// apply runs a tree in which file.x is the given function.
func apply(t *testing.T, tree string, progress *engine.Progress, x run) *engine.Report {
	t.Helper()
	data, err := yamlvalue.Parse(tree)
	if err != nil {
		t.Fatal(err)
	}
	scope := &render.Scope{Env: "base", Functions: shared.Functions, Log: zerolog.Nop()}
	declared := state.Define(function.Spec{Name: "file.x"}, func(_ context.Context, turn *state.Turn, args *arguments) (state.Plan, error) {
		return state.Plan{Apply: func(ctx context.Context) (state.Result, error) { return x(ctx, stateCall{turn, args}) }}, nil
	})
	library := engine.NewLibrary([]state.Function[*state.Turn]{declared}, func(turn *state.Turn) *state.Turn { return turn })
	report, findings := engine.Apply(t.Context(), sls.LoadData(t.Context(), scope, data.(*value.Map)).Compile(), engine.Options{
		Library: library, Run: &state.Run{Scope: scope}, Progress: progress,
	})
	if report == nil {
		t.Fatal(findings)
	}
	return report
}

// column returns one field of every result.
func column(report *engine.Report, path string) string {
	var fields []string
	for _, result := range report.States.All() {
		field, found := value.Traverse(result, path, "")
		if !found {
			field = value.Text("-")
		}
		fields = append(fields, fmt.Sprintf("%.60s", value.Str(field)))
	}
	return strings.Join(fields, "|")
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got  %v\nwant %v", got, want)
	}
}

func TestAPanicFailsOneState(t *testing.T) {
	report := apply(t, "{a: file.x, b: file.x}", nil, func(_ context.Context, call stateCall) (state.Result, error) {
		if call.ID == "a" {
			panic("boom")
		}
		return state.Unchanged("fine"), nil
	})
	equal(t, column(report, "result"), "False|True")
	equal(t, strings.Contains(column(report, "comment"), "a fault in Brine: boom"), true)
}

func TestALargeResultKeepsItsOutcomes(t *testing.T) {
	large := strings.Repeat("x", 50<<20)
	deep, many := value.NewList(), value.NewList()
	for range value.MaxDepth {
		deep = value.NewList(deep)
	}
	row := value.TextList(make([]string, 1<<11))
	for range value.MaxItems >> 11 {
		many.Items = append(many.Items, row)
	}
	tree := "{a: {file.x: [names: [deep, many, a, b, c, d, e, f]]}, small: {file.x: [onchanges: [f]]}}"
	report := apply(t, tree, nil, func(_ context.Context, call stateCall) (state.Result, error) {
		if special := (map[string]value.Value{"deep": deep, "many": many, "small": value.Int(1)})[call.Name]; special != nil {
			return state.Changed(value.NewMap().Set("out", special), ""), nil
		}
		return state.Changed(value.NewMap().Set("out", value.Text(large)), large), nil
	})
	if packed, err := value.Pack(report.States); err != nil || len(packed) > proto.MaxReturn {
		t.Errorf("the result has %d bytes: %v", len(packed), err)
	}
	equal(t, column(report, "result"), strings.Repeat("True|", 8)+"True")
	equal(t, strings.ReplaceAll(column(report, "changes:out"), "x", ""), "-|-||-|-|-|-|-|1")
	equal(t, report.Truncated > 500<<20, true)
}

func TestEachCallHasItsOwnArguments(t *testing.T) {
	report := apply(t, "a: {file.x: [data: {}, names: [one, two]]}", nil, func(_ context.Context, call stateCall) (state.Result, error) {
		return state.Unchanged(value.Repr(call.Data.Set(call.Name, value.Int(1)))), nil
	})
	equal(t, column(report, "comment"), "{'one': 1}|{'two': 1}")
}

func TestRequiredFilesAndTheEndOfTheRun(t *testing.T) {
	tree := "{a: {file.x: [require_in: [file: c]]}, b: file.x, c: {file.x: [require: [b]]}}"
	report := apply(t, tree, nil, func(_ context.Context, call stateCall) (state.Result, error) {
		call.AfterRun(func() error { return errors.New("full") })
		return state.Unchanged(fmt.Sprint(call.RequiredFiles)), nil
	})
	equal(t, strings.HasPrefix(column(report, "comment"), "[]|[]|[{file.x b} {file.x a}]|What the states wrote"), true)
	equal(t, report.Failed, true)
}

func TestRetryWaitsAndKeepsAnEarlierChange(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		attempts := 0
		report := apply(t, "a: {file.x: [retry: true]}", nil, func(context.Context, stateCall) (state.Result, error) {
			if attempts++; attempts == 1 {
				return state.Changed(value.NewMap().Set("half", value.Bool(true)), ""), errors.New("busy")
			}
			return state.Unchanged("done"), nil
		})
		equal(t, column(report, "comment"), "Attempt 1 failed: busy\ndone")
		equal(t, column(report, "changes:half"), "True")
		equal(t, column(report, "duration"), "30000.0")
	})
}

func TestProgress(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		progress := engine.NewProgress(&out)
		apply(t, `{"a\e[2J": file.x, slow: file.x, loud: file.x}`, progress, func(_ context.Context, call stateCall) (state.Result, error) {
			switch call.ID {
			case "slow":
				time.Sleep(time.Minute)
				return state.Result{}, errors.New("secret")
			case "loud":
				fmt.Fprint(progress, "no line break")
			}
			return state.Unchanged("secret"), nil
		})
		equal(t, out.String(), `[1/3] file.x a\x1b[2J: unchanged
[2/3] file.x slow: running
[2/3] file.x slow: failed
[3/3] file.x loud: running
no line break
[3/3] file.x loud: unchanged
`)
	})
}
