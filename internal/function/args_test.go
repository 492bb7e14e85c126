package function

import (
	"fmt"
	"testing"

	"brine/internal/value"
)

func TestAccessors(t *testing.T) {
	withDefaults := everyType()
	for i, fallback := range []value.Value{
		value.Text("d"), value.Int(1), value.Int(2), value.Bool(true),
		value.TextList([]string{"x"}), value.NewMap().Set("k", value.Int(3)), value.Int(4),
	} {
		withDefaults.Params[i].Default = fallback
	}
	for _, test := range []struct {
		spec  *Spec
		words []string
		want  string
	}{
		{everyType(), nil, `"" 0 0 false [] {} None`},
		{withDefaults, nil, `"d" 1 2 true ["x"] {'k': 3} 4`},
		{withDefaults, []string{"\xff", "-5", "1.5", "no", "[1, 007]", "{}", "null"}, `"\xff" -5 1.5 false ["1" "007"] {} None`},
	} {
		args, err := test.spec.Bind(test.words)
		if err != nil {
			t.Fatal(err)
		}
		got := fmt.Sprintf("%q %d %v %v %q %s %s", args.Text("text"), args.Int("int"), args.Number("number"),
			args.Bool("bool"), args.Texts("list"), value.Repr(args.Map("map")), value.Repr(args.Value("any")))
		if got != test.want {
			t.Errorf("got %s, want %s", got, test.want)
		}
		// The next call must not see this.
		args.Map("map").Set("changed", value.None{})
	}
	if got := value.Repr(withDefaults.Params[5].Default); got != "{'k': 3}" {
		t.Errorf("a call changed the default to %s", got)
	}
}

func TestUndeclaredNamePanics(t *testing.T) {
	args, err := cmdRun().Bind([]string{"ls"})
	if err != nil {
		t.Fatal(err)
	}
	defer func() {
		if recover() == nil {
			t.Error("no panic")
		}
	}()
	args.Has("shell")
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
