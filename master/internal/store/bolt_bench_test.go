package store

import (
	"path/filepath"
	"testing"

	"brine/jobs"
)

func BenchmarkAMillionResults(b *testing.B) {
	const jobCount, perJob, perCommit = 10_000, 100, 100
	s, err := OpenBolt(filepath.Join(b.TempDir(), "store.db"))
	must(b, err)
	defer s.Close()
	for first := 0; first < jobCount; first += perCommit {
		batch := &Batch{}
		for number := first; number < first+perCommit; number++ {
			batch.Jobs = append(batch.Jobs, newJob(number))
			for i := range perJob {
				batch.Targets = append(batch.Targets, result(number, minionNumber(i), 100))
			}
		}
		must(b, s.Commit(batch))
	}
	b.Run("list 50", func(b *testing.B) {
		for b.Loop() {
			must(b, s.Jobs(Query{Limit: 50, Visit: func(Summary) bool { return true }}))
		}
	})
	b.Run("search all", func(b *testing.B) {
		for b.Loop() {
			must(b, s.Jobs(Query{Limit: 1, Visit: func(Summary) bool { return false }}))
		}
	})
	b.Run("look up", func(b *testing.B) {
		var minions []jobs.MinionID
		for number := 0; b.Loop(); number = (number + 997) % jobCount {
			minions, err = s.Minions(jobKey(number))
			must(b, err)
			_, err = s.Targets(jobKey(number), minions)
			must(b, err)
		}
	})
}
