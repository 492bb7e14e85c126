package store

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"brine/internal/platform/boltdb"
	"brine/jobs"
)

func newBolt(t *testing.T) (open func() (Store, error)) {
	path := filepath.Join(t.TempDir(), "store.db")
	return func() (Store, error) { return OpenBolt(path) }
}

func TestBolt(t *testing.T) { runSuite(t, newBolt) }

func TestBoltRefusesANewerFormat(t *testing.T) {
	path := filepath.Join(t.TempDir(), "store.db")
	db, err := boltdb.Open(path, boltdb.Schema{Format: boltFormat + 1})
	must(t, err)
	must(t, db.Close())
	if _, err := OpenBolt(path); err == nil || !strings.Contains(err.Error(), path+" has format") {
		t.Errorf("got %v", err)
	}
}

func TestRetentionHoldsTheSizeOfTheFile(t *testing.T) {
	const limit, perJob = 1 << 20, 200
	path := filepath.Join(t.TempDir(), "store.db")
	s := openSubject(t, func() (Store, error) { return OpenBolt(path) })
	for number := range 100 {
		batch := &Batch{Jobs: []*jobs.Job{newJob(number)}}
		for i := range perJob {
			batch.Targets = append(batch.Targets, result(number, minionNumber(i), 100+i*i%2000))
		}
		s.commit(batch)
		s.prune(Retention{MaxBytes: limit})
	}
	info, err := os.Stat(path)
	must(t, err)
	if info.Size() > 4*limit {
		t.Errorf("the file has %d bytes", info.Size())
	}
}
