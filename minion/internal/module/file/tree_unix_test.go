//go:build unix

package file

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"brine/internal/state"
	"brine/internal/value"
)

func TestDirectoriesAndLinks(t *testing.T) {
	runExamples(t, nil, map[string]example{
		"new":          {"directory", `{name: "@/a/d/", makedirs: true}`, nil, disk{"a/d/": ""}, `{"@/a/d": {directory: new}}`, `{"@/a/d": {directory: new}}`},
		"mode":         {"directory", `{name: "@/d", mode: 2710}`, disk{"d/": ""}, disk{"d/": ""}, `{"@/d": {mode: "2710"}}`, `{"@/d": {mode: "2710"}, mode: "2710"}`},
		"silent":       {"directory", `{name: "@/d", mode: 700, recurse: [mode, silent]}`, disk{"d/f": ""}, disk{"d/f": ""}, "", `{recursion: Changes silenced}`},
		"forced":       {"directory", `{name: "@/d", force: true}`, disk{"d": "x"}, disk{"d/": ""}, "", `{forced: File was forcibly replaced, "@/d": {directory: new}}`},
		"moved aside":  {"directory", `{name: "@/d", backupname: "@/old"}`, disk{"d": "x"}, disk{"d/": "", "old": "x"}, "", ""},
		"link will do": {function: "directory", arguments: `{name: "@/d"}`, before: disk{"d": "-> t", "t/": ""}},
		"clean": {
			"directory", `{name: "@/d", clean: true, exclude_pat: ["*.keep", "E@^own$"]}`,
			disk{"d/f": "", "d/a/b/c": "", "d/s/x.keep": "", "d/s/y": "", "d/own/z": "", "d/out": "-> ../t", "t/f": ""},
			disk{"d/s/x.keep": "", "d/own/z": "", "t/f": ""}, "", "",
		},
		"cleaned":      {"directory", `{name: "@/d", clean: true}`, disk{"d/f": ""}, disk{"d/": ""}, "", `{"@/d/f": {removed: Removed due to clean}, removed: ["@/d/f"]}`},
		"link":         {"symlink", `{name: "@/a/l", target: ../x, makedirs: true, mode: 700}`, nil, disk{"a/l": "-> ../x"}, `{new: "@/a/l"}`, `{new: "@/a/l"}`},
		"new target":   {"symlink", `{name: "@/l", target: y}`, disk{"l": "-> x", "x/f": ""}, disk{"l": "-> y", "x/f": ""}, `{change: "@/l"}`, `{new: "@/l"}`},
		"same target":  {function: "symlink", arguments: `{name: "@/l", target: x/, mode: 644}`, before: disk{"l": "-> x"}},
		"forced link":  {"symlink", `{name: "@/l", target: x, force: true}`, disk{"l/f": ""}, disk{"l": "-> x"}, `{}`, ""},
		"link backup":  {"symlink", `{name: "@/l", target: x, backupname: old, force: true}`, disk{"l": "1", "old/f": ""}, disk{"l": "-> x", "old": "1"}, "", ""},
		"absent":       {"absent", `{name: "@/d"}`, disk{"d/a/f": "", "d/l": "-> ../t", "t/f": ""}, disk{"t/f": ""}, `{removed: "@/d"}`, `{removed: "@/d"}`},
		"absent link":  {"absent", `{name: "@/l/"}`, disk{"l": "-> t", "t/f": ""}, disk{"t/f": ""}, "", ""},
		"under a file": {function: "absent", arguments: `{name: "@/f/g"}`, before: disk{"f": ""}},
		"exists":       {function: "exists", arguments: `{name: "@/f"}`, before: disk{"f": ""}},
		"missing":      {function: "missing", arguments: `{name: "@/f"}`},
		"touch":        {"touch", `{name: "@/a/f", mtime: 1000, makedirs: true}`, nil, disk{"a/f": ""}, "", `{new: "@/a/f"}`},
		"touched":      {"touch", `{name: "@/f", mtime: 1000}`, disk{"f": "x"}, disk{"f": "x"}, "", `{touched: "@/f"}`},
	})
}

