package secrets

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/rs/zerolog"

	"brine/crypto"
	"brine/internal/value"
)

func keptIn(path string, key byte) *Known {
	known := &Known{}
	known.KeepIn(path, crypto.StorageKey{key}, nil, zerolog.Nop())
	return known
}

func masks(t *testing.T, known *Known, want string) {
	t.Helper()
	if got := known.Mask().Text("earlier current"); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestTheFileIsWrittenOnlyForNewSecrets(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "secrets")
	known := keptIn(path, 1)
	known.Learn(nil, value.NewMap())
	if _, err := os.Stat(path); err == nil {
		t.Error("a pillar without secrets made the file")
	}
	known.Learn(nil, password("earlier"))
	known.Learn(nil, password("current"))
	// Each write has a nonce of its own.
	before, _ := os.ReadFile(path)
	keptIn(path, 1).Learn(nil, password("earlier"))
	if after, err := os.ReadFile(path); err != nil || string(after) != string(before) {
		t.Errorf("the file was written again: %v", err)
	}
	masks(t, keptIn(path, 1), "<hidden> <hidden>")
	masks(t, keptIn(path, 2), "earlier current")

	known.Erase()
	masks(t, known, "<hidden> <hidden>")
	masks(t, keptIn(path, 1), "earlier current")
}

func TestAFailedWriteIsTriedAgain(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "missing", "secrets")
	known := keptIn(path, 1)
	known.Learn(nil, password("current"))
	masks(t, known, "earlier <hidden>")
	if err := os.Mkdir(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	known.Learn(nil, password("current"))
	masks(t, keptIn(path, 1), "earlier <hidden>")
}
