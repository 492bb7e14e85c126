package pkgrepo

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"

	"brine/internal/platform/atomicfile"
	"brine/minion/internal/module"
)

// keyRecord is the file in which the minion remembers a state's key_url from run to run.
// It holds a digest, since a URL may have a password.
type keyRecord struct {
	path string
	// stored is what the file holds, or "". current is the digest of this run's key_url.
	stored, current string
}

func readKeyRecord(host *module.Host, args *managedArgs) keyRecord {
	digest := func(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }
	path := filepath.Join(host.StateDir, "repository_keys", digest(host.ID+"\x00"+args.Name))
	stored, _ := os.ReadFile(path) // A record that cannot be read is written again.
	return keyRecord{path: path, stored: string(stored), current: digest(args.KeyURL.Value)}
}

// urlChanged reports whether key_url differs from the last run's. Without a record, it is taken to be the same.
func (r keyRecord) urlChanged() bool { return r.stored != "" && r.stored != r.current }

func (r keyRecord) save(context.Context) error {
	if err := os.MkdirAll(filepath.Dir(r.path), 0o700); err != nil {
		return err
	}
	return atomicfile.Write(r.path, []byte(r.current), 0o600)
}
