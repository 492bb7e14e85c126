//go:build unix

package file

import (
	"os"
	"strings"
	"testing"

	"brine/internal/platform/textfile"
	"brine/internal/state"
)

func TestEdits(t *testing.T) {
	const markers = `marker_start: "# S", marker_end: "# E", backup: false, `
	// An empty after means that nothing changes.
	cases := map[string]struct{ function, arguments, before, after string }{
		"replace":          {"replace", `pattern: '^(a) = .*$', repl: '\1 = 2', backup: false`, "a = 1\nb\n", "a = 2\nb\n"},
		"replace flags":    {"replace", `pattern: ^A$, repl: 'c\d', flags: [IGNORECASE, MULTILINE], backslash_literal: true, backup: false`, "b\na\n", "b\nc\\d\n"},
		"replace adds":     {"replace", `pattern: ^z, repl: y, not_found_content: w, prepend_if_not_found: true, backup: false`, "a\n", "w\na\n"},
		"append":           {"append", `text: [a, "b, c", "d\ne\n"]`, "x\na", "x\na\nb, c\nd\ne\n"},
		"append spaced":    {"append", `text: ["a = 1", "b\nc"]`, "  a  =\t1 \nb\n\nc\n", ""},
		"append in a line": {"append", `text: [a, b]`, "#a\nb c\n", "#a\nb c\na\nb\n"},
		"append exactly":   {"append", `text: [a, "P=$P:(x"], ignore_whitespace: false`, "#a\n", "#a\nP=$P:(x\n"},
		"append sources":   {"append", `sources: ["salt://part.j2"], context: {k: 1}`, "a\n", "a\nk=1\n"},
		"append raw":       {"append", `source: "salt://plain", template: null`, "a\n", "a\n{{ kept }}\n"},
		"prepend":          {"prepend", `text: [a, b]`, "x\na\n", "b\nx\na\n"},
		"header":           {"prepend", `text: [a, b], header: true`, "b\na\n", "a\nb\nb\na\n"},
		"block":            {"blockreplace", markers + `content: "1\n2"`, "a\n # S x\nold\n# E y\nb\n", "a\n # S x\n1\n2\n# E y\nb\n"},
		"two blocks":       {"blockreplace", markers + `content: "1\n"`, "# S\n# E\nb\n# S\n# E", "# S\n1\n# E\nb\n# S\n1\n# E\n"},
		"block at the end": {"blockreplace", markers + `source: "salt://part.j2", context: {k: 1}, append_if_not_found: true`, "a\nb", "a\nb\n# S\nk=1\n# E\n"},
		"block first":      {"blockreplace", markers + `content: "1\n", append_newline: true, prepend_if_not_found: true`, "a\n", "# S\n1\n\n# E\na\n"},
		"block before":     {"blockreplace", markers + `content: 1, append_newline: false, insert_before_match: ^b$`, "a\nb\nb\n", "a\n# S\n1# E\nb\nb\n"},
		"block after":      {"blockreplace", markers + `content: 1, insert_after_match: ^b`, "a\nb", "a\nb\n# S\n1\n# E\n"},
		"comment":          {"comment", `regex: '.*a$', backup: false`, "a\n#a\nab\n b a\n", "#a\n#a\nab\n# b a\n"},
		"comment sign":     {"comment", `regex: (?i)^A, char: "// ", backup: false`, "a\n", "// a\n"},
		"commented":        {"comment", `regex: ^a`, "# a\n", ""},
		"comment missing":  {"comment", `regex: ^z, ignore_missing: true`, "a\n", ""},
		"uncomment":        {"uncomment", `regex: ^a =, backup: false`, "#a = 1\n# a = 2\n# see a = 3\n", "a = 1\n a = 2\n# see a = 3\n"},
		"uncommented":      {"uncomment", `regex: ^a`, "  a\n", ""},
	}
	examples := map[string]example{}
	for name, c := range cases {
		for form, convert := range map[string]func(string) string{
			"LF":           func(text string) string { return text },
			"CRLF and BOM": func(text string) string { return textfile.ByteOrderMark + strings.ReplaceAll(text, "\n", "\r\n") },
		} {
			e := example{function: c.function, arguments: `{name: "@/f", ` + c.arguments + "}", before: disk{"f": convert(c.before)}}
			if c.after != "" {
				e.after = disk{"f": convert(c.after)}
			}
			examples[name+" with "+form] = e
		}
	}
	runExamples(t, serveSamples, examples)
}

