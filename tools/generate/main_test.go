package main

import (
	"io/fs"
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"brine/internal/catalog"
	"brine/internal/function"
)

func TestGeneratedFilesAreCurrent(t *testing.T) {
	repository := os.DirFS("../..")
	generated, err := generate(repository, declared())
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range generated {
		if got, _ := fs.ReadFile(repository, name); string(got) != want {
			t.Errorf("%s is out of date: run `make generate`", name)
		}
	}
	for _, name := range generated.stale(repository) {
		t.Errorf("%s is no longer generated: run `make generate`", name)
	}
}

// withModule declares one function and one state in the module name.
func withModule(name string) declarations {
	type arguments struct {
		Name string               `arg:"name,required" help:"A glob such as *.conf, or a|b."`
		Size int                  `arg:"size,option" default:"2" min:"1" help:"How many."`
		_    function.Unsupported `arg:"jail" instead:"use root"`
	}
	spec := func(example string) catalog.List {
		declared := function.Declare[*arguments](function.Spec{Name: name + ".keep", Help: "Keep it.", Example: example})
		return catalog.List{&declared}
	}
	return declarations{
		functions: group{specs: spec("a size=3"), catalog: "f", title: "Functions", command: "ctl web1"},
		states:    group{specs: spec("{name: a}"), catalog: "s", title: "States", suffix: " (state)"},
		runners:   group{catalog: "r"},
		wheel:     group{catalog: "w"},
	}
}

func TestPageJoinsProseAndDeclarations(t *testing.T) {
	repository := fstest.MapFS{"minion/internal/module/things/thing.md": {Data: []byte("## Limits\n\nFew.\n")}}
	all := withModule("thing")
	all.functions.onMaster = []string{"thing.keep"}
	generated, err := generate(repository, all)
	if err != nil {
		t.Fatal(err)
	}
	rest := generated[modulesFolder+"/thing.md"]
	for _, want := range []string{
		"[`keep`](#thingkeep)", "[`keep`](#thingkeep-state)", "## Limits\n\nFew.\n",
		"### `thing.keep`\n", "templates on the master", "ctl web1 thing.keep a size=3\n",
		"| `name` | text, required | A glob such as \\*.conf, or a\\|b. |\n",
		"| `size=` | integer, at least 1, default 2 | How many. |\n", "Not supported: `jail` (use root).",
		"### `thing.keep` (state)\n\nKeep it.\n", "  thing.keep:\n    - name: a\n", "| `size` |",
	} {
		var found bool
		if _, rest, found = strings.Cut(rest, want); !found {
			t.Fatalf("%q is missing or out of order in:\n%s", want, generated[modulesFolder+"/thing.md"])
		}
	}
}

func TestProseThatWouldBeLostIsAnError(t *testing.T) {
	for want, repository := range map[string]fstest.MapFS{
		"there is no module thign": {"internal/module/thing/thign.md": {}},
		"for the same page":        {"internal/module/a/thing.md": {}, "minion/internal/module/b/thing.md": {}},
	} {
		if _, err := generate(repository, withModule("thing")); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestPageOfARemovedModuleGoes(t *testing.T) {
	root := t.TempDir()
	for _, name := range []string{"old", "new"} {
		generated, err := generate(os.DirFS(root), withModule(name))
		if err == nil {
			err = generated.write(root)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	got := strings.Join(glob(os.DirFS(root+"/"+modulesFolder), "*"), " ")
	if got != "README.md new.md" {
		t.Errorf("the pages are %s", got)
	}
}
