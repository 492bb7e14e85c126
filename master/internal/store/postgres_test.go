//go:build cluster

package store

import (
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"brine/jobs"
	"brine/test/rig"
)

func connect(t testing.TB, url string) *Postgres {
	t.Helper()
	p, err := OpenPostgres(url)
	must(t, err)
	t.Cleanup(func() { must(t, p.Close()) })
	return p
}

func postgresSubject(t *testing.T, url string) *subject {
	return openSubject(t, func() (Store, error) { return OpenPostgres(url) })
}

func TestPostgres(t *testing.T) {
	t.Parallel()
	server := rig.NewPostgres(t, "synchronous_commit=off")
	runSuite(t, func(*testing.T) func() (Store, error) {
		url := server.NewDatabase()
		return func() (Store, error) { return OpenPostgres(url) }
	})
	for name, test := range map[string]func(*testing.T, *rig.Postgres){
		"opening":              openingIsSafeAndSaysWhyNot,
		"commits beside turns": commitsBesideTurnsAllCount,
		"trim and prune":       oneMasterTrimsAndPrunes,
		"copies":               aStoreGoesToPostgresAndBack,
		"lost commits":         aDatabaseThatLosesCommitsIsNoticed,
		"stalls":               onlyAStalledMasterLosesItsTurn,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, server)
		})
	}
}

func openingIsSafeAndSaysWhyNot(t *testing.T, server *rig.Postgres) {
	url := server.NewDatabase()
	var masters sync.WaitGroup
	for range 4 {
		masters.Go(func() { connect(t, url) })
	}
	masters.Wait()
	durable, err := read(connect(t, url), func(s *session, setting *string) { s.get(setting, `SHOW synchronous_commit`) })
	if durable != "on" {
		t.Errorf("synchronous_commit is %q: %v", durable, err)
	}
	server.SQL(url, `UPDATE brine_store SET version = version + 1`)
	for url, want := range map[string]string{
		url:                                     "from a newer Brine",
		strings.Replace(url, "@", "wrong@", 1):  "password authentication failed",
		strings.Replace(url, "?", "wrong?", 1):  "does not exist",
		strings.Replace(url, "disable", "x", 1): "check the URL",
	} {
		_, err := OpenPostgres(url)
		if err == nil || errors.Is(err, ErrUnavailable) || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), server.Password) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func commitsBesideTurnsAllCount(t *testing.T, server *rig.Postgres) {
	const writers, rounds = 8, 25
	url := server.NewDatabase()
	s, masters := postgresSubject(t, url), []*Postgres{connect(t, url), connect(t, url)}
	s.commit(&Batch{Jobs: []*jobs.Job{newJob(0), newJob(1)}, Tokens: []Token{{UsesLeft: writers * rounds}}})
	var writing sync.WaitGroup
	for writer := range writers {
		writing.Go(func() {
			master, first, second := masters[writer%2], writer/2%2, 1-writer/2%2
			for round := range rounds {
				minion := minionNumber(writer*rounds + round)
				batch := &Batch{
					Targets: []Target{result(first, minion, 1), result(second, minion, 1), result(first, "all", 1+round)},
					Rows:    []Row{{Table: Mine, Key: fmt.Sprint("a/", first), Data: []byte{1}}, {Table: Mine, Key: fmt.Sprint("a/", second)}},
					Audit:   []Audit{{}},
				}
				if round%5 == 0 {
					batch.DeleteKeys, batch.SpendTokens = []jobs.MinionID{"a"}, []TokenHash{{}}
				}
				commit := master.Commit
				if writer < 2 {
					turn, err := master.Begin(JobStream)
					must(t, err)
					commit = func(batch *Batch) error { return turn.Commit(batch, nil) }
				}
				must(t, commit(batch))
			}
		})
	}
	writing.Wait()
	for number := range 2 {
		check(s.summary(number).States, nil)(s, map[jobs.State]int{jobs.Failed: writers*rounds + 1})
	}
	fleet, err := s.Fleet()
	check(fleet.Tokens[0].UsesLeft, err)(s, writers*rounds*4/5)
	check(server.SQL(url, `SELECT sum(change) FROM brine_sizes`), nil)(s, fmt.Sprint(s.summary(0).Bytes+s.summary(1).Bytes))
}

