//go:build unix

package file

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"brine/internal/state"
	"brine/internal/value"
)

func serveSamples(b *bed) {
	b.Serve("plain", "{{ kept }}\r\n")
	b.Serve("about.j2", "{{ name[-2:] }} {{ source }} {{ user }} {{ mode }} {{ colour }} {{ a }} {{ b }}\n")
	b.Serve("part.j2", "k={{ k }}\n")
	b.Serve("binary", "\x00{{ x }}\xff")
	b.Scope.Pillar = b.yaml(`{app: {motd: "one\r\ntwo", port: 80, none: null, data: {z: 1, a: [x]}}}`)
	b.Scope.Grains = b.yaml(`{os: Debian}`)
}

func TestManaged(t *testing.T) {
	writes := func(arguments, content string) example {
		return example{function: "managed", arguments: `{name: "@/f", ` + arguments + "}", after: disk{"f": content}}
	}
	runExamples(t, serveSamples, map[string]example{
		"new": {"managed", `{name: "@/f", contents: x, mode: 0640}`, nil, disk{"f": "x\n"}, `{newfile: "@/f"}`, `{diff: New file, mode: "0640"}`},
		"changed": {
			"managed", `{name: "@/f", contents: new}`, disk{"f": "old\n"}, disk{"f": "new\n"},
			`{diff: "--- \n+++ \n@@ -1 +1 @@\n-old\n+new\n"}`, `{diff: "--- \n+++ \n@@ -1 +1 @@\n-old\n+new\n"}`,
		},
		"longer before":  {"managed", `{name: "@/f", contents: a}`, disk{"f": "a\nb\n"}, disk{"f": "a\n"}, "", ""},
		"only the mode":  {"managed", `{name: "@/f", mode: 600}`, disk{"f": "x"}, disk{"f": "x"}, `{mode: "0600"}`, `{mode: "0600"}`},
		"empty":          {"managed", `{name: "@/f"}`, nil, disk{"f": ""}, "", `{new: "file @/f created"}`},
		"not replaced":   {function: "managed", arguments: `{name: "@/f", source: "salt://absent", replace: false}`, before: disk{"f": "x"}},
		"not created":    {function: "managed", arguments: `{name: "@/f", contents: x, create: false, user: no-such-user}`},
		"null in pillar": {function: "managed", arguments: `{name: "@/f", contents_pillar: "app:none"}`, before: disk{"f": "x"}},
		"through a link": {"managed", `{name: "@/f", contents: x}`, disk{"f": "-> t", "t": ""}, disk{"f": "-> t", "t": "x\n"}, "", ""},
		"dangling link":  {"managed", `{name: "@/f", contents: x}`, disk{"f": "-> t"}, disk{"f": "-> t", "t": "x\n"}, "", ""},
		"over a link": {
			"managed", `{name: "@/f", contents: x, follow_symlinks: false}`, disk{"f": "-> t", "t": "x\n"}, disk{"f": "x\n", "t": "x\n"},
			"", `{diff: Replace symbolic link with regular file}`,
		},
		"up from a link": {"managed", `{name: "@/l/../f", contents: x}`, disk{"l": "-> a/b", "a/b/": ""}, disk{"l": "-> a/b", "a/b/": "", "a/f": "x\n"}, "", ""},
		"local source":   {"managed", `{name: "@/f", source: "@/s"}`, disk{"s": "x"}, disk{"s": "x", "f": "x"}, "", ""},
		"binary diff": {
			"managed", `{name: "@/f", source: "salt://binary", template: jinja}`, disk{"f": "x"}, disk{"f": "\x00{{ x }}\xff"},
			"", `{diff: Replace text file with binary file}`,
		},
		"arguments that are off": writes(`contents: x, source: [], mode: false, dir_mode: "", user: false, template: ""`, "x\n"),
		"first source":           writes(`source: ["salt://absent", "salt://plain"]`, "{{ kept }}\r\n"),
		"lines":                  writes(`contents: [a, "", "b, c\n", 3]`, "a\nb, c\n3\n"),
		"no newline":             writes(`contents: "a\n\n", contents_newline: false`, "a"),
		"bytes":                  writes(`contents: !!binary /w0K`, "\xff\r\n"),
		"pillar":                 writes(`contents_pillar: "app:motd"`, "one\ntwo\n"),
		"pillar keys":            writes(`contents_pillar: [app/port, app/motd], contents_delimiter: /`, "80\none\ntwo\n"),
		"grain":                  writes(`contents_grains: os`, "Debian\n"),
		"contents as such":       writes(`contents: "{{ a }}", template: jinja, context: {a: 1}`, "1\n"),
		"template": writes(`source: "salt://about.j2", template: jinja, mode: 600, colour: red, defaults: {a: 1, b: 1}, context: {b: 2}`,
			"/f salt://about.j2 None 0600 red 1 2\n"),
		"cp1252":    writes(`contents: é€, encoding: windows-1252`, "\xe9\x80\n"),
		"utf-16":    writes(`contents: é, encoding: UTF-16`, "\xff\xfe\xe9\x00\n\x00"),
		"utf-32-be": writes(`contents: é, encoding: utf_32_be`, "\x00\x00\x00\xe9\x00\x00\x00\n"),
		"stand-ins": writes(`contents: é€, encoding: latin-1, encoding_errors: xmlcharrefreplace`, "\xe9&#8364;\n"),
	})
}

