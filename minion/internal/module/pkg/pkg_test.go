//go:build unix

package pkg_test

import (
	"context"
	"io"
	"slices"
	"strings"
	"testing"

	"brine/minion/internal/module/moduletest"
	"brine/minion/internal/module/pkg"
	"brine/minion/internal/proc"
	"brine/minion/internal/system/packages"
)

// opener opens this package manager, whichever the host has.
func opener(program string) pkg.Opener {
	return func(ctx context.Context, tree *proc.Tree, live io.Writer) (*packages.Manager, error) {
		return packages.OpenProgram(ctx, program, tree, live)
	}
}

// newStandIn is a host whose package manager is a script. answers is the body of a shell's case over the arguments.
// The script logs any other command, replaces the file installed with the file next, and runs the file after.
func newStandIn(t *testing.T, program, installed, answers string) *moduletest.Bed {
	b := moduletest.New(t, pkg.Module(opener(program)))
	b.StandIn(`case "$*" in `+answers+`
*) line="$*" log; if [ -f next ]; then mv next installed; fi; if [ -f after ]; then . ./after; fi;;
esac`, program, "rpm")
	b.Write("installed", installed)
	return b
}

// refusesWithAll checks that a function's error has each of the parts that | separates.
func refusesWithAll(b *moduletest.Bed, parts, name string, words ...string) {
	b.T.Helper()
	err := b.Call(name, words...).Err
	for part := range strings.SplitSeq(parts, "|") {
		if err == nil || !strings.Contains(err.Error(), part) {
			b.T.Errorf("%s %q: got the error %v, want one with %q", name, words, err, part)
		}
	}
}

// changed spells a result from triples of name, old and new.
func changed(triples ...string) string {
	var entries []string
	for triple := range slices.Chunk(triples, 3) {
		entries = append(entries, "'"+triple[0]+"': {'old': '"+triple[1]+"', 'new': '"+triple[2]+"'}")
	}
	return "{" + strings.Join(entries, ", ") + "}"
}
