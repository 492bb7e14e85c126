package output_test

import (
	"regexp"
	"strings"
	"testing"

	"brine/internal/output"
	"brine/internal/value"
	"brine/internal/value/valuetest"
)

const sampleRun = `{
	"cmd_|-a_|-b_|-x\ny_|-run": {"__id__": "a_|-b", "result": false, "comment": "no", "changes": {"pid": 7}, "__run_num__": 1, "start_time": "10:00", "duration": 1500},
	"test_|-fine_|-fine_|-nop": {"result": true, "changes": {}, "__run_num__": 0, "warnings": ["one", "two"]}
}`

func TestHighstateKeepsWarningsInEveryMode(t *testing.T) {
	style := output.Style{Format: output.Highstate, Detail: "terse", HideClean: true}
	got := printedResult(t, style, valuetest.JSON(t, sampleRun), true)
	expect(t, got, `web1:
  Name: fine - Function: test.nop - Result: Clean
    Warnings: one
              two
  Name: x\ny - Function: cmd.run - Result: Failed - Started: 10:00 - Duration: 1500 ms

Summary for web1
------------
Succeeded: 1 (changed=1)
Failed:    1
Warnings:  1
------------
Total states run:     2
Total run time:   1.500 s
`)
	style.Detail = "terse_id"
	expect(t, printedResult(t, style, valuetest.JSON(t, sampleRun), true), strings.Replace(got, `x\ny`, "a_|-b", 1))
}

func TestHighstateColoursEachStateByItself(t *testing.T) {
	run := valuetest.JSON(t, sampleRun)
	got := printedResult(t, output.Style{Format: output.Highstate, Colour: true}, run, true)
	for _, want := range []string{"\x1b[0;31mweb1:", "\x1b[0;32m          ID: fine",
		"\x1b[0;31m        Name: x\x1b[0m\n\x1b[0;31m              y"} {
		if !strings.Contains(got, want) {
			t.Errorf("%q lacks %q", got, want)
		}
	}
	expect(t, regexp.MustCompile("\x1b\\[[0-9;]*m").ReplaceAllString(got, ""),
		printedResult(t, output.Style{Format: output.Highstate}, run, true))
}

func TestHighstateIsNestedForOtherShapes(t *testing.T) {
	for _, text := range []string{
		`"expired"`, `true`, `[]`, `["no error"]`, `{"a": {"result": true}}`, `{"a_|-b_|-c_|-d": 1}`,
		`{"a_|-b_|-c_|-d": {"result": "yes"}}`,
		`{"a_|-b_|-c_|-d": {"result": true, "changes": "x"}}`, `{"a_|-b_|-c_|-d": {"result": true, "warnings": "x"}}`,
	} {
		v := valuetest.JSON(t, text)
		expect(t, printedResult(t, output.Style{Format: output.Highstate}, v, false),
			printedResult(t, output.Style{}, v, false))
	}
}

func TestHighstateEscapesEveryField(t *testing.T) {
	run := valuetest.JSON(t, strings.ReplaceAll(`{"!_|-!_|-!!_|-!":
		{"result": null, "comment": "!", "changes": {"!": "!"}, "start_time": "!", "duration": "!", "warnings": ["!"]}}`, "!", `\u001b\r\nweb2:`))
	for _, detail := range []output.Detail{"full", "terse"} {
		style := output.Style{Format: output.Highstate, Detail: detail, Terminal: true}
		got := printedResult(t, style, run, false) +
			printedResult(t, style, value.TextList([]string{"\x1b\nweb2:"}), true)
		if !isSafe(got) || strings.Contains(got, "\nweb2:") || !strings.Contains(got, "Summary") {
			t.Errorf("got %q", got)
		}
	}
}

func TestWithoutTimes(t *testing.T) {
	lasting := func(old, replacement string) value.Value {
		v, _ := output.WithoutTimes(valuetest.JSON(t, strings.Replace(sampleRun, old, replacement, 1)))
		return v
	}
	for old, same := range map[string]bool{"7": true, "10:00": true, "1500": true, "no": false, "two": false} {
		if value.Equal(lasting(old, "9"), lasting("", "")) != same {
			t.Errorf("a change of %s: want same to be %v", old, same)
		}
	}
}
