//go:build unix

package file

import (
	"io"
	"os"
	"strings"
	"syscall"
	"testing"

	"brine/minion/internal/module/moduletest"

	"brine/minion/internal/system/safefs"

	"brine/internal/value"
)

func TestEditsAreAtomicAndKeepWhatTheFileWas(t *testing.T) {
	f := newSandbox(t, "d/f", "a\n")
	f.call("symlink", "d/f", "@/link")
	if os.Geteuid() == 0 {
		f.call("chown", "@/d/f", "700001", "700002")
		f.gives("700001", "get_user", "@/link")
		f.gives("700002", "get_gid", "@/link")
	}
	f.gives("4750", "set_mode", "@/d/f", "4750")
	before, _ := safefs.Stat(f.bed.At("d/f"), true)
	reader, err := os.Open(f.bed.At("d/f"))
	moduletest.Must(f.T, err)
	defer reader.Close()

	f.call("write", "@/link", "b")
	f.call("prepend", "@/link", "c")
	f.call("replace", "@/link", "b", "d")
	f.call("copy", "@/link", "@/copy")
	f.bed.Holds("d/f", "c\nd\n")
	f.gives("d/f", "readlink", "@/link")
	for _, name := range []string{"d/f", "d/f.bak", "copy"} {
		if after, _ := safefs.Stat(f.bed.At(name), false); after.Owner != before.Owner || after.Mode() != before.Mode() {
			t.Errorf("%s has %v and %v", name, after.Owner, after.Mode())
		}
	}
	if old, _ := io.ReadAll(reader); string(old) != "a\n" {
		t.Errorf("a reader saw %q", old)
	}
}

func TestAppendKeepsTheFileThatALoggerHolds(t *testing.T) {
	f := newSandbox(t, "log", "a\n")
	logger, err := os.OpenFile(f.bed.At("log"), os.O_WRONLY|os.O_APPEND, 0)
	moduletest.Must(f.T, err)
	defer logger.Close()
	f.call("append", "@/log", "b")
	_, err = logger.WriteString("c\n")
	moduletest.Must(f.T, err)
	f.bed.Holds("log", "a\nb\nc\n")
}

func TestLinks(t *testing.T) {
	f := newSandbox(t, "kept/f", "x", "file", "", "outside", "safe")
	f.gives("True", "symlink", "missing", "@/dangling")
	f.gives("True", "symlink", "missing", "@/dangling")
	f.gives("@/missing", "readlink", "@/dangling", "canonicalize=True")
	f.call("write", "@/dangling", "a")
	f.bed.Holds("missing", "a\n")
	f.call("symlink", "loop", "@/loop")
	f.fails("links", "write", "@/loop", "a")
	f.fails("force=True", "symlink", "kept", "@/file")
	f.fails("directory", "symlink", "file", "@/kept", "force=True")
	f.call("symlink", "kept", "@/file", "force=True")
	f.gives("['@/dangling', '@/file', '@/loop']", "find", "@", "type=l")

	f.call("mkdir", "@/tree/sub", "mode=2750")
	f.gives("2750", "get_mode", "@/tree")
	f.call("symlink", "../kept", "@/tree/link")
	f.call("copy", "@/tree", "@/second", "recurse=True")
	f.gives("../kept", "readlink", "@/second/link")
	f.gives("2750", "get_mode", "@/second/sub")
	f.call("remove", "@/tree")
	f.call("remove", "@/file/")
	f.bed.Holds("kept/f", "x")

	f.call("symlink", "../outside", "@/kept/f.bak")
	f.call("replace", "@/kept/f", "x", "y")
	f.call("symlink", "../outside", "@/second/f")
	f.call("copy", "@/kept", "@/second", "recurse=True")
	f.bed.Holds("outside", "safe")
	moduletest.Must(f.T, os.Link(f.bed.At("kept/f"), f.bed.At("kept/again")))
	f.gives("2", "diskusage", "@/kept")
}

func TestAFIFONeverHangs(t *testing.T) {
	f := newSandbox(t, "d/f", "a")
	moduletest.Must(f.T, syscall.Mkfifo(f.bed.At("d/pipe"), 0o600))
	for _, line := range []string{
		"read @/d/pipe", "write @/d/pipe a", "append @/d/pipe a", "prepend @/d/pipe a", "get_hash @/d/pipe", "stats @/d/pipe md5",
		"contains @/d/pipe a", "search @/d/pipe a", "replace @/d/pipe a b", "grep @/d/pipe a",
		"copy @/d/pipe @/c", "copy @/d/f @/d/pipe", "copy @/d @/e recurse=True",
	} {
		words := strings.Fields(line)
		f.fails("regular file", words[0], words[1:]...)
	}
	f.fails("not a directory", "readdir", "@/d/pipe")
	f.gives("True", "touch", "@/d/pipe")
	f.gives("['']", "find", "@/d", "type=p", "print=md5")
	f.gives("True", "remove", "@/d")
}

func TestGrep(t *testing.T) {
	f := newSandbox(t, "a.conf", "one\n-Two\n", "b.conf", "three\n")
	for words, want := range map[string][2]string{
		"@/a.conf -two -i -n": {"2:-Two", "0"},
		"@/*.conf e -h":       {"one\nthree", "0"},
		"@/a.conf $(none)":    {"", "1"},
	} {
		result := f.call("grep", strings.Fields(words)...).(*value.Map)
		stdout, _ := result.Get("stdout")
		retcode, _ := result.Get("retcode")
		if got := [2]string{value.Str(stdout), value.Str(retcode)}; got != want {
			t.Errorf("%s: got %q", words, got)
		}
	}
}

func TestPermissionsWithoutRoot(t *testing.T) {
	if os.Geteuid() == 0 {
		t.Skip("root may write anything")
	}
	f := newSandbox(t, "locked", "a\n", "closed/f", "a\n")
	f.call("set_mode", "@/locked", "444")
	f.fails("permission denied", "write", "@/locked", "b")
	f.call("set_mode", "@/closed", "555")
	defer f.call("set_mode", "@/closed", "755")
	f.call("write", "@/closed/f", "b")
	f.bed.Holds("closed/f", "b\n")
}
