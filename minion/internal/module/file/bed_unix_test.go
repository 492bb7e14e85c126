//go:build unix

package file

import (
	"os"
	"testing"

	"brine/internal/language/yamlvalue"
	"brine/internal/state"
	"brine/internal/value"
	"brine/minion/internal/system/safefs"
)

func (b *bed) hasMode(mode string, names ...string) {
	b.t.Helper()
	for _, name := range names {
		info, err := os.Lstat(b.At(name))
		b.must(err)
		if got := safefs.FormatMode(info.Mode()); got != mode {
			b.t.Fatalf("%s has the mode %s, not %s", name, got, mode)
		}
	}
}

func (b *bed) yaml(text string) *value.Map {
	b.t.Helper()
	parsed, err := yamlvalue.Parse(b.Expand(text))
	b.must(err)
	return parsed.(*value.Map)
}

func (b *bed) reports(result state.Result, changes string) {
	b.t.Helper()
	if want := b.yaml(changes); result.Changes.Len()+want.Len() > 0 && !value.Equal(result.Changes, want) {
		b.t.Fatalf("the changes are\n%s, not\n%s (%s)", value.Repr(result.Changes), value.Repr(want), result.Comment)
	}
}

// example is a state that turns one tree into another. Its changes are checked if given.
type example struct {
	function, arguments string
	before, after       disk
	pending, changes    string
}

func runExamples(t *testing.T, prepare func(*bed), examples map[string]example) {
	for name, e := range examples {
		t.Run(name, func(t *testing.T) {
			b := newBed(t, e.before)
			if prepare != nil {
				prepare(b)
			}
			if e.after == nil {
				b.settled(e.function, e.arguments)
				return
			}
			if e.pending != "" {
				b.reports(b.Test("file."+e.function, b.Expand(e.arguments)), e.pending)
			}
			result := b.converge(e.function, e.arguments)
			if b.holds(e.after); e.changes != "" {
				b.reports(result, e.changes)
			}
		})
	}
}
