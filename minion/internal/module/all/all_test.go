package all

import (
	"slices"
	"testing"

	"brine/internal/function"
)

// Loading with no parts is what the catalog's generator does.
func TestEachNameIsDeclaredOnceUnderANameOfItsEntry(t *testing.T) {
	seen := map[string]bool{}
	for _, entry := range Modules(Parts{}) {
		check := func(kind string, spec *function.Spec) {
			if seen[kind+spec.Name] {
				t.Errorf("the %s %s is declared twice", kind, spec.Name)
			}
			seen[kind+spec.Name] = true
			if !slices.Contains(entry.Names, spec.Module()) {
				t.Errorf("the %s %s is in an entry that lists only %q", kind, spec.Name, entry.Names)
			}
		}
		loaded := entry.Load()
		for _, each := range loaded.Functions {
			check("function", &each.Spec)
		}
		for _, each := range loaded.States {
			check("state", &each.Spec)
		}
	}
}
