package archive

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"

	"github.com/vmihailenco/msgpack/v5"

	"brine/internal/platform/atomicfile"
	"brine/minion/internal/module"
	"brine/minion/internal/system/unpack"
)

// recordFormat changes when an older record would be misread.
const recordFormat = 1

// record is what the minion remembers of one state. With it, a run that
// finds all in place neither fetches the archive nor reads it.
type record struct {
	Format int
	// Extracted identifies the archive whose files are in the folder.
	Extracted string
	// Unfinished says that an extraction began and did not end.
	Unfinished bool
	// Listed identifies the archive and the options that Listing is for.
	Listed  string
	Listing unpack.Listing
}

// recordPath takes the state's name as it was written, not cleaned, as the records on disk do.
func recordPath(host *module.Host, name string) string {
	return filepath.Join(host.StateDir, "archives", fmt.Sprintf("%x", sha256.Sum256([]byte(host.ID+"\x00"+name))))
}

// loadRecord treats an unreadable record as empty, since all but Unfinished can be found out again.
func loadRecord(path string) (r record) {
	data, err := os.ReadFile(path)
	if err != nil || msgpack.Unmarshal(data, &r) != nil || r.Format != recordFormat {
		return record{}
	}
	return r
}

func (r record) save(path string) error {
	r.Format = recordFormat
	data, err := msgpack.Marshal(r)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return atomicfile.Write(path, data, 0o600)
}
