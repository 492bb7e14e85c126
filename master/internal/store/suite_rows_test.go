package store

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"sync"
	"time"

	"brine/jobs"
)

type note struct{ Text string }

func rowsAreKept(s *subject) {
	users, mine, marks := Table[note]{s, Users}, Table[note]{s, Mine}, Table[note]{s, EventMarks}
	s.commit(&Batch{Rows: []Row{
		users.Put("b", &note{"first"}), users.Put("a", &note{"a"}), users.Put("b", &note{"b"}), users.Put("gone", &note{}), users.Delete("gone"),
		mine.Put(OwnedBy("web_")+"f", &note{"web_"}), mine.Put(OwnedBy("web1")+"f", &note{"web1"}), mine.Put(OwnedBy("web10")+"f", &note{"web10"}),
		marks.Put(OwnedBy("web1"), &note{"web1"}), marks.Put(OwnedBy("web10"), &note{"web10"}),
	}})
	s.commit(&Batch{DeleteKeys: []jobs.MinionID{"web1"}})
	s.reopen()
	for _, check := range []struct {
		table  Table[note]
		prefix string
		want   []note
	}{{users, "", []note{{"a"}, {"b"}}}, {mine, "", []note{{"web10"}, {"web_"}}}, {mine, "web_", []note{{"web_"}}}, {marks, "", []note{{"web10"}}}} {
		if got, err := check.table.All(check.prefix); err != nil || !slices.Equal(got, check.want) {
			s.t.Errorf("%s from %q: %v, %v", check.table.Name, check.prefix, got, err)
		}
	}
	if got, err := users.Get("b"); err != nil || got.Text != "b" {
		s.t.Errorf("b is %v, %v", got, err)
	}
	if _, err := mine.Get("b"); !errors.Is(err, ErrNotFound) {
		s.t.Errorf("a row is seen in another table: %v", err)
	}
}

func auditIsAppendedAndPrunedFromTheOldest(s *subject) {
	start := time.Unix(1_800_000_000, 0)
	var want []Audit
	for i := range 5 {
		record := Audit{Time: start.Add(time.Duration(i) * time.Hour), User: "ann", Action: "job.run", Words: []string{"a\x00\xff"}}
		for n := range i * 300 {
			record.Minions = append(record.Minions, jobs.MinionID(fmt.Sprint("web", n)))
		}
		s.commit(&Batch{Audit: []Audit{record}})
		want = append(want, record)
	}
	if pruned, err := s.PruneAudit(start.Add(time.Minute)); pruned != 1 || err != nil {
		s.t.Fatalf("pruned %d: %v", pruned, err)
	}
	s.reopen()
	var got []Audit
	for before := int64(math.MaxInt64); ; {
		page, err := s.Audit(before, 3)
		if must(s.t, err); len(page) == 0 {
			break
		}
		for _, record := range page {
			before, record.Number = record.Number, 0
			got = slices.Insert(got, 0, record)
		}
	}
	if !reflect.DeepEqual(got, want[1:]) {
		s.t.Errorf("read %d records, which differ from the %d kept", len(got), len(want)-1)
	}
}

func anyBytesAreKeptAndSortedAsBytes(s *subject) {
	keys := []string{"\x00", "%", "B", "a", "a\x00", "a\xff", "a\xff\xff", "b", "\xff"}
	var rows []Row
	for _, key := range keys {
		rows = append(rows, Row{Table: Users, Key: key, Data: []byte(key)})
	}
	job := newJob(1)
	job.IdempotencyKey = "\x00\xff'"
	s.commit(&Batch{Rows: rows, Jobs: []*jobs.Job{job}, Targets: []Target{result(1, "a", 1), result(1, "B", 1), result(1, "_", 1)}})
	check(s.Rows(Users, ""))(s, rows)
	check(s.Rows(Users, "a\xff"))(s, rows[5:7])
	check(s.Rows(Users, "%"))(s, rows[1:2])
	check(s.JobByIdempotencyKey(job.IdempotencyKey))(s, s.summary(1))
	check(s.Minions(job.Key))(s, []jobs.MinionID{"B", "_", "a"})
}

func exclusionHolds(s *subject) {
	inside, refusal := 0, errors.New("refused")
	var callers sync.WaitGroup
	for range 20 {
		callers.Go(func() {
			check(s.Exclusively("a", func(Commit) error {
				inside++
				defer func() { inside-- }()
				// Another name is free, and so is the store.
				check(s.Exclusively("b", func(commit Commit) error { return commit(&Batch{Audit: []Audit{{}}}) }), nil)(s, nil)
				check(inside, nil)(s, 1)
				return refusal
			}), nil)(s, refusal)
		})
	}
	callers.Wait()
}
