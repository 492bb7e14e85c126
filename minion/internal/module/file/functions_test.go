package file

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"brine/internal/value"
	"brine/minion/internal/module/moduletest"
)

const testLimit = 1 << 16

// sandbox is a bed for the functions. In arguments and results, @ stands for its folder.
type sandbox struct {
	*testing.T
	bed *moduletest.Bed
}

// newSandbox takes pairs of a name and its content.
func newSandbox(t *testing.T, files ...string) sandbox {
	f := sandbox{t, moduletest.New(t, Module(Options{MaxOutput: func() int64 { return testLimit }}))}
	for pair := range slices.Chunk(files, 2) {
		f.bed.Write(pair[0], pair[1])
	}
	return f
}

func (f sandbox) try(name string, words ...string) (value.Value, error) {
	words = slices.Clone(words)
	for i, word := range words {
		if strings.HasPrefix(word, "@") {
			words[i] = f.bed.Dir + filepath.FromSlash(word[1:])
		}
	}
	answer := f.bed.Call("file."+name, words...)
	return answer.Value, answer.Err
}

func (f sandbox) call(name string, words ...string) value.Value {
	f.Helper()
	got, err := f.try(name, words...)
	moduletest.Must(f.T, err)
	return got
}

func (f sandbox) gives(want, name string, words ...string) {
	f.Helper()
	got := value.Str(f.call(name, words...))
	if isWindows {
		got = strings.NewReplacer(`\\`, "/", `\`, "/").Replace(got)
	}
	if got = strings.ReplaceAll(got, filepath.ToSlash(f.bed.Dir), "@"); got != want {
		f.Errorf("%s %q: got %q, want %q", name, words, got, want)
	}
}

func (f sandbox) fails(want, name string, words ...string) {
	f.Helper()
	if got, err := f.try(name, words...); err == nil || !strings.Contains(err.Error(), want) {
		f.Errorf("%s %q: got %v, %v; want an error with %q", name, words, got, err, want)
	}
}

func TestEveryPathMustBeAbsolute(t *testing.T) {
	f := newSandbox(t, "a", "")
	t.Chdir(f.bed.Dir)
	for _, declared := range f.bed.Module.Functions {
		var words []string
		for _, param := range declared.Params {
			if param.Required {
				words = append(words, "0")
			}
		}
		if isAboutAccounts := strings.Contains(declared.Name, "_to_"); !isAboutAccounts {
			f.fails("not absolute", strings.TrimPrefix(declared.Name, "file."), words...)
		}
	}
	for _, name := range []string{"copy", "move", "rename"} {
		f.fails("not absolute", name, "@/a", "b")
	}
	t.Setenv("HOME", f.bed.Dir)
	t.Setenv("USERPROFILE", f.bed.Dir)
	f.gives("True", "file_exists", "~/a")
	f.gives("False", "file_exists", "")
	f.fails("not known", "read", "~no-such-user/a")
	f.fails("NUL", "read", "@/a\x00")
}

func TestInspecting(t *testing.T) {
	const md5, sha256 = "900150983cd24fb0d6963f7d28e17f72", "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"
	f := newSandbox(t, "d/b", "abc", "d/a/c", "12345")
	f.gives("False", "file_exists", "@/d")
	f.gives("True", "directory_exists", "@/d")
	f.gives("False", "is_link", "@/d")
	f.gives("True", "access", "@/d/b", "w")
	f.gives("False", "access", "@/none", "f")
	f.fails("f, r, w or x", "access", "@/d", "rw")
	f.gives("['.', '..', 'a', 'b']", "readdir", "@/d")
	f.gives("8", "diskusage", "@/d")
	f.gives(sha256, "get_hash", "@/d/b")
	f.gives(md5, "get_sum", "@/d/b", "md5")
	f.gives("True", "check_hash", "@/d/b", strings.ToUpper(md5))
	f.gives("True", "check_hash", "@/d/b", "sha256="+sha256)
	f.gives("False", "check_hash", "@/d/a/c", "md5:"+md5)
	f.fails("64 hexadecimal", "check_hash", "@/d/b", "sha256:"+md5)
	f.fails("not a known hash", "get_hash", "@/d/b", "crc")

	f.gives("True", "touch", "@/d/b", "1000000000", "1500000000")
	stats := f.call("stats", "@/d/b").(*value.Map)
	for key, want := range map[string]string{"size": "3", "type": "file", "mtime": "1500000000.0", "target": f.bed.At("d/b")} {
		if got, _ := stats.Get(key); value.Str(got) != want {
			t.Errorf("%s is %v", key, got)
		}
	}
	user := value.Str(f.call("get_user", "@/d/b"))
	f.gives("None", "chown", "@/d/b", user)
	f.fails("not known", "chown", "@/d/b", "no-such-user")
	if isWindows {
		f.fails("Windows", "set_mode", "@/d/b", "644")
	}
}

func TestReadsAreBoundedAndKeepBytes(t *testing.T) {
	f := newSandbox(t, "full", strings.Repeat("a", testLimit), "big", strings.Repeat("a", 256<<10+3)+"needle", "latin", "\xe9")
	if got := f.call("read", "@/full"); len(got.(value.Text)) != testLimit {
		t.Error("a file at the limit was cut")
	}
	if got := f.call("read", "@/latin"); got != value.Bytes("\xe9") {
		t.Errorf("got %#v", got)
	}
	f.fails("max_output_size", "read", "@/big")
	f.fails("max_output_size", "search", "@/big", "a")
	f.fails("max_output_size", "prepend", "@/big", "a")
	f.fails("max_output_size", "replace", "@/full", "a", "bb")
	f.gives("True", "contains", "@/big", " needle ")
	f.gives("False", "contains", "@/big", "needles")
	f.gives("False", "contains", "@/none", "a")
}

func TestLongWorkStopsWithTheJob(t *testing.T) {
	f := newSandbox(t, "d/e/a", "x")
	stopped, cancel := context.WithCancel(t.Context())
	cancel()
	f.bed.Context = stopped
	for _, words := range [][]string{
		{"find", "@/d"}, {"diskusage", "@/d"}, {"remove", "@/d"}, {"get_hash", "@/d/e/a"},
		{"copy", "@/d/e/a", "@/d/e/b"}, {"copy", "@/d", "@/c", "recurse=True"}, {"write", "@/d/e/a", "y"},
	} {
		f.fails("canceled", words[0], words[1:]...)
	}
	f.bed.Context = t.Context()
	f.gives("['@/d/e/a']", "find", "@", "type=f")
	f.bed.Holds("d/e/a", "x")
}
