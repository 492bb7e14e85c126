package sealed

import (
	"bytes"
	"os"
	"reflect"
	"strings"
	"testing"

	"brine/jobs"
	"brine/master/internal/store"
)

func TestABackupSealsWhatWasStoredInTheClear(t *testing.T) {
	plain, path, identities := setUp(t)
	long := strings.Repeat("MARKER", 9000)
	earlier, deleted := addJob(t, plain, "1", "pillar.items", "pillar={a: MARKER}"), addJob(t, plain, "2", "pillar.get")
	answer(t, plain, earlier, "MARKER")
	answer(t, plain, deleted, long)
	rows := []store.Row{
		{Table: store.Mine, Key: "a/1", Data: []byte("MARKER")}, {Table: store.Mine, Key: "a/2", Data: []byte("MARKER")},
	}
	must(t, plain.Commit(&store.Batch{Rows: rows[:1]}))
	master, keys := start(t, plain, identities[0])
	later := addJob(t, master, "3", "pillar.items", "env=MARKER")
	answer(t, master, later, "MARKER")
	must(t, master.Commit(&store.Batch{Rows: rows[1:]}))
	must(t, master.Forget([]jobs.Key{deleted.Key}))

	path += ".backup"
	must(t, plain.(*store.Bolt).CopyTo(path, keys.ForCopies(func() []string { return nil })))
	file, err := os.ReadFile(path)
	if must(t, err); bytes.Contains(file, []byte("MARKER")) {
		t.Error("the backup has the secret")
	}
	copied, err := store.OpenBolt(path)
	must(t, err)
	defer copied.Close()
	restored, _ := start(t, copied, identities[0])
	for _, job := range []*jobs.Job{earlier, later} {
		expectAnswer(t, restored, job, "MARKER")
		summary, err := restored.JobByIdempotencyKey(job.IdempotencyKey)
		if must(t, err); !reflect.DeepEqual(summary.Job.Call, job.Call) {
			t.Errorf("the call is %q", summary.Job.Call)
		}
	}
	if got, err := restored.Rows(store.Mine, ""); !reflect.DeepEqual(got, rows) {
		t.Errorf("the mine is %q: %v", got, err)
	}
}