func TestCopyAndRename(t *testing.T) {
	runExamples(t, nil, map[string]example{
		"file":     {"copy", `{name: "@/a/f", source: "@/s", makedirs: true, mode: 600}`, disk{"s": "x"}, disk{"s": "x", "a/f": "x"}, "", `{"@/a/f": "@/s", mode: "0600"}`},
		"kept":     {function: "copy", arguments: `{name: "@/f", source: "@/s"}`, before: disk{"s": "x", "f": "y"}},
		"forced":   {"copy", `{name: "@/f", source: "@/s", force: true, preserve: true}`, disk{"s": "x", "f": "y"}, disk{"s": "x", "f": "x"}, "", ""},
		"subdir":   {"copy", `{name: "@/d", source: "@/s", subdir: true}`, disk{"s": "x", "d/": ""}, disk{"s": "x", "d/s": "x"}, "", ""},
		"tree":     {"copy", `{name: "@/d", source: "@/s"}`, disk{"s/a/f": "x", "s/l": "-> a"}, disk{"s/a/f": "x", "s/l": "-> a", "d/a/f": "x", "d/l": "-> a"}, "", ""},
		"mirrored": {"copy", `{name: "@/d", source: "@/s", force: true}`, disk{"s/a/f": "x", "d/a": "-> ../t", "d/old": "", "t/": ""}, disk{"s/a/f": "x", "d/a/f": "x", "t/": ""}, "", ""},
		"rename":   {"rename", `{name: "@/a/f", source: "@/s", makedirs: true}`, disk{"s": "-> x"}, disk{"a/f": "-> x"}, "", `{"@/a/f": "@/s"}`},
		"in place": {function: "rename", arguments: `{name: "@/f", source: "@/s"}`, before: disk{"s": "x", "f": "y"}},
		"over":     {"rename", `{name: "@/f", source: "@/s", force: true}`, disk{"s": "x", "f": "-> t", "t/": ""}, disk{"f": "x", "t/": ""}, "", ""},
	})
	t.Setenv("BRINE_PART", "part")
	b := newBed(t, disk{"part-$UNSET_PART": "x"})
	b.converge("rename", `{name: "@/${BRINE_PART}", source: "@/$BRINE_PART-$UNSET_PART"}`)
	b.holds(disk{"part": "x"})
}

func TestTreeRefusals(t *testing.T) {
	b := newBed(t, disk{"f": "x", "d/f": "y", "l": "-> d"})
	for _, c := range [][3]string{
		{"directory", `name: "@/f"`, "set force"},
		{"directory", `name: "@/l", allow_symlink: false`, "set force"},
		{"directory", `name: "@/a/d"`, "makedirs"},
		{"directory", `name: "@/d", recurse: [user]`, "no user"},
		{"directory", `name: "@/d", recurse: true`, "recurse must be user, group"},
		{"directory", `name: "@/d", clean: true, max_depth: 1`, "only one"},
		{"directory", `name: "@/d", clean: true, exclude_pat: "E@("`, "exclude_pat"},
		{"symlink", `name: "@/f", target: x`, "set force"},
		{"symlink", `name: "@/f", target: x, backupname: d`, "its backupname"},
		{"symlink", `name: "@/d/f", target: x, backupname: "@/d", force: true`, "inside the other"},
		{"symlink", `name: "@/a/l", target: x`, "makedirs"},
		{"absent", `name: "@/d/.."`, "refusing"},
		{"copy", `name: "@/d/in", source: "@/l"`, "inside the other"},
		{"copy", `name: "@/d", source: "@/d/f", force: true`, "inside the other"},
		{"copy", `name: "@/g", source: "@/absent"`, "does not exist"},
		{"rename", `name: "@/l/f", source: "@/d/f", force: true`, "the same"},
		{"exists", `name: "@/absent"`, "does not exist"},
		{"missing", `name: "@/f"`, "exists"},
		{"recurse", `name: "@/new", source: "salt://absent"`, "no folder"},
		{"recurse", `name: "@/new", source: "@/d"`, "file.copy"},
		{"recurse", `name: "@/new", source: "salt://", mode: 644`, "file_mode"},
		{"recurse", `name: "@/f", source: "salt://"`, "not a directory"},
	} {
		b.refuses(c[0], "{"+c[1]+"}", c[2])
	}
	// Only a test run, so that a broken guard harms nothing.
	if result := b.Test("file.absent", `{name: //}`); !strings.Contains(result.Comment, "root directory") {
		t.Errorf("removing / gave %+v", result)
	}
}

