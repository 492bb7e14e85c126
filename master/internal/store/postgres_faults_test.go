//go:build cluster

package store

import (
	"errors"
	"strings"
	"sync"
	"testing"
	"time"

	"brine/jobs"
	"brine/test/rig"
)

func begin(t *testing.T, p *Postgres) *postgresTurn {
	t.Helper()
	turn, err := p.Begin(JobStream)
	must(t, err)
	t.Cleanup(turn.Abandon)
	return turn.(*postgresTurn)
}

func awaitHint(t *testing.T, from, to *Postgres) {
	t.Helper()
	rig.Until(t, "hints come", func() bool {
		for range len(to.Hints(Mailbox)) {
			<-to.Hints(Mailbox)
		}
		if from.Send([]string{"other"}, nil) != nil {
			return false
		}
		select {
		case <-to.Hints(Mailbox):
			return true
		case <-time.After(100 * time.Millisecond):
			return false
		}
	})
}

// everyCallIsRefused checks that each kind of call says in time that nothing was changed.
func everyCallIsRefused(t *testing.T, p *Postgres, password string, within time.Duration) {
	t.Helper()
	var calling sync.WaitGroup
	for name, call := range map[string]func() error{
		"Commit":      func() error { return p.Commit(&Batch{Audit: []Audit{{}}}) },
		"Exclusively": func() error { return p.Exclusively("a", func(Commit) error { return nil }) },
		"Jobs":        func() error { return p.Jobs(Query{Limit: 1}) },
		"Begin":       func() error { _, err := p.Begin(FleetStream); return err },
		"Job":         func() error { _, err := p.Job(jobKey(1)); return err },
		"Prune":       func() error { _, err := p.Prune(Retention{}); return err },
	} {
		calling.Go(func() {
			began := time.Now()
			if err := call(); !errors.Is(err, ErrUnavailable) || time.Since(began) > within || strings.Contains(err.Error(), password) {
				t.Errorf("%s gave %v after %v", name, err, time.Since(began))
			}
		})
	}
	calling.Wait()
}

func TestPostgresIsKilledAndComesBack(t *testing.T) {
	t.Parallel()
	server := rig.NewPostgres(t)
	url := server.NewDatabase()
	s, busy := postgresSubject(t, url), connect(t, url)
	idle := s.Store.(*Postgres)
	s.add(1, result(1, "a", 1))
	s.summary(1)
	begin(t, idle).Abandon()
	turn := begin(t, busy)
	server.Kill()
	if err := turn.Commit(&Batch{}, nil); !errors.Is(err, ErrUnavailable) {
		t.Errorf("a turn that was cut short gave %v", err)
	}
	everyCallIsRefused(t, busy, server.Password, connectTime)
	server.Start()
	// Each of these finds a connection from before.
	s.add(2, result(2, "a", 1))
	check(s.list(Query{Limit: 9}), nil)(s, jobKeys(2, 1))
	check(begin(t, idle).Last(), nil)(s, 0)
	awaitHint(t, idle, busy)
}

func TestPostgresIsFrozen(t *testing.T) {
	t.Parallel()
	server := rig.NewPostgres(t)
	url := server.NewDatabase()
	p, other := connect(t, url), connect(t, url)
	server.Freeze()
	everyCallIsRefused(t, p, server.Password, silenceTime+connectTime)
	rig.Until(t, "the silence is noticed", func() bool { return p.silent.Load() != nil })
	everyCallIsRefused(t, p, server.Password, time.Second)
	server.Thaw()
	awaitHint(t, other, p)
	if records, err := p.Audit(9, 9); len(records) > 0 {
		t.Errorf("a commit that was refused has happened: %v", err)
	}
}

