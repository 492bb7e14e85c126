package moduletest

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"
	"time"

	"brine/internal/value"
)

// OwnProgram returns the path of the test's own program under another name. Its TestMain decides what it then does.
func (b *Bed) OwnProgram(name string) string {
	self, err := os.Executable()
	Must(b.T, err)
	path := filepath.Join(b.T.TempDir(), name+filepath.Ext(self))
	if runtime.GOOS == "windows" || os.Link(self, path) != nil {
		content, err := os.ReadFile(self)
		Must(b.T, err)
		Must(b.T, os.WriteFile(path, content, 0o700))
	}
	return path
}

// Await waits up to 30 seconds for something that another process does.
func Await(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting for " + what)
		}
	}
}

// Result returns what a function gives, and ends the test if it fails.
func (b *Bed) Result(name string, words ...string) value.Value {
	b.T.Helper()
	got := b.Call(name, words...)
	Must(b.T, got.Err)
	return got.Value
}

// Reports checks a function that describes the real host, where only the shape of the result is known: that it is
// not empty, can be sent, and has something at a path such as cpu:idle. Other systems than Linux may refuse it.
func (b *Bed) Reports(path, name string, words ...string) {
	b.T.Helper()
	got := b.Call(name, words...)
	if errors.Is(got.Err, errors.ErrUnsupported) && runtime.GOOS != "linux" {
		return
	}
	wineLacks := []string{"network.interfaces", "network.ip_addrs", "ps.swap_memory", "ps.cpu_percent"}
	if got.Err != nil && runtime.GOOS == "windows" && os.Getenv("WINEPREFIX") != "" && slices.Contains(wineLacks, name) {
		b.T.Logf("%s is not tested: %v", name, got.Err)
		return
	}
	found := got.Err == nil && value.Truthy(got.Value)
	if found && path != "" {
		_, found = value.Traverse(got.Value, path, "")
	}
	if !found {
		b.T.Errorf("%s %q: got %v, %v", name, words, got.Value, got.Err)
	} else if _, err := value.Pack(got.Value); err != nil {
		b.T.Errorf("%s: %v", name, err)
	}
}
