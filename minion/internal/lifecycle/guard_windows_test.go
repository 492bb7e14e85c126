package lifecycle

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func TestPlanIsRemovedOnceItsReaderLetsGo(t *testing.T) {
	path := filepath.Join(t.TempDir(), planFile)
	reader, err := os.Create(path)
	if err != nil {
		t.Fatal(err)
	}
	attempts := 0
	err = insist(func() error {
		defer reader.Close()
		attempts++
		return os.Remove(path)
	})
	if err != nil || attempts < 2 || exists(path) {
		t.Errorf("got %v after %d attempts", err, attempts)
	}
}

func TestBinaryIsReplacedWhileItIsHashed(t *testing.T) {
	binary := filepath.Join(t.TempDir(), "minion.exe")
	draft := sibling(binary, "new")
	if err := errors.Join(os.WriteFile(binary, []byte("old"), 0o600), os.WriteFile(draft, []byte("new"), 0o600)); err != nil {
		t.Fatal(err)
	}
	reader, err := openBinary(binary)
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Close()
	err = install(draft, binary)
	if content, _ := os.ReadFile(binary); err != nil || string(content) != "new" {
		t.Errorf("got %q, %v", content, err)
	}
}
