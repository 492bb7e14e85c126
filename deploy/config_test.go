package deploy

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"brine/internal/config"
)

func loaders() map[string]func(dir string) ([]config.Warning, error) {
	return map[string]func(string) ([]config.Warning, error){
		"master": func(dir string) ([]config.Warning, error) {
			_, warnings, err := config.LoadMaster(dir)
			return warnings, err
		},
		"minion": func(dir string) ([]config.Warning, error) {
			_, warnings, err := config.LoadMinion(dir)
			return warnings, err
		},
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func TestSamplesLoadWithoutWarningsAlsoUncommented(t *testing.T) {
	for daemon, load := range loaders() {
		sample := read(t, filepath.Join("config", daemon))
		uncommented := regexp.MustCompile(`(?m)^#`).ReplaceAllString(sample, "")
		for form, content := range map[string]string{"as shipped": sample, "uncommented": uncommented} {
			dir := t.TempDir()
			if err := os.WriteFile(filepath.Join(dir, daemon), []byte(content), 0o600); err != nil {
				t.Fatal(err)
			}
			if warnings, err := load(dir); err != nil || len(warnings) > 0 {
				t.Errorf("%s %s: error %v, warnings %v", daemon, form, err, warnings)
			}
		}
	}
}

// The config package's tests hold the manual to the daemons' tables of keys.
func TestSamplesShowEveryKeyOfTheManual(t *testing.T) {
	manual := read(t, "../docs/configuration.md")
	for daemon, heading := range map[string]string{"master": "\n## Master\n", "minion": "\n## Minion\n"} {
		_, section, _ := strings.Cut(manual, heading)
		section, _, _ = strings.Cut(section, "\n## ")
		_, shared, _ := strings.Cut(manual, "\n## States and pillar\n")
		shared, _, _ = strings.Cut(shared, "\n## ")
		want := keys("(?m)^\\| `(\\w+)` \\|", section+shared)
		got := keys(`(?m)^#(\w+):`, read(t, filepath.Join("config", daemon)))
		if len(want) == 0 || !slices.Equal(got, want) {
			t.Errorf("config/%s:\n has  %v\nwants %v", daemon, got, want)
		}
	}
}

func keys(pattern, text string) []string {
	var names []string
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		names = append(names, match[1])
	}
	slices.Sort(names)
	return names
}
