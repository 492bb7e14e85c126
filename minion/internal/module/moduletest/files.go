package moduletest

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
)

// Must ends the test on an error.
func Must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// At returns a path in the bed's folder. An absolute one stays as it is.
func (b *Bed) At(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(b.Dir, path)
}

// Write makes a file, and the folders above it.
func (b *Bed) Write(path, content string) {
	b.T.Helper()
	Must(b.T, os.MkdirAll(filepath.Dir(b.At(path)), 0o755))
	Must(b.T, os.WriteFile(b.At(path), []byte(content), 0o644))
}

// Serve puts a file behind salt://.
func (b *Bed) Serve(path, content string) {
	b.T.Helper()
	b.Write(filepath.Join(b.Roots, path), content)
}

// Holds checks a file's content.
func (b *Bed) Holds(path, want string) {
	b.T.Helper()
	if got, err := os.ReadFile(b.At(path)); err != nil || string(got) != want {
		b.T.Errorf("%s holds:\n%s\nwant:\n%s\n(%v)", path, got, want, err)
	}
}

// Lacks checks that there is nothing at a path.
func (b *Bed) Lacks(path string) {
	b.T.Helper()
	if _, err := os.Lstat(b.At(path)); !errors.Is(err, fs.ErrNotExist) {
		b.T.Errorf("%s exists (%v)", path, err)
	}
}
