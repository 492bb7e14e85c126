package atomicfile

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

func mustWrite(t *testing.T, path, text string, perm fs.FileMode) {
	t.Helper()
	if err := Write(path, []byte(text), perm); err != nil {
		t.Fatal(err)
	}
}

func wantEntries(t *testing.T, dir string, want int) {
	t.Helper()
	if entries, err := os.ReadDir(dir); err != nil || len(entries) != want {
		t.Errorf("the folder holds %v (%v), want %d entries", entries, err, want)
	}
}

func TestWriteReplacesContentAndMode(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, strings.Repeat("n", 255))
	for text, perm := range map[string]fs.FileMode{"a longer text": 0o666, "short": 0o600} {
		mustWrite(t, path, text, perm)
		if got, err := os.ReadFile(path); string(got) != text {
			t.Fatalf("read %q (%v), want %q", got, err, text)
		}
		if info, _ := os.Stat(path); runtime.GOOS != "windows" && info.Mode().Perm() != perm {
			t.Errorf("mode %v, want %v", info.Mode(), perm)
		}
	}
	wantEntries(t, dir, 1)
}

func TestFailureNamesTheFileAndLeavesNothing(t *testing.T) {
	dir := t.TempDir()
	taken := filepath.Join(dir, "taken")
	if err := os.Mkdir(taken, 0o700); err != nil {
		t.Fatal(err)
	}
	err := Write(taken, []byte("x"), 0o600)
	if err == nil || !strings.Contains(err.Error(), taken) || strings.Contains(err.Error(), ".tmp-") {
		t.Errorf("writing over a folder: %v", err)
	}
	if err := Write(filepath.Join(dir, "missing", "file"), nil, 0o600); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("writing into a missing folder: %v", err)
	}
	wantEntries(t, dir, 1)
}

func TestLinkIsReplacedNotFollowed(t *testing.T) {
	dir := t.TempDir()
	target, link := filepath.Join(dir, "target"), filepath.Join(dir, "link")
	mustWrite(t, target, "kept", 0o600)
	if err := os.Symlink(target, link); err != nil {
		t.Skip(err)
	}
	mustWrite(t, link, "new", 0o600)
	if got, _ := os.ReadFile(target); string(got) != "kept" {
		t.Errorf("the link's target holds %q", got)
	}
}

func TestReaderNeverSeesAPart(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows refuses to replace a file that is open")
	}
	const size = 256 << 10
	path := filepath.Join(t.TempDir(), "file")
	mustWrite(t, path, strings.Repeat("\x00", size), 0o600)
	done := make(chan error, 1)
	go func() {
		var err error
		for fill := byte(1); fill < 30 && err == nil; fill++ {
			err = Write(path, bytes.Repeat([]byte{fill}, size), 0o600)
		}
		done <- err
	}()
	for len(done) == 0 {
		if data, err := os.ReadFile(path); len(data) != size || bytes.Count(data, data[:1]) != size {
			t.Errorf("read %d bytes of mixed or partial content (%v)", len(data), err)
			break
		}
	}
	if err := <-done; err != nil {
		t.Error(err)
	}
}
