package function_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"brine/internal/function"
	"brine/internal/value"
)

type owner struct {
	User string        `arg:"user,orfalse" help:"Who."`
	Mode function.Mode `arg:"mode" oneof:"keep"`
}

type everything struct {
	Name     function.Path           `arg:"name,required"`
	Count    int                     `arg:"count" default:"3" min:"1" max:"9"`
	Rest     []string                `arg:"words,rest"`
	Enable   function.Optional[bool] `arg:"enable,option"`
	Wait     time.Duration           `arg:"wait,option" default:"2"`
	Source   function.Sources        `arg:"source,option" exclusive:"content"`
	Contents function.OneOrMore      `arg:"contents,option" exclusive:"content"`
	Shell    string                  `arg:"shell,option" oneof:"sh bash"`
	Data     *value.Map              `arg:"data,option" default:"{a: 1}"`
	_        function.Unsupported    `arg:"use_vt" harmless:"false" instead:"follow the job"`
	owner    `arg:",option"`
}

func (a *everything) Check() error {
	if a.User == "root" && a.Count == 9 {
		return errors.New("root may not have 9")
	}
	return nil
}

func TestAStructGetsItsArguments(t *testing.T) {
	spec := function.Declare[*everything](function.Spec{Name: "m.f"})
	for line, want := range map[string]string{
		"/a":                                     `/a 3 [] {false false} 2s [] [] {'a': 1} { }`,
		"~/a 4 x 007 enable=no wait=.5":          `~/a 4 [x 007] {false true} 500ms [] [] {'a': 1} { }`,
		`C:\a user=False mode=keep use_vt=false`: `C:\a 3 [] {false false} 2s [] [] {'a': 1} { keep}`,
		"/a source=[] contents=a,b data={}":      `/a 3 [] {false false} 2s [] [a,b] {} { }`,
		`/a source=[/b,{"salt://c":"d"}] mode=7`: `/a 3 [] {false false} 2s [{/b } {salt://c d}] [] {'a': 1} { 7}`,
	} {
		args, err := spec.Bind(strings.Fields(line))
		if err != nil {
			t.Fatalf("%s: %v", line, err)
		}
		a := function.Struct[*everything](args)
		got := fmt.Sprintf("%s %d %v %v %v %v %v %s %v",
			a.Name, a.Count, a.Rest, a.Enable, a.Wait, a.Source, a.Contents.Texts(), value.Repr(a.Data), a.owner)
		if got != want {
			t.Errorf("%s\n got %s\nwant %s", line, got, want)
		}
		// A default that one call changes must not reach the next.
		a.Data.Set("changed", value.Bool(true))
	}
}

func TestBadValuesAreRefusedByTheCatalogToo(t *testing.T) {
	spec := function.Declare[*everything](function.Spec{Name: "m.f"})
	var stored function.Spec
	encoded, err := json.Marshal(&spec)
	if err = errors.Join(err, json.Unmarshal(encoded, &stored)); err != nil {
		t.Fatal(err)
	}
	if !reflect.DeepEqual(stored.Options, spec.Options) || !reflect.DeepEqual(stored.Unsupported, spec.Unsupported) {
		t.Errorf("%s was read as %+v", encoded, stored)
	}
	for line, want := range map[string]string{
		"a":                       "name must be an absolute path",
		"/a 0":                    "count must be from 1 to 9",
		"/a mode=99x":             "mode must be a mode in octal, such as 0644, or keep",
		"/a wait=-1":              "wait must be a number of seconds",
		"/a shell=csh":            "shell must be sh or bash",
		"/a source=ftp://h/f":     "source must be an absolute path, or a salt://",
		"/a source=/b contents=c": "give only one of source and contents",
		"/a use_vt=true":          "does not support the argument use_vt: follow the job",
	} {
		for _, each := range []*function.Spec{&spec, &stored} {
			if _, err := each.Bind(strings.Fields(line)); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%s: got %v, want %q", line, err, want)
			}
		}
	}
	if _, err := spec.Bind([]string{"/a", "9", "user=root"}); err == nil || !strings.Contains(err.Error(), "may not") {
		t.Errorf("Check did not run: %v", err)
	}
	args, _ := stored.Bind([]string{"/a", "user=ann"})
	if read, err := function.Read[owner](args); err != nil || read.User != "ann" {
		t.Errorf("got %+v, %v", read, err)
	}
}
