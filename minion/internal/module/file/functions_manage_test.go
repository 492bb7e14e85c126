package file

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"brine/minion/internal/system/safefs"
)

func TestDirectories(t *testing.T) {
	f := newSandbox(t, "full/f", "")
	f.gives("True", "mkdir", "@/a/b/")
	f.gives("True", "mkdir", "@/a/b")
	f.fails("not a directory", "mkdir", "@/full/f")
	f.gives("None", "makedirs", "@/a/c/name")
	f.gives("['@/a', '@/a/b', '@/a/c']", "find", "@/a")
	f.fails("rmdir", "rmdir", "@/full")
	f.fails("not a directory", "rmdir", "@/full/f")
	f.call("touch", "@/a/b", "mtime=1000")
	f.gives("{'deleted': ['@/a/b'], 'errors': [], 'result': True}", "rmdir", "@/a", "recurse=True", "verbose=True", "older_than=1")
	f.gives("True", "rmdir", "@/a", "recurse=True")
	for i := range 1024 + 5 {
		f.bed.Write(fmt.Sprint("full/sub/", strings.Repeat("n", 70), i), "")
	}
	f.fails("max_output_size", "readdir", "@/full/sub")
	f.fails("max_output_size", "find", "@/full")
	f.gives("True", "remove", "@/full/")
	f.gives("False", "remove", "@/full")
	f.gives("['.', '..']", "readdir", "@")
}

// Only the check is called, so a fault in it removes nothing.
func TestTheRootIsNotRemovable(t *testing.T) {
	dir := t.TempDir()
	root := filepath.VolumeName(dir) + string(filepath.Separator)
	for _, path := range []string{root, root + "/", root + ".", root + "..", dir + "/..", dir + "/./", "", "relative"} {
		if _, err := safefs.Removable(path); err == nil {
			t.Errorf("%q is removable", path)
		}
	}
}

func TestCopyAndMove(t *testing.T) {
	f := newSandbox(t, "src/a", "1", "src/sub/b", "2", "dst/a", "old", "dst/other", "3")
	f.fails("recurse=True", "copy", "@/src", "@/dst")
	f.fails("itself", "copy", "@/src", "@/src/sub/new", "recurse=True")
	f.fails("itself", "copy", "@/src/a", "@/src")
	f.fails("holds the source", "copy", "@/src/sub", "@/src", "recurse=True", "remove_existing=True")
	f.gives("True", "copy", "@/src", "@/dst", "recurse=True")
	f.bed.Holds("dst/a", "1")
	f.bed.Holds("dst/other", "3")
	f.call("copy", "@/src", "@/dst", "recurse=True", "remove_existing=True")
	f.gives("['@/dst/a', '@/dst/sub/b']", "find", "@/dst", "type=f")
	f.call("copy", "@/src/sub/b", "@/dst")
	f.gives("True", "rename", "@/dst/b", "@/c")
	f.gives(`{'result': True, 'comment': "'@/c' moved to '@/src'"}`, "move", "@/c", "@/src")
	f.bed.Holds("src/c", "2")
	f.fails("exists", "move", "@/src/a", "@/dst")
}

func TestFind(t *testing.T) {
	f := newSandbox(t, "a.log", strings.Repeat("x", 2100), "d/B.LOG", "x", "d/e/c.gz", "", ".hidden/h", "")
	f.call("touch", "@/d/B.LOG", "mtime=1000")
	for words, want := range map[string]string{
		"@ name=*.{log,gz}":                    "['@/a.log', '@/d/e/c.gz']",
		"@ iname=*.Log":                        "['@/a.log', '@/d/B.LOG']",
		"@/d type=d":                           "['@/d', '@/d/e']",
		"@/d maxdepth=0":                       "['@/d']",
		"@/d mindepth=1 maxdepth=1":            "['@/d/B.LOG', '@/d/e']",
		"@/*/* maxdepth=0":                     "['@/d/B.LOG', '@/d/e']",
		"@ type=f size=2k":                     "['@/a.log']",
		"@ type=f size=+1":                     "['@/a.log', '@/d/B.LOG']",
		"@/d type=f size=-0":                   "['@/d/e/c.gz']",
		"@ mtime=7 print=name,size,mtime,type": "[['B.LOG', 1, 1000, 'f']]",
		"@/d type=f mtime=-1h30m print=md5":    "['d41d8cd98f00b204e9800998ecf8427e']",
		"@/none":                               "[]",
	} {
		f.gives(want, "find", strings.Fields(words)...)
	}
	for _, word := range []string{"size=big", "mtime=1y", "mtime=", "type=z", "print=colour", "delete=f"} {
		name, _, _ := strings.Cut(word, "=")
		f.fails(name, "find", "@", word)
	}
	f.fails("alternatives", "find", "@", "name="+strings.Repeat("{a,b}", 30))
}
