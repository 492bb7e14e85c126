package config

import (
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// documented returns the keys in a section's table, each with its default if that is a literal.
func documented(t *testing.T, heading string) map[string]string {
	page, err := os.ReadFile("../../docs/configuration.md")
	if err != nil {
		t.Fatal(err)
	}
	_, section, _ := strings.Cut(string(page), "\n## "+heading+"\n")
	section, _, _ = strings.Cut(section, "\n## ")
	defaults := map[string]string{}
	for _, row := range regexp.MustCompile("(?m)^\\| `([^`]+)` \\|(?: `([^`]+)` \\|)?").FindAllStringSubmatch(section, -1) {
		defaults[row[1]] = row[2]
	}
	return defaults
}

func (s *States) forgetWritten() { s.written = nil }

func checkDocumented[T any](t *testing.T, heading string, keys []key, load func(string) (T, []Warning, error)) {
	defaults := documented(t, heading)
	maps.Copy(defaults, documented(t, "States and pillar"))
	equal(t, slices.Sorted(maps.Keys(defaults)), slices.Sorted(slices.Values(names(keys))))

	dir := t.TempDir()
	want := mustLoad(t, load, dir)
	for name, written := range defaults {
		if written == "" {
			continue
		}
		if err := os.WriteFile(dir+"/"+strings.ToLower(heading), []byte(name+": "+written), 0o600); err != nil {
			t.Fatal(err)
		}
		t.Run(name, func(t *testing.T) {
			got := mustLoad(t, load, dir)
			any(&got).(interface{ forgetWritten() }).forgetWritten()
			equal(t, got, want)
		})
	}
}

func TestManualHasEveryKeyAndItsDefault(t *testing.T) {
	checkDocumented(t, "Master", new(Master).keys(), LoadMaster)
	checkDocumented(t, "Minion", new(Minion).keys(), LoadMinion)
}
