package saltapi

import (
	"os"
	"slices"
	"strings"
	"testing"
)

// test/saltapi walks the routes of the manual, so this makes it walk all that there are.
func TestManualListsEveryRoute(t *testing.T) {
	manual, err := os.ReadFile("../../../docs/reference/salt-api.md")
	if err != nil {
		t.Fatal(err)
	}
	patterns := strings.NewReplacer("/ID", "/{id}", "/JID", "/{jid}", "/NAME", "/{name...}", " /`", " /{$}", "`", "")
	var listed []Route
	for line := range strings.Lines(string(manual)) {
		if cells := strings.Split(line, " | "); strings.HasPrefix(line, "| `") && strings.Contains(cells[0], " /") {
			listed = append(listed, Route{patterns.Replace(cells[0][2:]), cells[1] == "no token"})
		}
	}
	if !slices.Equal(listed, Routes()) {
		t.Errorf("the manual has\n%v\nand the handler\n%v", listed, Routes())
	}
}

func TestAcceptPicksTheFormat(t *testing.T) {
	for accept, want := range map[string]string{
		"":                                     "json",
		"*/*":                                  "json",
		"application/json, application/x-yaml": "json",
		"text/html,*/*;q=0.8":                  "json",
		"application/x-yaml;q=0.5, */*":        "json",
		"application/x-yaml, */*":              "yaml",
		"application/json;q=0.1, text/yaml":    "yaml",
		"text/csv":                             "refused",
		"application/json;q=0":                 "refused",
	} {
		got := "json"
		if yaml, err := wantsYAML([]string{accept}); err != nil {
			got = "refused"
		} else if yaml {
			got = "yaml"
		}
		if got != want {
			t.Errorf("Accept: %s gives %s, want %s", accept, got, want)
		}
	}
}
