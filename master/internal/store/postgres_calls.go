package store

import (
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
)

const (
	// A hold sends a statement every holdBeat to show that its master is alive, but for no longer than maxHold.
	holdBeat = time.Second
	maxHold  = time.Minute
)

// start runs work on a connection, which the caller releases unless there is an error. It
// starts again if the connection turns out to be stale or a lock is slow, so work must allow that.
func (p *Postgres) start(pool *pgxpool.Pool, work func(*session) error) (*session, error) {
	for began, renewed := time.Now(), false; ; {
		s, err := p.connect(pool)
		if err != nil {
			return nil, err
		}
		if err = work(s); err == nil {
			return s, nil
		}
		stale := s.conn.Conn().IsClosed() && s.ctx.Err() == nil && errors.Is(err, ErrUnavailable)
		s.release()
		switch {
		case stale && !renewed:
			// Whatever closed one connection has usually closed them all.
			pool.Reset()
			renewed = true
		case serverError(err).Code == codeLockTimeout && time.Since(began) < lockTimeout:
			p.evictStalled()
		default:
			return nil, err
		}
	}
}

// evictStalled ends the transactions of masters that froze in the middle of a
// round trip. The server's own timeouts cover only the time between two.
func (p *Postgres) evictStalled() {
	// If this fails, so does the next try for the lock.
	_, _ = read(p, func(s *session, _ *struct{}) {
		s.do(`SELECT pg_terminate_backend(pid) FROM pg_stat_activity
			WHERE datname = current_database() AND usename = current_user AND application_name = 'brine'
			AND xact_start IS NOT NULL AND wait_event_type = 'Client' AND state_change < clock_timestamp() - $1::interval
			AND (backend_xid IS NOT NULL OR pid IN (SELECT pid FROM pg_locks WHERE locktype = 'advisory'
				AND granted))`, stallTime)
	})
}

// read calls ask to queue queries that fill in the result, and then sends them.
func read[Result any](p *Postgres, ask func(*session, *Result)) (Result, error) {
	var result *Result
	work := func(s *session) error {
		result = new(Result)
		ask(s, result)
		return s.flush()
	}
	var err error
	if p.pinned != nil {
		err = work(p.pinned)
	} else {
		var s *session
		if s, err = p.start(p.reads, work); err == nil {
			s.release()
		}
	}
	if err != nil {
		result = new(Result)
	}
	return *result, err
}

func inTransaction(work func(*session) error) func(*session) error {
	return func(s *session) error {
		s.do(`BEGIN`)
		if err := work(s); err != nil {
			return err
		}
		return s.flush()
	}
}

// write commits what work does or queues.
func (p *Postgres) write(work func(*session) error) error {
	s, err := p.start(p.writes, inTransaction(work))
	if err != nil {
		return err
	}
	defer s.release()
	return s.commit()
}

// hold is a transaction that has a lock, while its master does other things.
type hold struct {
	mu sync.Mutex
	// session is nil once the hold has ended, and lost says why if that was not asked for.
	session *session
	lost    error
	beat    *time.Timer
	began   time.Time
}

// hold waits for a lock, and then sends what ask queues.
func (p *Postgres) hold(lock string, ask func(*session)) (*hold, error) {
	s, err := p.start(p.holds, inTransaction(func(s *session) error {
		s.lock(lock)
		ask(s)
		return nil
	}))
	if err != nil {
		return nil, err
	}
	h := &hold{session: s, began: time.Now()}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.beat = time.AfterFunc(holdBeat, h.keepAlive)
	return h, nil
}

func (h *hold) keepAlive() {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.session == nil {
		return
	}
	h.session.do(`SELECT`)
	if h.lost = h.session.flush(); h.lost == nil && time.Since(h.began) > maxHold {
		h.lost = unavailable(fmt.Errorf("it kept a lock for more than %v", maxHold))
	}
	if h.lost != nil {
		h.end()
		return
	}
	h.beat.Reset(holdBeat)
}

func (h *hold) end() {
	if h.session != nil {
		h.beat.Stop()
		h.session.release()
		h.session = nil
	}
}

// commit does work in the transaction, and ends it.
func (h *hold) commit(work func(*session) error) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	defer h.end()
	if h.session == nil {
		if h.lost == nil {
			return errors.New("the turn has ended")
		}
		return h.lost
	}
	if err := work(h.session); err != nil {
		return err
	}
	return h.session.commit()
}

// Abandon implements Turn.
func (h *hold) Abandon() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.end()
}
