package lifecycle

import (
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