func TestRecursiveModes(t *testing.T) {
	b := newBed(t, disk{"d/f": "", "d/a/g": "", "d/a/b/h": "", "d/out": "-> ../t", "d/file": "-> ../t/f", "t/f": ""})
	b.must(os.Chmod(b.At("t"), 0o755))
	b.converge("directory", `{name: "@/d", dir_mode: 700, file_mode: 600, recurse: [mode], max_depth: 1}`)
	b.hasMode("0700", "d", "d/a")
	b.hasMode("0600", "d/f", "d/a/g")
	b.hasMode("0644", "d/a/b/h")
	b.converge("directory", `{name: "@/d", mode: 750, recurse: [mode, ignore_files], children_only: true}`)
	b.hasMode("0700", "d")
	b.hasMode("0750", "d/a", "d/a/b")
	b.hasMode("0600", "d/f")
	if result := b.converge("directory", `{name: "@/d", mode: 777, recurse: [mode], follow_symlinks: true}`); len(result.Warnings) != 1 {
		t.Errorf("the links that were not followed gave the warnings %q", result.Warnings)
	}
	b.hasMode("0777", "d/a/b/h")
	b.hasMode("0755", "t")
	b.hasMode("0644", "t/f")
}

func TestCleanKeepsWhatIsRequired(t *testing.T) {
	kept := disk{"l": "-> d", "d/a/file": "", "d/whole/x/y": "", "d/link": "-> real", "d/real": ""}
	b := newBed(t, kept)
	for _, junk := range []string{"d/junk", "d/a/junk"} {
		b.put(junk, "")
	}
	for _, name := range []string{"@/l/a/file", "@/d/whole/", "@/d/link", "@/", "not a path"} {
		b.RequiredFiles = append(b.RequiredFiles, state.RequiredFile{Function: "file.managed", Name: b.Expand(name)})
	}
	b.converge("directory", `{name: "@/d", clean: true}`)
	b.holds(kept)
}

func serveTree(b *bed) {
	b.Serve("t/a", "{{ 1 + 1 }}")
	b.Serve("t/s/u/b.txt", "b")
	b.must(os.Mkdir(filepath.Join(b.Roots, "t/empty"), 0o755))
}

