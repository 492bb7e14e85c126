//go:build linux

package main

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"brine/test/rig"
)

// scriptedSalt answers as salt-call does, with the details that must not be recorded.
func scriptedSalt(_ context.Context, w workspace, words ...string) (output, error) {
	answer := func(status int, text string) (output, error) {
		return output{status: status, stdout: `{"local": ` + text + `}`}, nil
	}
	switch words[0] {
	case "test.version":
		return answer(0, `"3000.1"`)
	case "state.apply":
		if len(words) == 3 {
			return answer(1, `["Detected conflicting IDs"]`)
		}
		if err := os.WriteFile(w.path("root", "kept"), []byte(caseRoot), 0o644); err != nil {
			return output{}, err
		}
		return answer(0, `{"`+caseRoot+`/a": {"result": true, "changes": {"pid": 7}, "duration": 3, "__run_num__": 4}}`)
	case "slsutil.renderer":
		if template, err := os.ReadFile(w.path("files", "recorded-template")); err != nil ||
			string(template) != "good" {
			return output{status: 1}, err
		}
		return answer(0, `"rendered"`)
	case "cmd.run_all":
		return answer(0, `{"pid": 7, "took": 3, "stdout": "`+words[1]+`"}`)
	default:
		return answer(1, `"not available"`)
	}
}

func record(t *testing.T, dir string, check bool) (string, error) {
	var out strings.Builder
	r := &recorder{salt: scriptedSalt, selected: regexp.MustCompile(""), check: check, out: &out}
	err := r.recordFolder(t.Context(), dir)
	return out.String(), err
}

func wantParts(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(strings.ReplaceAll(text, " ", ""), strings.ReplaceAll(part, " ", "")) {
			t.Errorf("%s is not in:\n%s", part, text)
		}
	}
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got %v; want an error with %q", err, part)
	}
}

func stored(t *testing.T, path string) string {
	t.Helper()
	object, err := readObject(path)
	if err != nil {
		t.Fatal(err)
	}
	return compact(object)
}

func TestRecordThenCheck(t *testing.T) {
	dir := t.TempDir()
	list, expected := filepath.Join(dir, "list.json"), filepath.Join(dir, "tree", "expected.json")
	rig.WriteFile(t, filepath.Join(dir, "tree", "main.sls"), "")
	rig.WriteFile(t, filepath.Join(dir, "tree", "seed", "kept"), "seeded")
	rig.WriteFile(t, list, `{"about": "mine", "cases": [{"template": "good", "want": "old"}, {"template": "bad"},
		{"call": ["cmd.run_all", "<root>/x"], "omit": ["took"]}, {"call": ["no.such"], "want": 1}]}`)

	before := stored(t, list)
	out, err := record(t, dir, true)
	if !errors.Is(err, errDiffers) || stored(t, list) != before || stored(t, expected) != "{}" {
		t.Fatalf("-check must report differences and write nothing: %v", err)
	}
	wantParts(t, out, "differs list.json:1", `["want"]: recorded "old", now "rendered"`, "new tree")

	if _, err := record(t, dir, false); err != nil {
		t.Fatal(err)
	}
	wantParts(t, stored(t, list), `"about": "mine"`, `"salt_version": "3000.1"`, `"bad", "want": null}`,
		`"want": {"stdout": "<root>/x"}}`, `["no.such"], "fails": true}`)
	wantParts(t, stored(t, expected), `"salt_version": "3000.1"`,
		`"error_class": "duplicate_id", "files": {"kept": {"type": "file", "mode": "0644", "content": "seeded"}}`,
		`"states": {"<root>/a": {"result": true, "changed": true, "__run_num__": 4}}`, `"content": "<root>"`)

	if out, err = record(t, dir, true); err != nil {
		t.Errorf("%v:\n%s", err, out)
	}
}

func TestBadInput(t *testing.T) {
	for content, message := range map[string]string{
		`{"cases": []}`:                      "has no cases",
		`[]`:                                 "must hold a JSON object",
		`{"cases": [{"call": "test.ping"}]}`: "a call is a list",
		`{"cases": [{"call": ["a.b", 1]}]}`:  "put quotes around 1",
		`{"seed": {"../x": ""}, "cases": [{"call": ["a.b"]}]}`: "outside its folder",
	} {
		dir := t.TempDir()
		rig.WriteFile(t, filepath.Join(dir, "list.json"), content)
		_, err := record(t, dir, false)
		wantError(t, err, message)
	}
	t.Setenv("PATH", t.TempDir())
	wantError(t, run(t.Context(), []string{"."}, os.Stdout), "there is no Salt")
}

func TestSandbox(t *testing.T) {
	if err := exec.Command("bwrap", "--unshare-all", "--ro-bind", "/", "/", "--proc", "/proc",
		"true").Run(); err != nil {
		t.Skipf("bubblewrap does not work here: %v", err)
	}
	installed, hidden := t.TempDir(), t.TempDir()
	program := filepath.Join(installed, "salt-call")
	// This stand-in runs its last argument.
	if err := os.WriteFile(program, []byte("#!/bin/sh\nfor last; do :; done\neval \"$last\"\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	try := func(timeout time.Duration, script string) (output, error) {
		box, err := newSandbox(program, nil, timeout)
		if err != nil {
			t.Fatal(err)
		}
		var result output
		err = withWorkspace(setup{}, func(w workspace) error {
			result, err = box.run(t.Context(), w, script)
			return err
		})
		return result, err
	}
	network, err := os.Readlink("/proc/self/ns/net")
	if err != nil {
		t.Fatal(err)
	}
	for _, script := range []string{
		"touch " + caseRoot + "/file",
		"! touch " + installed + "/file",
		"! test -e " + hidden + " && ! test -e /run",
		`test "$(readlink /proc/self/ns/net)" != '` + network + "'",
		"! head -c 20000000 /dev/zero > large",
	} {
		if result, err := try(rig.Patience, script); err != nil || result.status != 0 {
			t.Errorf("%s: %v, %s", script, err, result)
		}
	}
	_, err = try(rig.Patience, "yes")
	wantError(t, err, "printed more than")
	_, err = try(100*time.Millisecond, "sleep 600")
	wantError(t, err, "raise -timeout")
}

func TestRealSaltGivesTheRecordedAnswers(t *testing.T) {
	program := os.Getenv("BRINE_TEST_SALT_CALL")
	if program == "" {
		t.Skip("set BRINE_TEST_SALT_CALL to a salt-call")
	}
	for folder, cases := range map[string]string{
		"../states/testdata":                      "^file-managed$",
		"../states/testdata/calls":                ":1$",
		"../../internal/language/render/testdata": ":[17]$",
	} {
		var out strings.Builder
		if err := run(t.Context(), []string{"-check", "-salt-call", program, "-run", cases, folder}, &out); err != nil {
			t.Errorf("%s: %v\n%s", folder, err, &out)
		}
	}
}
