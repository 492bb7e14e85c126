package deploy

import (
	"os"
	"path/filepath"
	"regexp"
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
