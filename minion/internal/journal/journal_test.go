package journal

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"brine/internal/platform/boltdb"
	"brine/jobs"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// bench is a journal with its log.
type bench struct {
	*Journal
	t      *testing.T
	logged bytes.Buffer
}

func newBench(t *testing.T) *bench {
	b := &bench{t: t}
	b.open(filepath.Join(t.TempDir(), "journal.db"))
	t.Cleanup(func() { _ = b.Close() })
	return b
}

func (b *bench) open(path string) (entries []Entry) {
	var err error
	b.Journal, entries, err = Open(path, zerolog.New(&b.logged))
	must(b.t, err)
	return entries
}

// fill makes every write fail until free.
func (b *bench) fill() { must(b.t, b.db.Close()) }
func (b *bench) free() { b.db = nil }

// crash returns what the next process finds.
func (b *bench) crash() []Entry {
	b.fill()
	return b.open(b.path)
}

func (b *bench) identity() jobs.JournalID {
	id, _ := b.Identity()
	return id
}

func (b *bench) wantLog(text string, times int) {
	b.t.Helper()
	if strings.Count(b.logged.String(), text) != times {
		b.t.Errorf("want %q %d times in\n%s", text, times, &b.logged)
	}
}

func entry(number int) Entry {
	return Entry{Key: jobs.Key{ID: jobs.NextID("", time.Unix(int64(number), 0))}, Call: jobs.Call{Function: "cmd.run"}, StartBy: int64(number)}
}

func isClosed(channel <-chan struct{}) bool {
	select {
	case <-channel:
		return true
	default:
		return false
	}
}

func TestEntriesAndResultsOutlastACrash(t *testing.T) {
	b := newBench(t)
	id, want := b.identity(), make([]Entry, 30)
	var starting sync.WaitGroup
	for i := range want {
		want[i] = entry(i)
		starting.Go(func() {
			if b.Begin(want[i]) != nil {
				t.Error("the entry is only in memory")
			}
		})
	}
	starting.Wait()
	result := jobs.Result{State: jobs.Failed, Retcode: 3, Return: bytes.Repeat([]byte("output"), 100_000), Truncated: 7}
	must(t, b.End(want[0].Key, result))
	if got := b.crash(); !reflect.DeepEqual(got, want) || b.identity() != id {
		t.Errorf("journal %s, once %s, has %v", b.identity(), id, got)
	}
	if got, err := b.Result(want[0].Key); err != nil || !reflect.DeepEqual(got, result) {
		t.Errorf("the result is %.100v: %v", got, err)
	}
	if _, err := b.Result(want[1].Key); !errors.Is(err, ErrNoResult) {
		t.Errorf("a job that never ended: %v", err)
	}
}

func TestAcknowledgingDropsTheResultAndForgettingTheEntry(t *testing.T) {
	b := newBench(t)
	acked, forgotten := entry(1), entry(2)
	for _, job := range []Entry{acked, forgotten} {
		b.Begin(job)
		must(t, b.End(job.Key, jobs.Result{State: jobs.Succeeded}))
	}
	acked.Acked = true
	b.Note(acked)
	b.Forget(forgotten.Key)
	must(t, b.Close())
	if got := b.open(b.path); !reflect.DeepEqual(got, []Entry{acked}) {
		t.Errorf("got %v", got)
	}
	for _, job := range []Entry{acked, forgotten} {
		if _, err := b.Result(job.Key); !errors.Is(err, ErrNoResult) {
			t.Errorf("the result of %s: %v", job.Key, err)
		}
	}
}

func TestOwnIDsIncreaseWhenTheClockStepsBackAcrossACrash(t *testing.T) {
	b := newBench(t)
	first := b.NextOwnID(time.Unix(2000, 0))
	b.Begin(Entry{Key: jobs.Key{ID: first, Origin: "web1"}})
	if b.crash(); b.NextOwnID(time.Unix(1000, 0)) <= first {
		t.Error("an id went back")
	}
}

func TestAFullDiskTakesANewIDThatACrashLoses(t *testing.T) {
	b := newBench(t)
	old := b.identity()
	b.fill()
	known := b.Begin(entry(1))
	id, continues := b.Identity()
	if known == nil || b.Begin(entry(2)) != known || id == old || !slices.Equal(continues, []jobs.JournalID{old}) {
		t.Fatalf("journal %s became %s, after %v", old, id, continues)
	}
	if b.Committed(old); isClosed(known) {
		t.Error("a greeting with the old id let the job start")
	}
	if b.Committed(id); !isClosed(known) || b.Begin(entry(3)) != nil {
		t.Error("jobs still wait, though the master has the id")
	}
	if b.End(entry(1).Key, jobs.Result{}) == nil {
		t.Error("a result was said to be stored")
	}
	b.wantLog("cannot write the journal", 1)
	if entries := b.crash(); len(entries) > 0 || b.identity() != old {
		t.Errorf("journal %s has %v", b.identity(), entries)
	}
}

func TestTheFileGetsTheNewIDOnlyWithEveryEntry(t *testing.T) {
	b := newBench(t)
	b.fill()
	b.Begin(entry(1))
	b.Begin(entry(2))
	id := b.identity()
	b.Committed(id)
	b.free()
	// As when the job itself has freed the disk.
	must(t, b.End(entry(1).Key, jobs.Result{State: jobs.Succeeded}))
	b.wantLog("on disk again", 1)
	b.fill()
	if b.Begin(entry(3)) == nil || b.identity() == id {
		t.Error("the disk filled again, and the journal kept an id that is in the file")
	}
	if entries := b.crash(); !reflect.DeepEqual(entries, []Entry{entry(1), entry(2)}) || b.identity() != id {
		t.Errorf("journal %s, once %s, has %v", b.identity(), id, entries)
	}
}

func TestJobsRunWithoutAnyFile(t *testing.T) {
	b, dir := &bench{t: t}, filepath.Join(t.TempDir(), "missing")
	b.open(filepath.Join(dir, "journal.db"))
	id := b.identity()
	if b.Begin(entry(1)) != nil || b.identity() != id {
		t.Error("an id that was never in a file was changed")
	}
	b.wantLog("cannot write the journal", 1)
	must(t, os.Mkdir(dir, 0o700))
	must(t, b.Flush())
	if entries := b.crash(); len(entries) != 1 || b.identity() != id {
		t.Errorf("journal %s, once %s, has %v", b.identity(), id, entries)
	}
	must(t, b.Close())
}

func TestADamagedFileIsSetAside(t *testing.T) {
	b := newBench(t)
	old := b.identity()
	must(t, b.Close())
	must(t, os.WriteFile(b.path, []byte("garbage"), 0o600))
	b.open(b.path)
	if kept, _ := os.ReadFile(b.path + ".damaged"); string(kept) != "garbage" || b.identity() == old {
		t.Errorf("kept %q; journal %s became %s", kept, old, b.identity())
	}
	b.wantLog("journal.db is damaged", 1)
}

func TestANewerFormatIsRefused(t *testing.T) {
	path := filepath.Join(t.TempDir(), "journal.db")
	db, err := boltdb.Open(path, boltdb.Schema{Format: Format + 1})
	must(t, err)
	must(t, db.Close())
	if _, _, err := Open(path, zerolog.Nop()); err == nil || !strings.Contains(err.Error(), "has format") {
		t.Errorf("got %v", err)
	}
}
