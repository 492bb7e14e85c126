//go:build unix

package cmd

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"brine/internal/value"
)

func isEmpty(folder string) bool {
	entries, err := os.ReadDir(folder)
	return err == nil && len(entries) == 0
}

func TestScriptRunsAPrivateCopyAndRemovesIt(t *testing.T) {
	m := minion{Options: Options{TempDir: filepath.Join(t.TempDir(), "it's new")}}
	source := writeFile(t, filepath.Join(t.TempDir(), "a b.sh"), "#!/bin/sh\necho \"$1|$2|${0##*.}\"; ls -l \"$0\" | cut -c1-10 >&2; exit 4\n")
	for _, words := range [][]string{
		{source, "'x y' z"},
		{"file://" + source, "args='x y' z", "python_shell=False"},
	} {
		m.call(t, "cmd.script", words...).expect(t, all(value.Int(4), "x y|z|sh", "-r-x------"), 4)
	}
	if got := m.try(t, "cmd.script", source, "shell=/no/such/shell"); got.err == nil || !isEmpty(m.TempDir) {
		t.Errorf("error %v, and the folder is empty: %v", got.err, isEmpty(m.TempDir))
	}
}

func TestScriptComesThroughFetch(t *testing.T) {
	const url = "salt://tools/setup.sh?saltenv=dev"
	cached := writeFile(t, filepath.Join(t.TempDir(), "cached"), "echo ${0##*.}")
	errMissing := errors.New("missing")
	m := minion{Options: Options{Fetch: func(_ context.Context, source string) (string, error) {
		if source != url {
			return "", errMissing
		}
		return cached, nil
	}}}
	for range 2 { // The fetcher's copy must stay.
		m.call(t, "cmd.script", url).expect(t, all(value.Int(0), "sh", ""), 0)
	}
	if err := m.try(t, "cmd.script", "salt://other").err; !errors.Is(err, errMissing) {
		t.Errorf("got %v", err)
	}
}

func TestBackgroundScriptStaysUntilItEnds(t *testing.T) {
	m, dir := minion{Options: Options{TempDir: t.TempDir()}}, t.TempDir()
	source := writeFile(t, filepath.Join(dir, "source"), `until [ -e go ]; do sleep 0.01; done; cp "$0" seen`)
	m.call(t, "cmd.script", source, "bg=True", "cwd="+dir).expect(t, all(value.None{}, "", ""), 0)
	writeFile(t, filepath.Join(dir, "go"), "")
	eventually(t, "the copy is removed", func() bool { return isEmpty(m.TempDir) })
	if _, err := os.Stat(filepath.Join(dir, "seen")); err != nil {
		t.Error(err)
	}
}

func TestScriptsStartedTogetherAreNeverBusy(t *testing.T) {
	m := minion{Options: Options{TempDir: t.TempDir()}}
	source := writeFile(t, filepath.Join(t.TempDir(), "source"), "#!/bin/sh\n")
	var group sync.WaitGroup
	for range 20 {
		group.Go(func() {
			for range 15 {
				if got := m.try(t, "cmd.script", source, "python_shell=False"); got.err != nil || got.Retcode != 0 {
					t.Errorf("got %v, %v", got.value, got.err)
				}
			}
		})
	}
	group.Wait()
}

func TestAnotherUserCanRunAScriptThatItCannotRead(t *testing.T) {
	needRoot(t)
	m := minion{Options: Options{TempDir: t.TempDir()}}
	source := writeFile(t, filepath.Join(t.TempDir(), "source"), "#!/bin/sh\nid -un")
	if err := errors.Join(os.Chmod(source, 0o600), os.Chmod(m.TempDir, 0o700)); err != nil {
		t.Fatal(err)
	}
	t.Setenv("TMPDIR", "/tmp")
	m.call(t, "cmd.script", source, "runas=nobody").expect(t, all(value.Int(0), "nobody", ""), 0)
}
