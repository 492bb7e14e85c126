package pkgrepo

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"

	"brine/internal/platform/atomicfile"
)

// keyNote returns the file in which the minion notes this state's key_url, and what it should hold.
// That is a digest, since a URL may have a password.
func (r *request) keyNote() (path, content string) {
	digest := func(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }
	path = filepath.Join(r.call.StateDir, "repository_keys", digest(r.call.ID+"\x00"+r.call.Name))
	return path, digest(r.call.Text("key_url"))
}

// keyHasMoved reports whether key_url differs from the last run's. Without a note, the host's key is taken to be its.
func (r *request) keyHasMoved() bool {
	path, content := r.keyNote()
	noted, err := os.ReadFile(path)
	return err == nil && string(noted) != content
}

func (r *request) noteKeySource() error {
	path, content := r.keyNote()
	if noted, _ := os.ReadFile(path); r.call.Test || string(noted) == content { // A missing note differs too.
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return atomicfile.Write(path, []byte(content), 0o600)
}