func TestPostgresIsLostDuringACommit(t *testing.T) {
	t.Parallel()
	server := rig.NewPostgres(t, "synchronous_standby_names=absent", "synchronous_commit=local")
	url := server.NewDatabase()
	p, err := newPostgres(url)
	must(t, err)
	defer p.Close()
	outcome := make(chan error)
	go func() { outcome <- p.write(upgradeSchema) }()
	rig.Until(t, "the commit waits for the standby", func() bool {
		return server.SQL(url, `SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'SyncRep'`) == "1"
	})
	server.Kill()
	if err := <-outcome; !errors.Is(err, ErrUncertain) || errors.Is(err, ErrUnavailable) {
		t.Errorf("got %v", err)
	}
}

func onlyAStalledMasterLosesItsTurn(t *testing.T, server *rig.Postgres) {
	for name, midway := range map[string]bool{"between round trips": false, "within one": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			url := server.NewDatabase()
			frozen, other := begin(t, connect(t, url)), connect(t, url)
			frozen.beat.Stop()
			if midway {
				pipeline := frozen.session.conn.Conn().PgConn().StartPipeline(t.Context())
				pipeline.SendQueryParams(`SELECT`, nil, nil, nil, nil)
				must(t, pipeline.Flush())
			}
			began := time.Now()
			must(t, begin(t, other).Commit(&Batch{}, nil))
			if waited := time.Since(began); waited < stallTime-time.Second || waited > stallTime+3*lockTry {
				t.Errorf("the turn was lost after %v", waited)
			}
			if err := frozen.Commit(&Batch{}, nil); !errors.Is(err, ErrUnavailable) {
				t.Errorf("the lost turn gave %v", err)
			}
		})
	}
	t.Run("a slow one with a large result", func(t *testing.T) {
		t.Parallel()
		s := postgresSubject(t, server.NewDatabase())
		turn, large := begin(t, s.Store.(*Postgres)), result(1, "a", 120<<20)
		time.Sleep(stallTime + time.Second)
		must(t, turn.Commit(&Batch{Jobs: []*jobs.Job{newJob(1)}, Targets: []Target{large}}, nil))
		check(s.Targets(jobKey(1), []jobs.MinionID{"a"}))(s, []Target{large})
	})
}

func aDatabaseThatLosesCommitsIsNoticed(t *testing.T, server *rig.Postgres) {
	url := server.NewDatabase()
	writer, reader := connect(t, url), connect(t, url)
	for range 2 {
		must(t, begin(t, writer).Commit(&Batch{}, nil))
	}
	_, err := reader.Entries(JobStream, 0)
	must(t, err)
	server.SQL(url, `DELETE FROM brine_entries WHERE number = 2`)
	// A master that never saw the lost entry gives its number to another, and goes on.
	for unaware, added := connect(t, url), 0; added < 3; added++ {
		for _, master := range []*Postgres{writer, reader} {
			_, readErr := master.Entries(JobStream, 2)
			if _, err := master.Begin(JobStream); !errors.Is(err, ErrBehind) || !errors.Is(readErr, ErrBehind) {
				t.Fatalf("after %d new entries: %v, and %v", added, err, readErr)
			}
		}
		must(t, begin(t, unaware).Commit(&Batch{}, nil))
	}
}

func TestAMasterThatLostALockCannotCommitUnderIt(t *testing.T) {
	t.Parallel()
	server := rig.NewPostgres(t)
	url := server.NewDatabase()
	stalled, other := connect(t, url), connect(t, url)
	setRole := func(role string) *Batch { return &Batch{Rows: []Row{{Table: Users, Key: "ann", Data: []byte(role)}}} }
	err := stalled.Exclusively("accounts", func(commit Commit) error {
		// This is what the server does to a master that stalls.
		server.SQL(url, `SELECT pg_terminate_backend(pid) FROM pg_locks WHERE locktype = 'advisory' AND mode = 'ExclusiveLock'`)
		must(t, other.Exclusively("accounts", func(commit Commit) error { return commit(setRole("viewer")) }))
		return commit(setRole("admin"))
	})
	if !errors.Is(err, ErrUnavailable) {
		t.Errorf("the commit under a lost lock gave %v", err)
	}
	if role, err := other.Row(Users, "ann"); string(role) != "viewer" {
		t.Errorf("the role is %q: %v", role, err)
	}
}