func oneMasterTrimsAndPrunes(t *testing.T, server *rig.Postgres) {
	url := server.NewDatabase()
	s, p := postgresSubject(t, url), connect(t, url)
	for range 3 {
		turn, err := p.Begin(JobStream)
		must(t, err)
		must(t, turn.Commit(&Batch{}, []byte("e")))
	}
	must(t, p.Send([]string{"gone"}, []byte("m")))
	behind := func(after int64) bool {
		_, err := p.Entries(JobStream, after)
		return errors.Is(err, ErrBehind)
	}
	must(t, p.Trim(time.Hour))
	check([]bool{behind(0), behind(3), behind(4)}, nil)(s, []bool{false, false, true})
	must(t, p.Trim(0))
	check([]bool{behind(0), behind(1), behind(2), behind(3)}, nil)(s, []bool{true, true, false, false})
	check(p.Receive("gone"))(s, nil)

	s.add(1, result(1, "a", 1))
	s.add(2, result(2, "a", 1))
	pruned, err := p.Prune(Retention{Keep: func(job Summary) bool {
		check(s.prune(Retention{}), nil)(s, nil)
		if job.Job.Key == jobKey(1) {
			// It is read as finished, and is open again before it is deleted.
			s.commit(&Batch{Targets: []Target{inState(1, "b", jobs.Sent)}})
		}
		return false
	}})
	check(pruned.Jobs, err)(s, jobKeys(2))
}

// fill gives a store some of everything, with gaps that retention left.
func fill(s *subject) {
	theFleetIsKept(s)
	auditIsAppendedAndPrunedFromTheOldest(s)
	rowsAreKept(s)
	s.add(9, result(9, "a", 1))
	s.prune(Retention{})
	s.add(3, result(3, "a", 2*copyBytes), result(3, "b", 1), inState(3, "c", jobs.Sent))
	s.add(2, result(2, "a", 1))
}

func aStoreGoesToPostgresAndBack(t *testing.T, server *rig.Postgres) {
	path := filepath.Join(t.TempDir(), "copy.db")
	url, from := server.NewDatabase(), openSubject(t, newBolt(t))
	fill(from)
	refused := func(why string) {
		t.Helper()
		if _, err := Migrate(from.Store.(*Bolt), url); err == nil || !strings.Contains(err.Error(), why) {
			t.Fatalf("got %v, want %q", err, why)
		}
	}
	running := connect(t, url)
	refused("stop every master")
	must(t, running.Close())
	rig.Until(t, "the master's connections have ended", func() bool {
		return server.SQL(url, `SELECT count(*) FROM pg_stat_activity WHERE application_name = 'brine' AND datname = current_database()`) == "0"
	})
	server.SQL(url, `CREATE FUNCTION spoil() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.data = overlay(NEW.data PLACING ''x'' FROM 9); RETURN NEW; END';
		CREATE TRIGGER spoil BEFORE INSERT ON brine_pieces FOR EACH ROW EXECUTE FUNCTION spoil()`)
	refused("differs")
	server.SQL(url, `DROP TRIGGER spoil ON brine_pieces`)
	moved, err := Migrate(from.Store.(*Bolt), url)
	check([]int{moved.Keys, moved.Jobs, moved.Targets, moved.Rows, moved.Audit}, err)(from, []int{2, 2, 4, 7, 4})
	refused("already has")

	database := postgresSubject(t, url)
	must(t, database.Store.(*Postgres).CopyTo(path, nil))
	audit, err := from.Audit(math.MaxInt64, 9)
	must(t, err)
	for _, s := range []*subject{database, openSubject(t, func() (Store, error) { return OpenBolt(path) })} {
		check(copyStore(s.Store.(original), func(*Batch) error { return nil }))(s, moved)
		check(s.list(Query{Limit: 9}), nil)(s, jobKeys(2, 3))
		check(s.LastJobID())(s, jobKey(9).ID)
		job, err := s.JobByIdempotencyKey("key3")
		check(job.Changed, err)(s, from.summary(3).Changed)
		check(s.Audit(math.MaxInt64, 9))(s, audit)
		s.commit(&Batch{Audit: []Audit{{}}})
		newest, err := s.Audit(math.MaxInt64, 1)
		check(newest[0].Number, err)(s, audit[0].Number+1)
	}
}

// BenchmarkPing is the store's part of one ping of a large fleet, whose results come in 20 commits.
func BenchmarkPing(b *testing.B) {
	const minions, commits = 18_000, 20
	bolt, err := OpenBolt(filepath.Join(b.TempDir(), "store.db"))
	must(b, err)
	defer bolt.Close()
	for name, s := range map[string]Store{"bbolt": bolt, "postgres": connect(b, rig.NewPostgres(b).NewDatabase())} {
		number := 0
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				number++
				sent, answers := &Batch{Jobs: []*jobs.Job{newJob(number)}}, [commits]Batch{}
				var ids [commits][]jobs.MinionID
				for i := range minions {
					id, at := minionNumber(i), i%commits
					sent.Targets = append(sent.Targets, inState(number, id, jobs.Sent))
					answers[at].Targets, ids[at] = append(answers[at].Targets, result(number, id, 1)), append(ids[at], id)
				}
				must(b, s.Commit(sent))
				for i := range answers {
					must(b, s.Commit(&answers[i]))
					_, err := s.Targets(jobKey(number), ids[i])
					must(b, err)
				}
			}
			b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*minions), "µs/minion")
		})
	}
}
