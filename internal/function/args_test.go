package function

import (
	"fmt"
	"testing"

	"brine/internal/value"
)

func TestFieldsGetDefaultsOrZeroValues(t *testing.T) {
	type plain struct {
		Text   string      `arg:"text"`
		Int    int64       `arg:"int"`
		Number float64     `arg:"number"`
		Bool   bool        `arg:"bool"`
		List   []string    `arg:"list"`
		Map    *value.Map  `arg:"map"`
		Any    value.Value `arg:"any"`
	}
	type defaults struct {
		Text   string      `arg:"text" default:"d"`
		Int    int64       `arg:"int" default:"1"`
		Number float64     `arg:"number" default:"2"`
		Bool   bool        `arg:"bool" default:"true"`
		List   []string    `arg:"list" default:"x"`
		Map    *value.Map  `arg:"map" default:"{k: 3}"`
		Any    value.Value `arg:"any" default:"4"`
	}
	check := func(a plain, want string) {
		t.Helper()
		got := fmt.Sprintf("%q %d %v %v %q %s %s",
			a.Text, a.Int, a.Number, a.Bool, a.List, value.Repr(a.Map), value.Repr(a.Any))
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	bind := func(spec Spec, words ...string) Args {
		args, err := spec.Bind(words)
		if err != nil {
			t.Fatal(err)
		}
		return args
	}
	check(*Struct[*plain](bind(Declare[*plain](Spec{}))), `"" 0 0 false [] {} None`)
	spec := Declare[*defaults](Spec{})
	check(plain(*Struct[*defaults](bind(spec))), `"d" 1 2 true ["x"] {'k': 3} 4`)
	check(plain(*Struct[*defaults](bind(spec, "\xff", "-5", "1.5", "no", "[1, 007]", "{}", "null"))),
		`"\xff" -5 1.5 false ["1" "007"] {} None`)
}

func TestDoc(t *testing.T) {
	want := `cmd.run CMD [CWD] [timeout=NUMBER] [env=MAP]

Run a command.

  cmd       text, required      The command.
  cwd       text
  timeout=  number, default 60  Seconds.
  env=      map`
	if got := cmdRun().Doc(); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
	if got := testArg().Usage(); got != "test.arg [ARGS...] [NAME=VALUE...]" {
		t.Errorf("got %s", got)
	}
}
