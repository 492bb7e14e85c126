//go:build unix

package filetree

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"brine/internal/config"
	"brine/proto"
)

func serve(dirs ...string) *Tree {
	return New(func() []config.FileRoot { return []config.FileRoot{{Env: "base", Dirs: dirs}} })
}

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, path, content string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644))
}

func codeOf(_ proto.Message, err error) proto.Code {
	if refusal, ok := errors.AsType[*proto.Refusal](err); ok {
		return refusal.Code
	}
	return ""
}

func listAll(t *testing.T, s *Tree, prefix string) (paths []string, pages int) {
	t.Helper()
	request := &proto.FileList{Env: "base", Prefix: prefix, Describe: true}
	for more := true; more; pages++ {
		page, err := s.list(t.Context(), request)
		must(t, err)
		if size := proto.EnvelopeSize + len(proto.Marshal(page)); size > proto.ChunkSize {
			t.Fatalf("a page takes %d bytes", size)
		}
		for _, entry := range page.Entries {
			paths, request.After = append(paths, entry.Path), entry.Path
		}
		more = page.More
	}
	return paths, pages
}

func TestOnlyRegularFilesInsideARoot(t *testing.T) {
	top := t.TempDir()
	root := top + "/root"
	write(t, top+"/secret", "secret")
	write(t, root+"/dir/file", "public")
	must(t, syscall.Mkfifo(root+"/fifo", 0o600), syscall.Mkfifo(top+"/fifo", 0o600))
	for name, target := range map[string]string{
		"inside": "dir/file", "alias": "dir", "dir/circle": "..",
		"up": "../secret", "absolute": top + "/secret", "top": "..", "self": "self", "pipe": "fifo",
	} {
		must(t, os.Symlink(target, root+"/"+name))
	}
	s := serve(top+"/missing", top+"/fifo", root)
	for _, path := range []string{"up", "absolute", "top/secret", "../secret", "self", "fifo", "fifo/x", "pipe", "dir",
		"dir/file/x"} {
		for _, request := range []proto.Message{&proto.FileStat{Env: "base", Path: path},
			&proto.FileRead{Env: "base", Path: path}} {
			if code := codeOf(s.Answer(t.Context(), request)); code != proto.CodeNotFound {
				t.Errorf("%T of %s: got %q", request, path, code)
			}
		}
	}
	want := []string{"alias/", "alias/file", "dir/", "dir/file", "inside"}
	if got, _ := listAll(t, s, ""); !slices.Equal(got, want) {
		t.Errorf("listed %q, want %q", got, want)
	}
}

func TestPagesMergeTheRootsInOrder(t *testing.T) {
	roots := []string{t.TempDir(), t.TempDir()}
	folders := []string{"a/", "a.b/", "a/b/", "a0/"}
	want := slices.Clone(folders)
	for i := range 900 {
		path := fmt.Sprint(folders[i%4], i, strings.Repeat("x", 150))
		write(t, filepath.Join(roots[i%3%2], path), "")
		want = append(want, path)
	}
	slices.Sort(want)
	for _, prefix := range []string{"", "a/", "a/b", "a."} {
		got, pages := listAll(t, serve(roots...), prefix)
		if !slices.Equal(got, slices.DeleteFunc(slices.Clone(want),
			func(path string) bool { return !strings.HasPrefix(path, prefix) })) {
			t.Errorf("prefix %q: got %d wrong paths", prefix, len(got))
		}
		if prefix == "" && pages != 4 {
			t.Errorf("got %d pages, want 4", pages)
		}
	}
}

func TestAFileReplacedWithItsSizeAndTimeIsNoticed(t *testing.T) {
	root := t.TempDir()
	s := serve(root)
	write(t, root+"/f", "old")
	file, err := s.open("base", "f")
	must(t, err)
	defer file.Close()
	current, err := versionOf(file)
	must(t, err)
	s.hashes.remember(hashKey{"base", "f"}, knownHash{current, proto.Digest{1}})
	files, err := s.Env("base")
	must(t, err)
	before, err := files.describe("f", nil)
	if must(t, err); before.Hash != (proto.Digest{1}) {
		t.Error("an unchanged file was hashed again")
	}

	info, err := file.Stat()
	write(t, root+"/next", "new")
	must(t, err, os.Chtimes(root+"/next", info.ModTime(), info.ModTime()), os.Rename(root+"/next", root+"/f"))
	if code := codeOf(s.Answer(t.Context(),
		&proto.FileRead{Env: "base", Path: "f", Stamp: before.Stamp})); code != proto.CodeChanged {
		t.Errorf("a read of the old file got %q", code)
	}
	if after, err := files.describe("f", nil); err != nil || after.Hash != sha256.Sum256([]byte("new")) {
		t.Errorf("got %v, %v", after, err)
	}
}
