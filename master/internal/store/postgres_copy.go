package store

import (
	"errors"
	"time"
)

// pin begins a long transaction, and returns a store that reads through it.
func (p *Postgres) pin(begin string) (*Postgres, error) {
	s, err := p.start(p.holds, func(s *session) error {
		s.do(begin)
		// It waits for the disk between statements, and under another name is not evicted.
		s.do(`SELECT set_config('idle_in_transaction_session_timeout', '5min', true),
			set_config('application_name', 'brine copy', true)`)
		return s.flush()
	})
	return &Postgres{pinned: s}, err
}

func (p *Postgres) tables() ([]TableName, error) {
	return read(p, func(s *session, tables *[]TableName) {
		s.get(tables, `SELECT array_agg(DISTINCT kind ORDER BY kind) FROM brine_rows WHERE kind NOT LIKE 'fleet/%'`)
	})
}

// IsEmpty reports whether the database has nothing but what a master's start leaves.
func (p *Postgres) IsEmpty() (bool, error) {
	return read(p, func(s *session, empty *bool) {
		s.get(empty, `SELECT NOT (EXISTS (SELECT FROM brine_rows WHERE kind <> ALL ($1))
			OR EXISTS (SELECT FROM brine_jobs) OR EXISTS (SELECT FROM brine_audit))`, clusterTables)
	})
}

// CopyTo writes the store, as it is at one moment, to a new bbolt file that is marked as a backup.
func (p *Postgres) CopyTo(path string, rewrite Rewrite) error {
	taken := time.Now()
	snapshot, err := p.pin(`BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY`)
	if err != nil {
		return err
	}
	defer snapshot.pinned.release()
	return writeBackup(snapshot, path, taken, rewrite)
}

// Migrate copies a store to an empty database that no master uses. It reads the copy back, and commits only if the two
// are the same.
func Migrate(from *Bolt, url string) (Contents, error) {
	p, err := newPostgres(url)
	if err != nil {
		return Contents{}, err
	}
	defer p.Close()
	if err := p.write(upgradeSchema); err != nil {
		return Contents{}, explainRefusal(err)
	}
	to, err := p.pin(`BEGIN`)
	if err != nil {
		return Contents{}, err
	}
	s := to.pinned
	defer s.release()
	if err := to.claim(); err != nil {
		return Contents{}, err
	}
	sent, err := copyStore(from, func(batch *Batch) error {
		if err := s.apply(batch); err != nil {
			return err
		}
		s.keepLastID(batch.copied.lastID)
		return s.flush()
	})
	if err != nil {
		return Contents{}, err
	}
	arrived, err := copyStore(to, func(*Batch) error { return nil })
	if err != nil {
		return Contents{}, err
	}
	if arrived != sent {
		return Contents{}, errors.New("the copy, read back, differs from the store, so it was dropped")
	}
	return sent, s.commit()
}

// claim locks masters out of an empty database, and deletes what earlier ones left in it.
func (p *Postgres) claim() error {
	unused, err := p.pinned.tryLock(inUseLock)
	if err != nil {
		return err
	}
	if !unused {
		return errors.New("a master is using the database: stop every master first")
	}
	empty, err := p.IsEmpty()
	if err != nil {
		return err
	}
	if !empty {
		return errors.New("the database already has keys, jobs, users or audit records, " +
			"and two stores cannot be merged: name a new database in `store`")
	}
	p.pinned.do(`DELETE FROM brine_rows`)
	p.pinned.do(`UPDATE brine_store SET last_job_id = ''`)
	return nil
}