func TestRecurse(t *testing.T) {
	const a = "{{ 1 + 1 }}"
	copies := func(arguments string, before, after disk) example {
		return example{function: "recurse", arguments: `{name: "@/d/", source: ["salt://absent", "salt://t/"], ` + arguments + "}", before: before, after: after}
	}
	runExamples(t, serveTree, map[string]example{
		"all":      copies("", disk{"d/mine": ""}, disk{"d/mine": "", "d/a": a, "d/s/u/b.txt": "b"}),
		"empty":    copies("include_empty: true, template: jinja", nil, disk{"d/a": "2", "d/s/u/b.txt": "b", "d/empty/": ""}),
		"depth":    copies("maxdepth: 1", nil, disk{"d/a": a}),
		"included": copies(`include_pat: "*.txt"`, nil, disk{"d/s/u/b.txt": "b"}),
		"kept":     copies("replace: false", disk{"d/a": "mine"}, disk{"d/a": "mine", "d/s/u/b.txt": "b"}),
		"clean": copies(`clean: true, exclude_pat: "E@log$"`, disk{"d/a/was-a-directory": "", "d/s": "was a file", "d/junk": "", "d/x.log": ""},
			disk{"d/a": a, "d/s/u/b.txt": "b", "d/x.log": ""}),
		"links inside": copies("", disk{"d/s": "-> real", "d/real/": ""}, disk{"d/a": a, "d/s": "-> real", "d/real/u/b.txt": "b"}),
		"links out cleaned": copies("clean: true", disk{"d/a": "-> ../out/f", "d/s": "-> @/out", "out/f": "x"},
			disk{"d/a": a, "d/s/u/b.txt": "b", "out/f": "x"}),
		"link replaced": copies("clean: true, follow_symlinks: false", disk{"d/a": "-> junk", "d/junk": ""},
			disk{"d/a": a, "d/s/u/b.txt": "b"}),
		"made through a link": copies("clean: true", disk{"d/a": "-> sub/real", "d/sub/": ""},
			disk{"d/a": "-> sub/real", "d/sub/real": a, "d/s/u/b.txt": "b"}),
		"changes": {
			"recurse", `{name: "@/d", source: "salt://t/s", clean: true}`, disk{"d/junk": ""}, disk{"d/u/b.txt": "b"},
			"", `{"@/d/u": {"@/d/u": {directory: new}}, "@/d/u/b.txt": {diff: New file}, removed: ["@/d/junk"]}`,
		},
	})

	b := newBed(t, disk{"d/a": "-> ../out/f", "d/s": "-> ../out", "out/f": "x"})
	serveTree(b)
	if result := b.refuses("recurse", `{name: "@/d", source: "salt://t"}`, "leads out"); strings.Count(result.Comment, "leads out") != 2 {
		t.Errorf("not both links are named: %s", result.Comment)
	}
	b.converge("recurse", `{name: "@/e", source: "salt://t", dir_mode: 750, file_mode: 640}`)
	b.hasMode("0750", "e", "e/s", "e/s/u")
	b.hasMode("0640", "e/a", "e/s/u/b.txt")
}

func TestCleanKeepsOnlyTheFilesOfARequiredRecurse(t *testing.T) {
	b := newBed(t, disk{"d/t/junk": "", "d/junk": ""})
	serveTree(b)
	b.OneRun()
	b.converge("recurse", `{name: "@/d/t/", source: "salt://t/s"}`)
	b.RequiredFiles = []state.RequiredFile{{Function: "file.recurse", Name: b.At("d/t") + "/"}}
	b.converge("directory", `{name: "@/d", clean: true}`)
	b.holds(disk{"d/t/u/b.txt": "b"})
}

func TestRecurseKeepsLinks(t *testing.T) {
	bed, dir := newBed(t, nil), t.TempDir()
	bed.Serve("tree/sub/file", "inside")
	bed.Serve("shared", "outside")
	for name, target := range map[string]string{"folder": "sub", "sub/near": "file", "dangling": "none", "out": "../shared", "absolute": "/etc"} {
		if err := os.Symlink(target, filepath.Join(bed.Roots, "tree", name)); err != nil {
			t.Fatal(err)
		}
	}
	arguments := "{name: " + dir + ", source: 'salt://tree', clean: true"
	bed.Converge("file.recurse", arguments+"}")
	if result := bed.Apply("file.recurse", arguments+", keep_symlinks: true}"); !strings.Contains(result.Comment, "force_symlinks") {
		t.Errorf("a link took the place of a copy: %s", result.Comment)
	}
	bed.Converge("file.recurse", arguments+", keep_symlinks: true, force_symlinks: true}")
	for name, want := range map[string]string{"folder": "sub", "sub/near": "file", "dangling": "none", "out": "", "absolute": ""} {
		if got, _ := os.Readlink(filepath.Join(dir, name)); got != want {
			t.Errorf("%s leads to %q, want %q", name, got, want)
		}
	}
	if got, _ := os.ReadFile(filepath.Join(dir, "out")); string(got) != "outside" {
		t.Errorf("a link that leaves the source was copied as %q", got)
	}
}