func TestManagedRefusals(t *testing.T) {
	b := newBed(t, disk{"f": "old", "d/": "", "loop": "-> loop"})
	serveSamples(b)
	b.must(syscall.Mkfifo(filepath.Join(b.Roots, "fifo"), 0o600))
	for arguments, reason := range map[string]string{
		`name: f`:                   "name must be an absolute path",
		`name: "@/d"`:               "is a directory",
		`name: "@/new/"`:            "names a directory",
		`name: "@/f/g"`:             "not a directory",
		`name: "@/loop"`:            "too many levels",
		`name: "@/a/f"`:             "set makedirs",
		`name: "@/f", mode: 999`:    "must be a mode",
		`name: "@/f", attrs: i`:     "does not support",
		`name: "@/f", user: nobod_`: "not known",
		`name: "@/f", contents: x, source: "salt://plain"`:          "only one of",
		`name: "@/f", contents: x, mode: keep`:                      "needs a source",
		`name: "@/f", contents: "", allow_empty: false`:             "allow_empty",
		`name: "@/f", contents: []`:                                 "empty list",
		`name: "@/f", contents: é, encoding: ascii`:                 "encoding lacks",
		`name: "@/f", contents: x, encoding: klingon`:               "encoding must be",
		`name: "@/f", contents_pillar: "app:absent"`:                "app:absent",
		`name: "@/a/f", makedirs: true, source: "salt://absent"`:    "absent",
		`name: "@/f", source: "salt://plain", template: mako`:       "only jinja",
		`name: "@/f", source: "salt://plain", template: jinja`:      "plain:1",
		`name: ` + filepath.Join(b.Roots, "fifo") + `, contents: x`: "not a regular file",
	} {
		b.refuses("managed", "{"+arguments+"}", reason)
	}
}

func TestOtherArgumentsAreOnlyForTemplates(t *testing.T) {
	spec := managedState().Spec
	b := newBed(t, nil)
	for arguments, want := range map[string]string{
		`{colour: red}`:                  "which is ignored",
		`{colour: red, template: jinja}`: "",
		`{mdoe: 600, template: jinja}`:   "did you mean mode?",
	} {
		_, findings := spec.Sift(b.yaml(arguments), nil)
		if (want == "") != (len(findings) == 0) || !strings.Contains(fmt.Sprint(findings), want) {
			t.Errorf("%s gave %v", arguments, findings)
		}
	}
}

func TestModes(t *testing.T) {
	b := newBed(t, disk{"kept": "old"})
	b.converge("managed", `{name: "@/a/b/f", makedirs: true, mode: 640}`)
	b.hasMode("0750", "a", "a/b")
	b.converge("managed", `{name: "@/c/f", makedirs: true, mode: 4755, dir_mode: 711, contents: x}`)
	b.hasMode("0711", "c")
	b.hasMode("4755", "c/f")

	b.must(os.Chmod(b.At("kept"), 0o444))
	b.converge("managed", `{name: "@/kept", contents: new}`)
	b.hasMode("0444", "kept")

	b.Serve("tool", "#!/bin/sh\n")
	b.must(os.Chmod(filepath.Join(b.Roots, "tool"), 0o750))
	b.converge("managed", `{name: "@/tool", source: "salt://tool", mode: keep}`)
	b.hasMode("0750", "tool")

	defer syscall.Umask(syscall.Umask(0o027))
	b.converge("managed", fmt.Sprintf(`{name: "@/masked", group: %d}`, os.Getegid()))
	b.hasMode("0640", "masked")
}

