package file

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"brine/minion/internal/system/safefs"
)

func TestEditingFunctions(t *testing.T) {
	f := newSandbox(t)
	for _, c := range []struct {
		before string
		words  []string
		after  string
	}{
		{"old\n", []string{"write", "a", "007"}, "a\n007\n"},
		{"old\r\n", []string{"write", "a\nb", "args=[c, 'd=e']"}, "a\r\nb\r\nc\r\nd=e\r\n"},
		{"a\nb", []string{"append", "KEY=1"}, "a\nb\nKEY=1\n"},
		{"\xe9\r\n", []string{"append", "b", "args=c=d"}, "\xe9\r\nb\r\nc=d\r\n"},
		{"\uFEFFb\r\n", []string{"prepend", "a"}, "\uFEFFa\r\nb\r\n"},
		{"a=1\n\xff\na=2\n", []string{"replace", `^a=(\d)$`, `b \1`}, "b 1\n\xff\nb 2\n"},
		{"a\na\n", []string{"replace", "A", "b", "count=1", "flags=[IGNORECASE]"}, "b\na\n"},
		{"a 1\r\nb\r\n", []string{"replace", `^a.*$`, `a 2\nc\r\nd`}, "a 2\r\nc\r\nd\r\nb\r\n"},
		{"a\r\nb\r\n", []string{"replace", `\r$`, ``}, "a\nb\n"},
		{"a\r\nb\n", []string{"replace", `b`, `c`}, "a\r\nc\n"},
		{"a\n", []string{"replace", "a", `C:\dir`, "backslash_literal=True"}, "C:\\dir\n"},
		{"a\r\nb", []string{"replace", "x", "c", "append_if_not_found=True"}, "a\r\nb\r\nc\r\n"},
		{"a\nc", []string{"replace", "x", "c", "append_if_not_found=True"}, "a\nc"},
		{"ac\n", []string{"replace", "x", "y", "prepend_if_not_found=True", "not_found_content=c"}, "c\nac\n"},
		{"a\n", []string{"replace", "a", "b", "dry_run=True"}, "a\n"},
	} {
		f.bed.Write("f", c.before)
		f.call(c.words[0], append([]string{"@/f"}, c.words[1:]...)...)
		f.bed.Holds("f", c.after)
	}
	f.gives(`Wrote 1 lines to "@/new"`, "write", "@/new", "a")
	f.bed.Holds("new", map[bool]string{false: "a\n", true: "a\r\n"}[isWindows])
	f.fails("none", "append", "@/none", "a")
	f.fails("none", "write", "@/none/f", "a")
	f.fails("directory", "write", "@/none/", "a")
	f.fails("must be text", "write", "@/f", "args={a: b}")
}

func TestReplaceReportsAndBacksUp(t *testing.T) {
	f := newSandbox(t, "f", "a\nb\n", "binary", "a\x00")
	f.gives("", "replace", "@/f", "a", "a")
	f.gives("False", "file_exists", "@/f.bak")
	f.gives("--- \n+++ \n@@ -1,2 +1,2 @@\n a\n-b\n+c\n", "replace", "@/f", "b", "c")
	f.bed.Holds("f.bak", "a\nb\n")
	f.gives("True", "replace", "@/f", "c", "d", "show_changes=False", "backup=False")
	f.bed.Holds("f.bak", "a\nb\n")
	f.gives("True", "replace", "@/f", "^d$", "", "search_only=True")
	f.gives("True", "search", "@/f", "^d$")
	f.gives("False", "search", "@/f", "^d$", "flags=0")
	f.gives("False", "replace", "@/none", "a", "b", "ignore_if_missing=True")
	f.fails("none", "search", "@/none", "a")
	f.fails("binary", "replace", "@/binary", "a", "b")
	f.fails("only one", "replace", "@/f", "a", "b", "append_if_not_found=True", "prepend_if_not_found=True")
	f.gives("['.', '..', 'binary', 'f', 'f.bak']", "readdir", "@")
}

func TestEditsAtOnceAreAllKept(t *testing.T) {
	f := newSandbox(t, "f", "end\n")
	var jobs sync.WaitGroup
	for i := range 10 {
		jobs.Go(func() {
			if err := safefs.Prepend(f.Context(), f.bed.At("f"), []string{fmt.Sprint(i)}, testLimit); err != nil {
				t.Error(err)
			}
		})
	}
	jobs.Wait()
	if got, _ := safefs.Read(f.Context(), f.bed.At("f"), testLimit); strings.Count(got, "\n") != 11 {
		t.Errorf("got %q", got)
	}
}
