package minion

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/rs/zerolog"

	"brine/internal/catalog"
	"brine/internal/config"
	"brine/internal/function"
	"brine/internal/statespec"
	"brine/internal/value"
)

var update = flag.Bool("update", false, "rewrite the files that are made from the table of functions")

func describeFunctions(t *testing.T) (entries []catalog.Entry) {
	t.Helper()
	settings := config.DefaultMinion()
	settings.RootDir, settings.ID = t.TempDir(), "reference"
	h, err := openHost(settings, zerolog.Nop())
	if err != nil {
		t.Fatal(err)
	}
	h.register(&daemon{})
	for i, name := range h.functions.Names() {
		function := h.functions.Get(name)
		if function == nil || i > 0 && entries[i-1].Name == name {
			t.Fatalf("%s is registered twice, or under another module's name", name)
		}
		if function.Help == "" {
			t.Errorf("%s has no help", name)
		}
		entries = append(entries, catalog.Describe(&function.Spec))
	}
	return entries
}

func reference(functions []catalog.Entry) string {
	var page strings.Builder
	page.WriteString("# Function reference\n\n`make generate` writes this page from the table of functions. " +
		"`ctl doc FUNCTION` describes each parameter.\n")
	section := func(title string, entries []catalog.Entry) {
		last := ""
		for _, entry := range entries {
			if module, _, _ := strings.Cut(entry.Name, "."); module != last {
				last = module
				fmt.Fprintf(&page, "\n## %s%s\n\n| Function | What it does | Parameters |\n|---|---|---|\n", module, title)
			}
			fmt.Fprintf(&page, "| `%s` | %s | %s |\n", entry.Name, strings.ReplaceAll(entry.Help, "|", `\|`), strings.Join(entry.Parameters, ", "))
		}
	}
	section("", functions)
	section(" (`ctl run`)", catalog.Runners())
	return page.String()
}

func stateSpecs(t *testing.T) (specs []*statespec.Spec) {
	t.Helper()
	for _, function := range stateFunctions() {
		specs = append(specs, &function.Spec)
	}
	slices.SortFunc(specs, func(a, b *statespec.Spec) int { return strings.Compare(a.Name, b.Name) })
	for i, spec := range specs {
		if i > 0 && specs[i-1].Name == spec.Name || spec.Help == "" || len(spec.Params) > 0 || spec.Rest != nil {
			t.Fatalf("%s is registered twice, has no help, or takes arguments by position", spec.Name)
		}
	}
	return specs
}

func cell(text string) string {
	return strings.NewReplacer("|", `\|`, "<", `\<`, "*", `\*`).Replace(text)
}

func stateReference(specs []*statespec.Spec) string {
	var page strings.Builder
	page.WriteString("# State function reference\n\n`make generate` writes this page from the table of state functions. " +
		"Each also takes requisites and the other arguments that every state has. An unsupported argument is an error, " +
		"unless it is `None` or has the value that is given with it here.\n")
	for _, spec := range specs {
		fmt.Fprintf(&page, "\n## %s\n\n%s\n\n| Argument | Type | Meaning |\n|---|---|---|\n", spec.Name, cell(spec.Help))
		for _, option := range spec.Options {
			traits := option.Type.String()
			if option.Required {
				traits += ", required"
			} else if option.Default != nil {
				traits += ", default " + value.Repr(option.Default)
			}
			fmt.Fprintf(&page, "| `%s` | %s | %s |\n", option.Name, cell(traits), cell(option.Help))
		}
		if spec.Keywords != nil {
			fmt.Fprintf(&page, "| Any other | %s | %s |\n", spec.Keywords.Type, cell(spec.Keywords.Help))
		}
		var names []string
		for _, other := range spec.Unsupported {
			if names = append(names, "`"+other.Name+"`"); other.Harmless != nil {
				names[len(names)-1] += " (`" + value.Repr(other.Harmless) + "`)"
			}
		}
		if names != nil {
			fmt.Fprintf(&page, "\nUnsupported: %s.\n", strings.Join(names, ", "))
		}
	}
	return page.String()
}

// TestCatalogKeepsWhatChecksAState fails also when the catalog is out of date.
func TestCatalogKeepsWhatChecksAState(t *testing.T) {
	got, err := catalog.States()
	want := stateSpecs(t)
	if err != nil || len(got) != len(want) {
		t.Fatalf("got %d of %d, %v: run `make generate`", len(got), len(want), err)
	}
	for i, spec := range want {
		// Comparing the whole finds a new field that the catalog has not learnt.
		spec.Help, spec.Options = "", slices.Clone(spec.Options)
		for at := range spec.Options {
			spec.Options[at].Help = ""
		}
		if spec.Keywords != nil {
			spec.Keywords = &function.Param{Name: spec.Keywords.Name, Type: spec.Keywords.Type}
		}
		if len(spec.Unsupported) == 0 {
			spec.Unsupported = nil
		}
		if !reflect.DeepEqual(got[i], spec) {
			t.Errorf("%s differs: run `make generate`, and if that does not help, teach the catalog its new field", spec.Name)
		}
	}
}

func TestReferenceIsCurrent(t *testing.T) {
	functions := describeFunctions(t)
	encoded, err := json.MarshalIndent(functions, "", "\t")
	if err != nil {
		t.Fatal(err)
	}
	states := stateSpecs(t)
	encodedStates, err := catalog.EncodeStates(states)
	if err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]string{
		"../internal/catalog/states.json":    string(encodedStates),
		"../docs/state-functions.md":         stateReference(states),
		"../internal/catalog/functions.json": string(encoded) + "\n",
		"../docs/functions.md":               reference(functions),
	} {
		if *update {
			if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		if got, _ := os.ReadFile(path); string(got) != want {
			t.Errorf("%s is out of date: run `make generate`", path)
		}
	}
}