func TestATestRunAllowsForEarlierStates(t *testing.T) {
	b := newBed(t, disk{"f": "x", "d/": ""})
	for _, call := range [][2]string{
		{"managed", `{name: "@/f", user: no-such-user, group: no-such-group}`},
		{"managed", `{name: "@/a/f", contents: x}`},
		{"directory", `{name: "@/d", user: no-such-user, recurse: [user]}`},
		{"directory", `{name: "@/a/d"}`},
		{"symlink", `{name: "@/a/l", target: x, user: no-such-user}`},
		{"copy", `{name: "@/a/f", source: "@/f", group: no-such-group}`},
		{"serialize", `{name: "@/a/f", dataset: {}, user: no-such-user}`},
		{"append", `{name: "@/a/f", text: x}`},
	} {
		if result := b.leavesAll(b.Test, call[0], call[1]); result.Outcome != state.Pending {
			t.Errorf("%s gave %+v", call, result)
		}
	}
}

func TestAnUnknownAccountIsAWarningOnlyInATestRun(t *testing.T) {
	b := newBed(t, disk{"f": "x"})
	const arguments = `{name: "@/f", user: no-such-user}`
	b.Warns(b.Test("file.managed", arguments), "not known")
	if result := b.refuses("managed", arguments, "not known"); len(result.Warnings) > 0 {
		t.Errorf("the failure came with the warnings %q", result.Warnings)
	}
}

func TestDownloads(t *testing.T) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		fmt.Fprint(w, "payload")
	}))
	defer server.Close()
	b := newBed(t, disk{"f": "old", "same": "payload"})
	digest := fmt.Sprintf("sha256=%x", sha256.Sum256([]byte("payload")))

	b.settled("managed", fmt.Sprintf(`{name: "@/same", source: %q, source_hash: %s}`, server.URL, digest))
	if requests.Load() != 0 {
		t.Error("a file that has the digest was downloaded")
	}
	b.refuses("managed", fmt.Sprintf(`{name: "@/f", source: %q}`, server.URL), "source_hash")
	b.refuses("managed", fmt.Sprintf(`{name: "@/f", source: %q, source_hash: "%x"}`, server.URL, sha256.Sum256(nil)), "sha256")
	b.converge("managed", fmt.Sprintf(`{name: "@/f", source: ["salt://absent", {%q: %s}]}`, server.URL, digest))
	b.converge("managed", fmt.Sprintf(`{name: "@/g", source: %q, skip_verify: true}`, server.URL))
	b.holds(disk{"f": "payload", "g": "payload", "same": "payload"})
}

func TestLargeFilesGetNoDiff(t *testing.T) {
	for name, size := range map[string]int{"a long diff": maxDiff, "a long file": maxCompared} {
		t.Run(name, func(t *testing.T) {
			large := strings.Repeat("line\n", size/5+1)
			b := newBed(t, disk{"f": "old\n", "s": large})
			b.reports(b.Apply("file.managed", b.Expand(`{name: "@/f", source: "@/s"}`)), `{diff: Replace large file}`)
			if b.read(false)["f"] != large {
				t.Error("the file is not whole")
			}
		})
	}
}

func TestCheckCmd(t *testing.T) {
	b := newBed(t, disk{"f": "old\n", "it's tmp/": ""})
	const rest = `tmp_dir: "@/it's tmp", tmp_ext: .conf, check_cmd: "check() { ls -l \"$1\"; grep good \"$1\"; }; check"}`
	result := b.refuses("managed", `{name: "@/f", contents: bad, mode: 644, `+rest, "check_cmd exited with 1\n-rw-------")
	if !strings.Contains(result.Comment, "it's tmp/brine-") || !strings.HasSuffix(result.Comment, ".conf") {
		t.Errorf("the candidate is misnamed: %s", result.Comment)
	}
	b.refuses("managed", `{name: "@/a/f", makedirs: true, contents: bad, `+rest, "check_cmd")
	b.converge("managed", `{name: "@/f", contents: good, `+rest)
	b.settled("managed", `{name: "@/f", contents: good, check_cmd: "false"}`)
	b.holds(disk{"f": "good\n", "it's tmp/": ""})
}

