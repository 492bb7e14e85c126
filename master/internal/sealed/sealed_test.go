package sealed

import (
	"bytes"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"brine/crypto"
	"brine/internal/value"
	"brine/jobs"
	"brine/master/internal/store"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func start(t *testing.T, plain store.Store, ring ...*crypto.Identity) (store.Store, *Keys) {
	t.Helper()
	wrapped, keys := Wrap(plain, func() []string { return []string{"license"} }, nil)
	must(t, keys.Use(ring, ring[0]))
	return wrapped, keys
}

func setUp(t *testing.T) (plain store.Store, path string, identities [3]*crypto.Identity) {
	t.Parallel()
	path = filepath.Join(t.TempDir(), "store.db")
	plain, err := store.OpenBolt(path)
	must(t, err)
	t.Cleanup(func() { _ = plain.Close() })
	for at := range identities {
		identities[at], err = crypto.NewIdentity()
		must(t, err)
	}
	return plain, path, identities
}

func addJob(t *testing.T, to store.Store, id jobs.ID, function string, words ...string) *jobs.Job {
	t.Helper()
	job := &jobs.Job{Key: jobs.Key{ID: id}, Call: jobs.Call{Function: function, Words: words}, IdempotencyKey: string(id)}
	queued := store.Target{Job: job.Key, Minion: "a", Delivery: jobs.Delivery{State: jobs.Queued}}
	must(t, to.Commit(&store.Batch{Jobs: []*jobs.Job{job}, Targets: []store.Target{queued}}))
	return job
}

func answer(t *testing.T, to store.Store, job *jobs.Job, text string) {
	t.Helper()
	batch := &store.Batch{Targets: []store.Target{
		{Job: job.Key, Minion: "a", Delivery: jobs.Delivery{State: jobs.Succeeded}, Return: value.PackText(text)},
	}}
	if must(t, to.Commit(batch)); !bytes.Equal(batch.Targets[0].Return, value.PackText(text)) {
		t.Error("the caller's batch was changed")
	}
}

func expectAnswer(t *testing.T, from store.Store, job *jobs.Job, want string) {
	t.Helper()
	targets, err := from.Targets(job.Key, []jobs.MinionID{"a"})
	if must(t, err); !bytes.Equal(targets[0].Return, value.PackText(want)) {
		t.Errorf("got %q, want %q", targets[0].Return, want)
	}
}

func TestSecretsAreReadBackButAreNotInTheFile(t *testing.T) {
	plain, path, keys := setUp(t)
	first, _ := start(t, plain, keys[0])
	job := addJob(t, first, "1", "pillar.items", "pillar={a: MARKER}")
	addJob(t, first, "2", "test.arg", "license=MARKER")
	answer(t, first, addJob(t, first, "3", "test.echo", "harmless"), "an ordinary result")
	row := store.Row{Table: store.Reactions, Key: "k", Data: []byte("MARKER")}
	must(t, first.Exclusively("x", func(commit store.Commit) error { return commit(&store.Batch{Rows: []store.Row{row}}) }))

	restarted, _ := start(t, plain, keys[0])
	open, err := restarted.Unsettled()
	must(t, err)
	byKey, err := restarted.JobByIdempotencyKey("1")
	must(t, err)
	var listed *jobs.Job
	must(t, restarted.Jobs(store.Query{Limit: 9, Visit: func(each store.Summary) bool { listed = each.Job; return true }}))
	for _, got := range []*jobs.Job{open[0].Job, byKey.Job, listed} {
		if !reflect.DeepEqual(got.Call, job.Call) {
			t.Errorf("the call is %q", got.Call)
		}
	}
	answer(t, restarted, job, "MARKER")
	expectAnswer(t, restarted, job, "MARKER")
	if rows, err := restarted.Rows(store.Reactions, ""); !reflect.DeepEqual(rows, []store.Row{row}) {
		t.Errorf("the rows are %q: %v", rows, err)
	}
	file, err := os.ReadFile(path)
	if must(t, err); bytes.Contains(file, []byte("MARKER")) || !bytes.Contains(file, []byte("an ordinary result")) {
		t.Error("the file has the secret, or lacks the ordinary result")
	}
}

func TestRetiredKeysLoseNothingAndOpenNothingNew(t *testing.T) {
	plain, _, keys := setUp(t)
	var stored []*jobs.Job
	for at, ring := range []crypto.Keyring{{keys[0]}, {keys[1], keys[0]}, {keys[2], keys[1]}} {
		master, _ := start(t, plain, ring...)
		stored = append(stored, addJob(t, master, jobs.ID(rune('1'+at)), "config.get", "env=x"))
		answer(t, master, stored[at], "MARKER")
	}
	today, _ := start(t, plain, keys[2])
	for _, job := range stored {
		expectAnswer(t, today, job, "MARKER")
	}
	retired, _ := start(t, plain, keys[0])
	expectAnswer(t, retired, stored[2], whyNotOpened)
	summary, err := retired.Job(stored[2].Key)
	if must(t, err); !reflect.DeepEqual(summary.Job.Call, jobs.Call{Function: "sealed.config.get"}) {
		t.Errorf("a job that does not open is %q", summary.Job.Call)
	}
}

func TestAMinionCannotHaveAnotherResultOpened(t *testing.T) {
	plain, _, keys := setUp(t)
	master, _ := start(t, plain, keys[0])
	secret, other := addJob(t, master, "1", "pillar.get"), addJob(t, master, "2", "test.echo")
	answer(t, master, secret, "MARKER")
	targets, err := plain.Targets(secret.Key, []jobs.MinionID{"a"})
	must(t, err)
	targets[0].Job = other.Key
	must(t, master.Commit(&store.Batch{Targets: targets}))
	expectAnswer(t, master, other, whyNotOpened)
}
