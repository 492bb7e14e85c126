//go:build unix

package states_test

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"brine/test/rig"
)

// recordedRun is what Salt did. The command test/record writes it, and describes the format.
type recordedRun struct {
	Status     int    `json:"exit_code"`
	ErrorClass string `json:"error_class"`
	States     map[string]recordedState
	Files      map[string]recordedFile
}

type recordedState struct {
	Result  *bool
	Changed bool
	Number  int `json:"__run_num__"`
}

func (s recordedState) String() string {
	result := "null"
	if s.Result != nil {
		result = fmt.Sprint(*s.Result)
	}
	return fmt.Sprintf("{result %s, changed %t, number %d}", result, s.Changed, s.Number)
}

type recordedFile struct{ Type, Mode, Content, Target string }

// refusals has a part of each fault that refuses a tree. Salt runs cycle and missing-requisite in part.
var refusals = map[string][]string{
	"cycle":                     {`main.sls:9: requisites form a cycle, so remove one: "test: rock" needs "test: paper" (require, main.sls:9), which needs "test: scissors"`},
	"cycle-pair":                {`main.sls:4: requisites form a cycle, so remove one: "test: hen" needs "test: egg"`},
	"duplicate-id-across-files": {"is also declared at main.sls:"},
	"duplicate-id-one-file":     {"main.sls:"},
	"missing-include":           {"main.sls:2: there is no SLS"},
	"missing-require-in":        {`main.sls:4: require_in names "file: ghost", which is not in this run`},
	"missing-requisite": {
		`require names "file: ghost", which is not in this run`,
		"there is no state function file.mangled; did you mean file.managed?",
	},
	"undefined-variable": {"main.sls:"},
}

// correct turns Salt's record into what Brine does on purpose.
func correct(tree string, test bool, run *recordedRun) {
	switch {
	case refusals[tree] != nil:
		run.Status, run.States, run.Files = 1, nil, nil
	case tree == "guards" && test:
		// check_cmd does not fail a dry run.
		run.Status = 0
		run.States["cmd_|-checked_|-echo ran >> checked_|-run"] = recordedState{nil, false, 12}
	case tree == "prereq-failure" && !test:
		// The blocked state fails.
		run.States["file_|-release_|-<root>/release_|-managed"] = recordedState{new(false), false, 1}
	case tree == "failhard" && !test:
		// The handler runs, and the state that was not reached is reported.
		run.States["test_|-rescue_|-rescue_|-succeed_with_changes"] = recordedState{new(true), true, 2}
		run.States["file_|-after_|-<root>/after_|-managed"] = recordedState{new(false), false, 3}
	}
}

func TestRecordedCases(t *testing.T) {
	mains, err := filepath.Glob("testdata/*/main.sls")
	must(t, err)
	equal(t, len(mains) >= 25, true)
	spellings := map[string]func(string) string{
		"clean":        func(text string) string { return text },
		"CRLF and BOM": func(text string) string { return "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n") },
	}
	for _, path := range mains {
		tree := filepath.Base(filepath.Dir(path))
		for name, respell := range spellings {
			t.Run(tree+"/"+name, func(t *testing.T) {
				t.Parallel()
				replay(t, tree, respell)
			})
		}
	}
}

func replay(t *testing.T, tree string, respell func(string) string) {
	source := filepath.Join("testdata", tree)
	optional := func(name string) string {
		if data, err := os.ReadFile(filepath.Join(source, name)); err == nil {
			return strings.Join(strings.Fields(string(data)), " ")
		}
		return "{}"
	}
	h := newHost(t, "grains: "+optional("grains.json"))
	must(t, fs.WalkDir(os.DirFS(source), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content := read(t, filepath.Join(source, path))
		if seeded, isSeed := strings.CutPrefix(path, "seed/"); isSeed {
			path = filepath.Join(h.root, seeded)
		} else if path = filepath.Join(h.files, path); slices.Contains([]string{".sls", ".jinja", ".yaml"}, filepath.Ext(path)) {
			content = respell(content)
		}
		must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		return os.WriteFile(path, []byte(content), 0o644)
	}))

	runs := rig.Decode[struct {
		Test   recordedRun `json:"test_before_apply"`
		First  recordedRun `json:"first_apply"`
		Second recordedRun `json:"second_apply"`
	}](t, read(t, filepath.Join(source, "expected.json")))
	for at, want := range []recordedRun{runs.Test, runs.First, runs.Second} {
		if want.ErrorClass != "" && refusals[tree] == nil {
			t.Fatalf("Salt refuses this tree with %s", want.ErrorClass)
		}
		correct(tree, at == 0, &want)
		got := h.call("state.apply", "main", "pillar="+optional("pillar.json"), fmt.Sprint("test=", at == 0))
		equal(t, got.status, want.Status)
		equal(t, len(got.faults), len(refusals[tree]))
		contains(t, strings.Join(got.faults, "\n"), refusals[tree]...)
		states := map[string]recordedState{}
		for key, state := range got.states {
			states[strings.ReplaceAll(key, h.root, "<root>")] = recordedState{state.Result, len(state.Changes) > 0, state.Number}
		}
		compare(t, states, want.States)
		compare(t, snapshot(t, h.root), want.Files)
		if t.Failed() {
			t.Fatalf("run %d returned %s", at+1, got.raw)
		}
	}
}

func compare[T any](t *testing.T, got, want map[string]T) {
	t.Helper()
	equal(t, fmt.Sprint(slices.Sorted(maps.Keys(got))), fmt.Sprint(slices.Sorted(maps.Keys(want))))
	for key, item := range want {
		equal(t, fmt.Sprintf("%s: %q", key, any(got[key])), fmt.Sprintf("%s: %q", key, any(item)))
	}
}

func snapshot(t *testing.T, root string) map[string]recordedFile {
	t.Helper()
	files := map[string]recordedFile{}
	must(t, fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		}
		path := filepath.Join(root, name)
		info, err := entry.Info()
		must(t, err)
		file := recordedFile{Type: "dir", Mode: fmt.Sprintf("%04o", info.Mode().Perm())}
		if info.Mode().IsRegular() {
			file.Type, file.Content = "file", strings.ReplaceAll(read(t, path), root, "<root>")
		} else if target, err := os.Readlink(path); err == nil {
			file = recordedFile{Type: "symlink", Target: strings.ReplaceAll(target, root, "<root>")}
		}
		files[name] = file
		return nil
	}))
	return files
}