func TestCleanGoesByALinksNewTarget(t *testing.T) {
	b := newBed(t, disk{"d/current": "-> v1", "d/v1": "old", "d/v2": "local"})
	b.Serve("t/f", "x")
	b.must(os.Symlink("v2", filepath.Join(b.Roots, "t/current")))
	b.converge("recurse", `{name: "@/d", source: "salt://t", keep_symlinks: true, clean: true}`)
	b.holds(disk{"d/current": "-> v2", "d/v2": "local", "d/f": "x"})
}

func TestRecurseGoesOnAfterAFailureButDoesNotClean(t *testing.T) {
	b := newBed(t, disk{"d/junk": ""})
	b.Serve("t/bad", "{{ undefined }}")
	b.Serve("t/good", "x")
	const arguments = `{name: "@/d", source: "salt://t", template: jinja, clean: true}`
	tested := b.leavesAll(b.Test, "recurse", arguments)
	b.Fails(tested, "t/bad")
	b.reports(tested, `{"@/d/good": {newfile: "@/d/good"}}`)
	applied := b.Apply("file.recurse", arguments)
	b.Fails(applied, "t/bad")
	b.reports(applied, `{"@/d/good": {diff: New file}}`)
	b.holds(disk{"d/junk": "", "d/good": "x"})
}

func TestTemplatesPastTheLimitAreRenderedWhenTheyAreWritten(t *testing.T) {
	b := newBed(t, nil)
	const size, count = maxHeld / 8, 11
	b.Scope.Pillar.Set("filler", value.Text(strings.Repeat("x", size)))
	for i := range count {
		b.Serve(fmt.Sprint("t/", i+10), "{{ pillar.filler }}{{ name[-2:] }}")
	}
	if result := b.Apply("file.recurse", `{name: "@/d", source: "salt://t", template: jinja}`); result.Outcome != state.Succeeded {
		t.Fatal(result.Comment)
	}
	for i := range count {
		name := fmt.Sprint(i + 10)
		if data, err := os.ReadFile(b.At("d/" + name)); err != nil || len(data) != size+2 || string(data[size:]) != name {
			t.Errorf("%s has %d bytes: %v", name, len(data), err)
		}
	}
}

func TestPlansOfTreesKeepFewFilesOpen(t *testing.T) {
	const count = 150
	b := newBed(t, nil)
	for i := range count {
		b.Serve(fmt.Sprintf("t/%d/f", i), "x")
		b.put(fmt.Sprintf("copy/%d/junk", i), "")
		b.put(fmt.Sprintf("d/%d/junk", i), "")
	}
	var limit syscall.Rlimit
	b.must(syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit))
	b.must(syscall.Setrlimit(syscall.RLIMIT_NOFILE, &syscall.Rlimit{Cur: count / 2, Max: limit.Max}))
	defer func() { b.must(syscall.Setrlimit(syscall.RLIMIT_NOFILE, &limit)) }()
	b.Converge("file.recurse", `{name: "@/d", source: "salt://t", clean: true}`)
	b.Converge("file.directory", `{name: "@/d", mode: 700, recurse: [mode]}`)
	b.Converge("file.copy", `{name: "@/copy", source: "@/d", force: true}`)
	b.Converge("file.absent", `{name: "@/d"}`)
	if left := b.read(false); len(left) != count || left["copy/0/f"] != "x" {
		t.Errorf("the directory holds %q", left)
	}
}
