package approval

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"brine/internal/config"
	"brine/internal/value"
	"brine/jobs"
	"brine/master/internal/store"
)

// bed is a book of one minion, m.
type bed struct {
	*Book
	t      *testing.T
	minion Claims
	root   string
	lastID jobs.ID
}

func newBed(t *testing.T, first string, since time.Time) *bed {
	t.Parallel()
	b := &bed{t: t, root: t.TempDir()}
	kept, err := store.OpenBolt(filepath.Join(b.root, "store.db"))
	b.must(err)
	t.Cleanup(func() { _ = kept.Close() })
	settings := &config.Master{FileRoots: []config.FileRoot{{Env: "base", Dirs: []string{b.root}}}}
	b.minion = Claims{ID: "m", First: b.pack(first), Latest: b.pack(first), Since: since}
	claims := func(jobs.MinionID) (Claims, bool) { return b.minion, true }
	b.Book = NewBook(kept, func() *config.Master { return settings }, claims)
	return b
}

func (b *bed) must(err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatal(err)
	}
}

func (b *bed) pack(text string) []byte {
	parsed, err := value.ParseJSON([]byte(text))
	b.must(err)
	packed, err := value.Pack(parsed)
	b.must(err)
	return packed
}

// sends checks which grains are not approved once the minion has sent these.
func (b *bed) sends(grains, unapproved string, late ...string) {
	b.t.Helper()
	b.minion.Latest = b.pack(grains)
	standing, err := b.Judge("m", b.minion.Latest, late)
	b.must(err)
	var names []string
	for _, change := range standing.Changes() {
		names = append(names, value.Str(change.Name))
	}
	if got := strings.Join(names, " "); got != unapproved {
		b.t.Errorf("%s: %q is not approved, want %q", grains, got, unapproved)
	}
}

func (b *bed) job(minion jobs.MinionID, state jobs.State, function string, words ...string) jobs.Key {
	b.lastID = jobs.NextID(b.lastID, time.Now())
	created := time.Now().Add(time.Hour)
	if last, err := b.store.LastJobID(); err == nil && last != "" {
		earlier, err := b.store.Job(jobs.Key{ID: last})
		b.must(err)
		created = earlier.Job.Created.Add(time.Second)
	}
	job := &jobs.Job{Key: jobs.Key{ID: b.lastID}, Call: jobs.Call{Function: function, Words: words}, Created: created}
	target := store.Target{Job: job.Key, Minion: minion, Delivery: jobs.Delivery{State: state}}
	b.must(b.store.Commit(&store.Batch{Jobs: []*jobs.Job{job}, Targets: []store.Target{target}}))
	return job.Key
}

func TestOnlyAnOpenJobOfThatMinionApproves(t *testing.T) {
	b := newBed(t, `{"role": "web"}`, time.Time{})
	for _, key := range []jobs.Key{
		b.job("other", jobs.Sent, "grains.setval", "role", "db"),
		b.job("m", jobs.Succeeded, "grains.setval", "role", "db"),
		b.job("m", jobs.Queued, "grains.setval", "role", "db"), b.job("m", jobs.Sent, "test.arg", "role", "db"),
	} {
		b.must(b.Succeeded("m", key))
		b.sends(`{"role": "db"}`, "role")
	}
	keptBack := b.job("m", jobs.Running, "grains.setval", "role", "db")
	b.must(b.Succeeded("m", b.job("m", jobs.Sent, "grains.setval", "role", "lb")))
	b.must(b.Succeeded("m", keptBack))
	b.sends(`{"role": "db"}`, "role")
	b.sends(`{"role": "lb"}`, "")
}

func TestTheNameFromDNSIsApprovedOnce(t *testing.T) {
	b := newBed(t, `{"fqdn": "m", "fqdn_ip4": []}`, time.Now())
	b.sends(`{"fqdn": "db.example", "fqdn_ip4": []}`, "fqdn")
	b.sends(`{"fqdn": "m.example", "fqdn_ip4": ["10.0.0.1"], "role": "db"}`, "role", "fqdn", "fqdn_ip4", "role")
	b.sends(`{"fqdn": "db.example", "fqdn_ip4": ["10.0.0.1"]}`, "fqdn", "fqdn")
}

func TestStoredGrainsAreApprovedAndTakeNoLateOnes(t *testing.T) {
	b := newBed(t, `{"fqdn": "m", "os": "A", "osrelease": "1"}`, time.Time{})
	b.must(os.Mkdir(filepath.Join(b.root, "_grains"), 0o700))
	b.sends(`{"fqdn": "m", "os": "A", "osrelease": "2", "num_cpus": 4}`, "")
	b.sends(`{"fqdn": "m", "os": "A", "osrelease": "../db"}`, "osrelease")
	b.sends(`{"fqdn": "db", "role": "db"}`, "fqdn os role", "fqdn", "role")

	b.must(Keep(b.store, []Claims{b.minion}))
	b.minion.First = b.minion.Latest
	b.sends(`{"fqdn": "db", "role": "db"}`, "fqdn os role")
	b.minion.Key[0]++
	b.sends(`{"fqdn": "db", "role": "db"}`, "")
}
