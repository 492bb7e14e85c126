package function

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"brine/internal/value"
)

type recordedCase struct {
	Argv         []string
	Args, Kwargs json.RawMessage
	Quirk        bool
}

func recordedCases(t testing.TB) []recordedCase {
	data, err := os.ReadFile("testdata/arguments.json")
	if err != nil {
		t.Fatal(err)
	}
	var file struct{ Cases []recordedCase }
	if err := json.Unmarshal(data, &file); err != nil || len(file.Cases) == 0 {
		t.Fatalf("no cases: %v", err)
	}
	return file.Cases
}

func TestOrdinaryCasesMatchSalt(t *testing.T) {
	for _, test := range recordedCases(t) {
		if test.Quirk {
			continue
		}
		want, err := value.ParseJSON([]byte("[" + string(test.Args) + "," + string(test.Kwargs) + "]"))
		if err != nil {
			t.Fatal(err)
		}
		args, err := testArg().Bind(test.Argv)
		got := value.NewList(value.NewList(args.rest...), args.keywords)
		if err != nil || value.Repr(got) != value.Repr(want) {
			t.Errorf("%q: got %s, %v; want %s", test.Argv, value.Repr(got), err, value.Repr(want))
		}
	}
}

// A quirk that is not listed here must arrive as the text that was typed.
func TestQuirksGiveWhatWasMeant(t *testing.T) {
	declaresK := &Spec{Name: "test.k", Options: []Param{{Name: "k", Type: Any}}}
	meant := map[string]struct {
		spec *Spec
		want string
	}{
		"k=line one\nline two":          {testArg(), `k='line one\nline two'`},
		"mode=0755":                     {testArg(), "mode='0755'"},
		"version=2.0":                   {testArg(), "version='2.0'"},
		"country=NO":                    {testArg(), "country='NO'"},
		"k=5\n":                         {testArg(), `k='5\n'`},
		"pillar={\"a\": 1,\n \"b\": 2}": {testArg(), "pillar={'a': 1, 'b': 2}"},
		"{\"a\": 1,\n \"b\": 2}":        {testArg(), "{'a': 1, 'b': 2}"},
		`{"a": 1, "a": 2}`:              {testArg(), "error: the same key twice"},
		`pillar={"a": 1`:                {testArg(), "error: not valid JSON"},
		"k=1 k=2":                       {testArg(), "error: given twice"},
		// These have the shape of ordinary cases, so only the function's parameters can tell.
		"LANG=C ls":   {cmdRun(), "cmd='LANG=C ls'"},
		"c2VjcmV0cw=": {cmdRun(), "cmd='c2VjcmV0cw='"},
		"k==v":        {declaresK, "k='=v'"},
	}
	for _, test := range recordedCases(t) {
		if !test.Quirk {
			continue
		}
		line := strings.Join(test.Argv, " ")
		if listed, ok := meant[line]; ok {
			check(t, listed.spec, test.Argv, listed.want)
			delete(meant, line)
		} else {
			check(t, testArg(), test.Argv, value.Repr(value.Text(line)))
		}
	}
	for line := range meant {
		t.Errorf("%q is not a recorded quirk", line)
	}
}

func FuzzBind(f *testing.F) {
	for _, test := range recordedCases(f) {
		f.Add(strings.Join(test.Argv, " "), "env={a: 1}")
	}
	f.Fuzz(func(t *testing.T, first, second string) {
		for _, spec := range []*Spec{testArg(), cmdRun(), everyType(), fileAppend()} {
			if _, err := spec.Bind([]string{first, second}); err != nil && !strings.HasSuffix(err.Error(), spec.Usage()) {
				t.Errorf("no usage in %q", err)
			}
		}
		echo := &Spec{Name: "test.echo", Params: []Param{{Name: "text", Required: true}}}
		if args, err := echo.Bind([]string{first}); err != nil || value.AsText(args.given["text"]) != strings.TrimPrefix(first, "text=") {
			t.Errorf("%q did not arrive unchanged: %v", first, err)
		}
	})
}
