package minion

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/rs/zerolog"

	"brine/internal/catalog"
	"brine/internal/config"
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

func TestReferenceIsCurrent(t *testing.T) {
	functions := describeFunctions(t)
	encoded, err := json.MarshalIndent(functions, "", "\t")
	if err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]string{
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
