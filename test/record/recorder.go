package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"brine/internal/value"
)

const (
	// rootMark stands for the root's path in cases and answers.
	rootMark = "<root>"
	// The minion ids are the ones that the replaying tests use.
	stateMinion    = "web"
	templateMinion = "web1"
)

var errDiffers = errors.New("some answers are not the recorded ones")

// recorder runs cases, compares Salt's answers with the recorded ones, and stores them.
type recorder struct {
	salt     func(ctx context.Context, w workspace, words ...string) (output, error)
	selected *regexp.Regexp
	check    bool
	out      io.Writer

	version        value.Text
	cases, changed int
}

func (r *recorder) recordFolder(ctx context.Context, folder string) error {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return err
	}
	if r.version, err = r.saltVersion(ctx, setup{id: stateMinion}); err != nil {
		return err
	}
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		var err error
		if _, missing := os.Stat(filepath.Join(path, "main.sls")); missing == nil {
			err = r.recordStates(ctx, path)
		} else if filepath.Ext(path) == ".json" {
			err = r.recordList(ctx, path)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", entry.Name(), err)
		}
	}
	if r.cases == 0 {
		return fmt.Errorf("%s has no cases, or -run matches none; see go doc ./test/record", folder)
	}
	r.printf("Salt %s: %d cases, %d new or different\n", r.version, r.cases, r.changed)
	if r.check && r.changed > 0 {
		return errDiffers
	}
	return nil
}

// saltVersion also shows that Salt starts with this setup, so that a broken one is not recorded as failing cases.
func (r *recorder) saltVersion(ctx context.Context, s setup) (version value.Text, err error) {
	err = withWorkspace(s, func(w workspace) error {
		result, err := r.salt(ctx, w, "test.version")
		if err != nil {
			return err
		}
		if version, _ = result.answer().(value.Text); version == "" || result.status != 0 {
			return fmt.Errorf("salt-call does not work in the sandbox (if it lacks a folder, add -read): %s", result)
		}
		return nil
	})
	return version, err
}

// compare reports a case, and returns whether its file must be written.
func (r *recorder) compare(name string, recorded, got *value.Map) bool {
	r.cases++
	switch {
	case value.Equal(recorded, got):
		r.printf("same     %s\n", name)
		return false
	case recorded.Len() == 0:
		r.printf("new      %s\n", name)
	default:
		r.printf("differs  %s\n", name)
		r.printDifferences("", recorded, got)
	}
	r.changed++
	return !r.check
}

// printDifferences prints the innermost values that differ. A nil value is a missing key.
func (r *recorder) printDifferences(path string, recorded, got value.Value) {
	before, wasMap := recorded.(*value.Map)
	after, isMap := got.(*value.Map)
	switch {
	case wasMap && isMap:
		keys := before.Clone()
		for key, item := range after.All() {
			keys.Put(key, item)
		}
		for key := range keys.All() {
			was, _ := before.Get(value.Str(key))
			is, _ := after.Get(value.Str(key))
			r.printDifferences(path+"["+compact(key)+"]", was, is)
		}
	case recorded == nil:
		r.printf("  %s: not recorded, now %s\n", path, compact(got))
	case got == nil:
		r.printf("  %s: recorded %s, now missing\n", path, compact(recorded))
	case !value.Equal(recorded, got):
		r.printf("  %s: recorded %s, now %s\n", path, compact(recorded), compact(got))
	}
}

// printf reports progress. The files and the exit status do not depend on it.
func (r *recorder) printf(format string, args ...any) { _, _ = fmt.Fprintf(r.out, format, args...) }

// answer returns what the function returned, or nil if salt-call printed no result.
func (o output) answer() value.Value {
	parsed, err := value.ParseJSON([]byte(strings.ReplaceAll(o.stdout, caseRoot, rootMark)))
	if err != nil {
		return nil
	}
	byMinion, _ := parsed.(*value.Map)
	answer, _ := byMinion.Get("local")
	return answer
}

func (o output) String() string {
	return fmt.Sprintf("exit status %d\n%.2000s\n%.2000s", o.status, o.stdout, o.stderr)
}