func TestHiddenContent(t *testing.T) {
	for _, call := range [][2]string{
		{"managed", `contents: secret2`},
		{"managed", `contents: secret2, check_cmd: "show() { cat $1; cat $1 >&2; false; }; show"`},
		{"managed", `contents: "{{ {}['secret2'] }}", template: jinja`},
		{"recurse", `source: "salt://tree"`},
		{"replace", `pattern: "1", repl: "2"`},
		{"append", `text: secret2`},
		{"prepend", `text: secret2`},
		{"comment", `regex: a`},
		{"blockreplace", `content: secret2, append_if_not_found: true`},
		{"serialize", `dataset: {a: secret2}, merge_if_exists: true`},
	} {
		for _, hide := range []string{"", "show_changes: false", "show_diff: false"} {
			b := newBed(t, disk{"d/f": "a: secret1\n"})
			b.Serve("tree/f", "secret2")
			name := map[bool]string{false: "d/f", true: "d"}[call[0] == "recurse"]
			arguments := b.Expand(`{name: "@/` + name + `", ` + call[1] + ", " + hide + "}")
			shown := ""
			for _, result := range []state.Result{b.Test("file."+call[0], arguments), b.Apply("file."+call[0], arguments)} {
				shown += fmt.Sprint(value.Repr(result.Changes), result.Comment, result.Warnings)
			}
			if strings.Contains(shown, "secret") != (hide == "") {
				t.Errorf("%s with %q shows %s", call, hide, shown)
			}
		}
	}
}

func TestBackupInTheStateFolder(t *testing.T) {
	b := newBed(t, disk{"f": "old"})
	b.must(os.Chmod(b.At("f"), 0o640))
	b.converge("managed", `{name: "@/f", contents: new, backup: minion}`)
	// The bed's state folder is a sibling of its other temporary folders.
	backups, err := filepath.Glob(filepath.Join(filepath.Dir(b.dir), "*", "file_backup", b.dir, "f_*"))
	if err != nil || len(backups) != 1 {
		t.Fatalf("the backups are %v: %v", backups, err)
	}
	data, err := os.ReadFile(backups[0])
	if info, _ := os.Stat(backups[0]); err != nil || string(data) != "old" || info.Mode() != 0o640 {
		t.Errorf("the backup has %q: %v", data, err)
	}
	if result := b.converge("managed", `{name: "@/f", contents: newer, backup: .bak}`); len(result.Warnings) != 1 {
		t.Errorf("a backup that is not made gave the warnings %q", result.Warnings)
	}
}

func TestSerialize(t *testing.T) {
	runExamples(t, serveSamples, map[string]example{
		"yaml": {"serialize", `{name: "@/f", dataset_pillar: "app:data"}`, nil, disk{"f": "a:\n- x\nz: 1\n"}, `{newfile: "@/f"}`, `{diff: New file}`},
		"json": {"serialize", `{name: "@/f", dataset: {z: é, a: 1}, formatter: JSON}`, nil, disk{"f": "{\n  \"a\": 1,\n  \"z\": \"\\u00e9\"\n}\n"}, "", ""},
		"options": {
			"serialize", `{name: "@/f", dataset: {z: é, a: 1}, serializer: json, encoding: utf-8, serializer_opts: [{indent: 1}, {sort_keys: false}]}`,
			nil, disk{"f": "{\n \"z\": \"é\",\n \"a\": 1\n}\n"}, "", "",
		},
		"merge": {
			"serialize", `{name: "@/f", dataset: {a: {k: 2, m: 3}}, merge_if_exists: true}`, disk{"f": "{a: {k: 1}, q: 1}"}, disk{"f": "a:\n  k: 2\n  m: 3\nq: 1\n"},
			"", `{diff: {a: {k: {old: 1, new: 2}, m: {old: <_null_>, new: 3}}}}`,
		},
		"merged already": {
			"serialize", `{name: "@/f", dataset: {q: 1}, merge_if_exists: true, mode: 600}`, disk{"f": "q: 1 # why"}, disk{"f": "q: 1 # why"}, "", `{mode: "0600"}`,
		},
	})
	b := newBed(t, disk{"f": "{broken", "list": "[1]"})
	b.refuses("serialize", `{name: "@/f", dataset: {a: 1}, merge_if_exists: true}`, "cannot read")
	b.refuses("serialize", `{name: "@/list", dataset: {a: 1}, merge_if_exists: true}`, "needs a map")
	b.refuses("serialize", `{name: "@/f", dataset: {a: 1}, serializer: toml}`, "must be yaml or json")
	b.refuses("serialize", `{name: "@/f", dataset_pillar: absent}`, "no key")
	b.refuses("serialize", `{name: "@/f"}`, "give dataset or dataset_pillar")
}