func TestEditsAndTheirFiles(t *testing.T) {
	runExamples(t, nil, map[string]example{
		"created": {"append", `{name: "@/a/f", text: x, makedirs: true}`, nil, disk{"a/f": "x\n"}, `{new: "@/a/f"}`, `{diff: "--- \n+++ \n@@ -0,0 +1 @@\n+x\n"}`},
		"missing": {function: "replace", arguments: `{name: "@/f", pattern: a, repl: b, ignore_if_missing: true}`},
		"hidden":  {"replace", `{name: "@/f", pattern: a, repl: b, show_changes: false}`, disk{"f": "a"}, disk{"f": "b", "f.bak": "a"}, "", `{diff: true}`},
		"comment": {"comment", `{name: "@/f", regex: a, backup: .old}`, disk{"f": "a"}, disk{"f": "#a", "f.old": "a"}, `{"@/f": updated}`, ""},
		"links": {
			"replace", `{name: "@/l", pattern: a, repl: b}`, disk{"l": "-> f", "f": "a", "f.bak": "-> other", "other": "kept"},
			disk{"l": "-> f", "f": "b", "f.bak": "a", "other": "kept"}, "", "",
		},
	})
	b := newBed(t, disk{"f": "a\xe9\n"})
	b.must(os.Chmod(b.At("f"), 0o600))
	b.converge("replace", `{name: "@/f", pattern: a, repl: b}`)
	b.holds(disk{"f": "b\xe9\n", "f.bak": "a\xe9\n"})
	b.hasMode("0600", "f", "f.bak")
}

func TestEditRefusals(t *testing.T) {
	b := newBed(t, disk{"f": "a\n", "open": "a\n# S\nb\n", "twice": "# S\nmine\n# S\n# E\n", "binary": "a\x00", "d/": ""})
	const markers = `marker_start: "# S", marker_end: "# E"`
	for _, c := range [][3]string{
		{"replace", `name: "@/absent", pattern: a, repl: b`, "does not exist"},
		{"replace", `name: "@/f", pattern: "(", repl: b`, "not valid"},
		{"replace", `name: "@/f", pattern: a, repl: b, backup: /x`, "cannot hold a directory"},
		{"replace", `name: "@/f", pattern: a, repl: b, append_if_not_found: true, prepend_if_not_found: true`, "only one"},
		{"append", `name: "@/binary", text: x`, "NUL"},
		{"append", `name: "@/d", text: x`, "not a regular file"},
		{"append", `name: "@/f"`, "nothing to add"},
		{"append", `name: "@/a/f", text: x`, "makedirs"},
		{"prepend", `name: "@/new", source: "salt://absent"`, "absent"},
		{"blockreplace", `name: "@/f"`, "markers are not there"},
		{"blockreplace", `name: "@/f", insert_after_match: z`, "no line matches"},
		{"blockreplace", `name: "@/open", ` + markers, "line 2"},
		{"blockreplace", `name: "@/twice", ` + markers, "line 1"},
		{"blockreplace", `name: "@/f", content: "# E", append_if_not_found: true, ` + markers, "one of the markers"},
		{"comment", `name: "@/f", regex: z`, "no line"},
		{"comment", `name: "@/f", regex: "z)|(a"`, "not valid"},
		{"uncomment", `name: "@/f", regex: z`, "no line"},
	} {
		b.refuses(c[0], "{"+c[1]+"}", c[2])
	}
}

func TestAnEditWaitsForTheStateThatCreatesItsFile(t *testing.T) {
	for name, arguments := range map[string]string{
		"file.replace": "pattern: a, repl: b", "file.comment": "regex: a", "file.uncomment": "regex: a",
		"file.blockreplace": "content: a",
	} {
		b, arguments := newBed(t, nil), `{name: "@/d/f", `+arguments+"}"
		b.RequiredFiles = []state.RequiredFile{
			{Function: "file.managed", Name: b.At("d/other")}, {Function: "file.absent", Name: b.At("d/f")},
		}
		b.Fails(b.Test(name, arguments), "does not exist")
		b.RequiredFiles[0].Name = b.At("d/f")
		b.Pends(b.Test(name, arguments))
		b.Fails(b.Apply(name, arguments), "does not exist")
	}
}
