package backup

import (
	"os"
	"path/filepath"
	"testing"
)

func TestFailedSwapLeavesTheOldKeyWithTheOldStore(t *testing.T) {
	scratch, dir := t.TempDir(), t.TempDir()
	// The backup's store is missing, so the last move fails.
	for path, content := range map[string]string{
		filepath.Join(dir, KeyFile): "old", filepath.Join(dir, StoreFile): "old", filepath.Join(scratch, KeyFile): "new",
	} {
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if swap([]replacement{
		{filepath.Join(scratch, KeyFile), filepath.Join(dir, KeyFile)}, {filepath.Join(scratch, StoreFile), filepath.Join(dir, StoreFile)},
	}) == nil {
		t.Fatal("the swap succeeded")
	}
	for _, name := range []string{KeyFile, StoreFile} {
		if content, err := os.ReadFile(filepath.Join(dir, name)); string(content) != "old" {
			t.Errorf("%s has %q: %v", name, content, err)
		}
	}
}
