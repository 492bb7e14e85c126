//go:build unix

package packages

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"brine/internal/value"
	"brine/minion/internal/proc"
	"brine/minion/internal/registry"
)

// host calls functions as a job does.
type host struct {
	*testing.T
	// program is the package manager, or "" to detect it.
	program string
	live    io.Writer
}

func (h host) try(ctx context.Context, name string, words ...string) (value.Value, error) {
	all := Functions()
	if h.program != "" {
		all = functions(func(ctx context.Context, tree *proc.Tree, live io.Writer) (*Manager, error) {
			return OpenProgram(ctx, h.program, tree, live)
		})
	}
	function := all[slices.IndexFunc(all, func(f registry.Function) bool { return f.Name == "pkg."+name })]
	args, err := function.Bind(words)
	if err != nil {
		return nil, err
	}
	tree := proc.NewRunner(proc.Options{KillGrace: 100 * time.Millisecond}).NewTree(h.Name())
	defer tree.Close()
	return function.Run(ctx, &registry.Call{Args: args, Tree: tree, Live: h.live})
}

// returns checks a call's result, in Python's notation.
func (h host) returns(want, name string, words ...string) {
	h.Helper()
	if got, err := h.try(h.Context(), name, words...); err != nil {
		h.Errorf("%s %q: %v", name, words, err)
	} else if value.Repr(got) != want {
		h.Errorf("%s %q:\n got %s\nwant %s", name, words, value.Repr(got), want)
	}
}

// fails checks that a call's error has each of the parts that | separates.
func (h host) fails(want, name string, words ...string) {
	h.Helper()
	_, err := h.try(h.Context(), name, words...)
	for part := range strings.SplitSeq(want, "|") {
		if err == nil || !strings.Contains(err.Error(), part) {
			h.Errorf("%s %q: got the error %v, want one with %q", name, words, err, part)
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

// writerFunc lets a test act on a job's live output.
type writerFunc func(text string)

func (f writerFunc) Write(data []byte) (int, error) {
	f(string(data))
	return len(data), nil
}

func writeFile(t *testing.T, path, content string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o755); err != nil {
		t.Fatal(err)
	}
}

// standIn is a host whose package manager is a script. The script logs the
// commands that it has no answer for, and then lets the file next replace the
// file installed.
type standIn struct {
	host
	dir string
}

// newStandIn takes the answers as the body of a shell's case over the arguments.
func newStandIn(t *testing.T, program, installed, answers string) standIn {
	s := standIn{host{T: t, program: program}, t.TempDir()}
	script := "#!/bin/sh\ncd '" + s.dir + "'\ncase \"$*\" in\n" + answers + `
*) echo "$*" >>log; if [ -f next ]; then mv next installed; fi; if [ -f after ]; then . ./after; fi;;
esac`
	for _, name := range []string{program, "rpm"} {
		s.write(name, script)
	}
	s.write("installed", installed)
	t.Setenv("PATH", s.dir+":/usr/bin:/bin")
	return s
}

func (s standIn) write(name, content string) { writeFile(s.T, filepath.Join(s.dir, name), content) }

// ran checks the commands that were logged since the last check.
func (s standIn) ran(want ...string) {
	s.Helper()
	log, _ := os.ReadFile(filepath.Join(s.dir, "log"))
	if got := strings.TrimSpace(string(log)); got != strings.Join(want, "\n") {
		s.Errorf("ran:\n%s\nwant:\n%s", got, strings.Join(want, "\n"))
	}
	s.write("log", "")
}
