package function

import (
	"slices"
	"strings"
	"testing"

	"brine/internal/value"
)

func testArg() *Spec {
	return &Spec{Name: "test.arg", Rest: &Param{Name: "args", Type: Any}, Keywords: &Param{Name: "kwargs", Type: Any}}
}

func cmdRun() *Spec {
	return &Spec{
		Name: "cmd.run", Help: "Run a command.",
		Params:  []Param{{Name: "cmd", Required: true, Help: "The command."}, {Name: "cwd"}},
		Options: []Param{{Name: "timeout", Type: Number, Default: value.Int(60), Help: "Seconds."}, {Name: "env", Type: Map}},
	}
}

func fileAppend() *Spec {
	return &Spec{Name: "file.append", Params: []Param{{Name: "path", Required: true}}, Rest: &Param{Name: "args", Required: true}}
}

func everyType() *Spec {
	return &Spec{Name: "test.types", Params: []Param{
		{Name: "text"}, {Name: "int", Type: Int}, {Name: "number", Type: Number}, {Name: "bool", Type: Bool},
		{Name: "list", Type: List}, {Name: "map", Type: Map}, {Name: "any", Type: Any},
	}}
}

func describe(spec *Spec, args Args) string {
	var parts []string
	for _, param := range slices.Concat(spec.Params, spec.Options) {
		if item, given := args.given[param.Name]; given {
			parts = append(parts, param.Name+"="+value.Repr(item))
		}
	}
	for _, item := range args.rest {
		parts = append(parts, value.Repr(item))
	}
	for name, item := range args.keywords.All() {
		parts = append(parts, value.Str(name)+"="+value.Repr(item))
	}
	return strings.Join(parts, " ")
}

// expect takes what describe should give, or "error: " and a part of the message.
func expect(t *testing.T, spec *Spec, args Args, err error, want string) {
	t.Helper()
	part, wantError := strings.CutPrefix(want, "error: ")
	if err == nil {
		if got := describe(spec, args); got != want {
			t.Errorf("%s: got %s, want %s", spec.Name, got, want)
		}
		return
	}
	message := err.Error()
	if !wantError || !strings.Contains(message, part) || !strings.HasSuffix(message, spec.Usage()) || strings.Contains(message, "hunter2") {
		t.Errorf("got %q, want %s, with the usage and no secret", message, want)
	}
}

func check(t *testing.T, spec *Spec, words []string, want string) {
	t.Helper()
	args, err := spec.Bind(words)
	expect(t, spec, args, err, want)
}

// checkLines takes words with | between them.
func checkLines(t *testing.T, spec *Spec, lines map[string]string) {
	t.Helper()
	for line, want := range lines {
		check(t, spec, strings.Split(line, "|"), want)
	}
}

func TestKeywordOrValue(t *testing.T) {
	checkLines(t, cmdRun(), map[string]string{
		"true":                "cmd='true'",
		"None":                "cmd='None'",
		"! test -d /":         "cmd='! test -d /'",
		"LANG=C ls|/tmp":      "cmd='LANG=C ls' cwd='/tmp'",
		"ENV=prod make":       "cmd='ENV=prod make'",
		"timeout=5|LANG=C ls": "cmd='LANG=C ls' timeout=5.0",
		"cmd=cwd=/ ls":        "cmd='cwd=/ ls'",
		"ls|cwd=a=b":          "cmd='ls' cwd='a=b'",
		"ls|/srv/a=b":         "cmd='ls' cwd='/srv/a=b'",
		"ls|timout=hunter2":   `error: no argument "timout"; did you mean timeout?`,
		"timout=5|ls":         "error: did you mean timeout?",
		"timout=5|LANG=C ls":  "error: did you mean timeout?",
		"ls|/|timout=5":       "error: did you mean timeout?",
		"ls|password=hunter2": `error: no argument "password" (to give that word as cwd, put cwd= before it)`,
		"bg=True|ls|/":        `error: no argument "bg"`,
		"ls|hunter2=":         "error: argument 2 ends in =",
		"ls|cmd=hunter2":      `error: "cmd" is given twice`,
		"ls|env=None|env={}":  `error: "env" is given twice`,
		"ls|-l|hunter2":       "error: too many arguments",
		"cwd=/":               "error: cmd is missing",
	})
	checkLines(t, fileAppend(), map[string]string{
		"f|a=1|b=2":         "path='f' 'a=1' 'b=2'",
		"f|x|paht=1":        "error: put args= before it",
		"f|x|args=paht=1|y": "path='f' 'x' 'paht=1' 'y'",
		"f":                 "error: args is missing",
	})
	checkLines(t, everyType(), map[string]string{
		"nginx=1.2": `error: no argument "nginx"`,
		"a|other=1": `error: no argument "other"`,
	})
	checkLines(t, &Spec{Name: "pkg.install", Params: []Param{{Name: "name", Pairs: true}}}, map[string]string{"nginx=1.2": "name='nginx=1.2'"})
	withKeywords := cmdRun()
	withKeywords.Keywords = &Param{Name: "kwargs", Type: Any}
	checkLines(t, withKeywords, map[string]string{
		"LANG=C ls|x=1": "cmd='LANG=C ls' x=1",
		"x=1|ls":        "cmd='ls' x=1",
	})
	check(t, &Spec{Name: "test.ping"}, []string{"x"}, "error: takes no arguments")
	check(t, testArg(), make([]string, MaxArguments+1), "error: at most")
}

