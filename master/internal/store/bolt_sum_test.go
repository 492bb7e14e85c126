package store

import (
	"bytes"
	"errors"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"brine/internal/platform/boltdb"
	"brine/jobs"
)

func TestAChangedByteInAnyValueIsNamedAsDamage(t *testing.T) {
	path := filepath.Join(t.TempDir(), "store.db")
	job := &jobs.Job{Key: jobs.Key{ID: jobs.NextID("", time.Now())}, Call: jobs.Call{Function: "cmd.run", Words: []string{"the-command"}}}
	ended := jobs.Delivery{State: jobs.Succeeded}
	stored, err := OpenBolt(path)
	if err == nil {
		err = errors.Join(stored.Commit(&Batch{
			Grains: []Grains{{ID: "a", Packed: []byte("the-grains")}},
			Jobs:   []*jobs.Job{job},
			Targets: []Target{
				{Job: job.Key, Minion: "a", Delivery: ended, Return: []byte("the-small-result")},
				{Job: job.Key, Minion: "b", Delivery: ended, Return: []byte("the-large-result" + strings.Repeat(".", inlineReturn))},
			},
			Rows:  []Row{{Table: Users, Key: "ann", Data: []byte("the-row")}},
			Audit: []Audit{{Action: "the-action"}},
		}), stored.Close())
	}
	whole, readErr := os.ReadFile(path)
	if err != nil || readErr != nil {
		t.Fatal(err, readErr)
	}
	second := func(_ any, err error) error { return err }
	for text, read := range map[string]func(*Bolt) error{
		"the-grains":       func(b *Bolt) error { return second(b.Fleet()) },
		"the-command":      func(b *Bolt) error { return second(b.Job(job.Key)) },
		"the-small-result": func(b *Bolt) error { return second(b.Targets(job.Key, []jobs.MinionID{"a"})) },
		"the-large-result": func(b *Bolt) error { return second(b.Targets(job.Key, []jobs.MinionID{"b"})) },
		"the-row":          func(b *Bolt) error { return second(b.Rows(Users, "")) },
		"the-action":       func(b *Bolt) error { return second(b.Audit(math.MaxInt64, 1)) },
	} {
		for changed, want := range map[string]error{text: nil, "T" + text[1:]: boltdb.ErrDamaged} {
			if err := os.WriteFile(path, bytes.ReplaceAll(whole, []byte(text), []byte(changed)), 0o600); err != nil {
				t.Fatal(err)
			}
			opened, err := OpenBolt(path)
			if err != nil {
				t.Fatal(err)
			}
			if err := errors.Join(read(opened), opened.Close()); !errors.Is(err, want) {
				t.Errorf("with %s: %v", changed, err)
			}
		}
	}
}