func TestTypes(t *testing.T) {
	checkLines(t, everyType(), map[string]string{
		" 007 |010|.5|YES|a, 1.10,|a: 1|5":   "text=' 007 ' int=10 number=0.5 bool=True list=['a', '1.10'] map={'a': 1} any=5",
		"None|None|None|None|None|None|None": "text='None'",
		"\xff":                               `text=b'\xff'`,
		"bool=off":                           "bool=False",
		"bool=0":                             "bool=False",
		"list=":                              "list=[]",
		"list=[007, NO, 2, {nginx: 1.10}]":   "list=['007', 'NO', 2, {'nginx': '1.10'}]",
		"list={a: 1}":                        "list=[{'a': 1}]",
		"map={on: 8080:22, b: null}":         "map={'on': '8080:22', 'b': None}",
		`map={"a":2.0,"b":1e-05}`:            "map={'a': 2.0, 'b': 1e-05}",
		`map={"a": "\ud83d\ude80"}`:          "map={'a': '🚀'}",
		"any='007'":                          "any='007'",
		"any='[a]'":                          "any='[a]'",
		"any=[ a, b ]":                       "any=['a', 'b']",
		"any=[ a ]":                          "any=['a']",
		"any=[[ -d /x ]]":                    "any='[[ -d /x ]]'",
		"any=[a] # b":                        "any='[a] # b'",
		"any={print $1}":                     "any='{print $1}'",
		"any={{ x }}":                        "any='{{ x }}'",
		"int=hunter2":                        "error: int must be a whole number",
		"int=1.5":                            "error: int must be a whole number",
		"int=99999999999999999999":           "error: 64 bits",
		"number=nan":                         "error: number must be a number",
		"bool=hunter2":                       "error: true or false",
		"list=[hunter2":                      "error: list must be a list",
		"map=hunter2":                        "error: map must be a map",
		"map={a:hunter2}":                    "error: a space after the colon",
		"map={a: *hunter2}":                  "error: in quotes",
		"map={hunter2: 1, hunter2: 2}":       "error: same key twice",
	})
}

func TestBindValues(t *testing.T) {
	for _, test := range []struct{ positional, keywords, want string }{
		{`[5, "7", 2, 1, "a,b", {"k": 1}, "007"]`, `{}`, "text='5' int=7 number=2.0 bool=True list=['a', 'b'] map={'k': 1} any='007'"},
		{`["int=1", 3.0]`, `{"list": 4, "any": "true"}`, "text='int=1' int=3 list=[4] any='true'"},
		{`[null]`, `{"map": null}`, ""},
		{`[["hunter2"]]`, `{}`, "error: text must be text, not list"},
		{`[]`, `{"int": 1.5}`, "error: whole number"},
		{`[]`, `{"lsit": "hunter2"}`, "error: did you mean list?"},
		{`[]`, `{"": 1}`, "error: must be text"},
		{`["a"]`, `{"text": "b"}`, "error: given twice"},
	} {
		both, err := value.ParseJSON([]byte("[" + test.positional + "," + test.keywords + "]"))
		if err != nil {
			t.Fatal(err)
		}
		pair := both.(*value.List).Items
		args, err := everyType().BindValues(pair[0].(*value.List).Items, pair[1].(*value.Map))
		expect(t, everyType(), args, err, test.want)
	}
	args, err := cmdRun().BindValues([]value.Value{value.None{}}, nil)
	expect(t, cmdRun(), args, err, "error: cmd must be text, not none")
}
