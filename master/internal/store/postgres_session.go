package store

import (
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

// PostgreSQL's error codes.
const (
	codeReadOnly    = "25006"
	codeStalled     = "25P03"
	codeBadLogin    = "28000"
	codeBadPassword = "28P01"
	codeNoDatabase  = "3D000"
	codeNoSchema    = "3F000"
	codeNoPrivilege = "42501"
	codeLockTimeout = "55P03"
)

// tripBytes is about the most that one round trip sends, so that a large commit is seen to make progress.
const tripBytes = 4 << 20

var errSilent = fmt.Errorf("it gave no answer for %v", silenceTime)

// session is the use of one connection. Statements are queued, and flush sends them together.
type session struct {
	conn *pgxpool.Conn
	// ctx ends when watchdog fires. Any progress resets the watchdog.
	ctx      context.Context
	cancel   context.CancelCauseFunc
	watchdog *time.Timer

	queued      pgx.Batch
	queuedBytes int
	// refusal is an error that a visit function returned, as opposed to one of the connection.
	refusal error
}

func (p *Postgres) connect(pool *pgxpool.Pool) (*session, error) {
	if silent := p.silent.Load(); silent != nil {
		return nil, *silent
	}
	s := &session{}
	s.ctx, s.cancel = context.WithCancelCause(p.alive)
	s.watchdog = time.AfterFunc(silenceTime, func() { s.cancel(errSilent) })
	defer s.watchdog.Stop()
	var err error
	if s.conn, err = pool.Acquire(s.ctx); err != nil {
		defer s.cancel(nil)
		return nil, unavailable(s.cause(err))
	}
	return s, nil
}

// release gives the connection back, and undoes whatever is not committed.
func (s *session) release() {
	if conn := s.conn.Conn(); !conn.IsClosed() && conn.PgConn().TxStatus() != 'I' {
		// If this fails, the pool closes the connection.
		_, _ = s.exec(`ROLLBACK`)
	}
	s.conn.Release()
	s.cancel(nil)
}

func (s *session) exec(statement string) (pgconn.CommandTag, error) {
	s.watchdog.Reset(silenceTime)
	defer s.watchdog.Stop()
	return s.conn.Exec(s.ctx, statement)
}

// do queues a statement.
func (s *session) do(statement string, args ...any) { s.queued.Queue(statement, args...) }

// each queues a query. Each row is scanned into columns, and then visit is called.
func (s *session) each(columns []any, visit func() error, query string, args ...any) {
	s.queued.Queue(query, args...).Query(func(rows pgx.Rows) error {
		progress := time.Now()
		_, err := pgx.ForEachRow(rows, columns, func() error {
			if time.Since(progress) > time.Second {
				progress = time.Now()
				s.watchdog.Reset(silenceTime)
			}
			s.refusal = visit()
			return s.refusal
		})
		return err
	})
}

// get queues a query for one value, which stays as it is if there is no row.
func (s *session) get(into any, query string, args ...any) {
	s.each([]any{into}, func() error { return nil }, query, args...)
}

func lockNumber(name string) int64 {
	hash := fnv.New64a()
	hash.Write([]byte("brine/" + name))
	return int64(hash.Sum64())
}

// lock queues the taking of a lock that lasts as long as the transaction.
func (s *session) lock(name string) { s.do(`SELECT pg_advisory_xact_lock($1)`, lockNumber(name)) }

// tryLock takes such a lock now, unless another has it.
func (s *session) tryLock(name string) (taken bool, err error) {
	s.get(&taken, `SELECT pg_try_advisory_xact_lock($1)`, lockNumber(name))
	err = s.flush()
	return taken, err
}

// spill counts bytes that were queued, and flushes once there are enough.
func (s *session) spill(size int) error {
	if s.queuedBytes += size; s.queuedBytes < tripBytes {
		return nil
	}
	return s.flush()
}

func (s *session) flush() error {
	queued := s.queued
	s.queued, s.queuedBytes, s.refusal = pgx.Batch{}, 0, nil
	if queued.Len() == 0 {
		return nil
	}
	s.watchdog.Reset(silenceTime)
	defer s.watchdog.Stop()
	err := s.conn.SendBatch(s.ctx, &queued).Close()
	if err == nil || s.refusal != nil {
		return s.refusal
	}
	return s.classify(err)
}

// commit sends COMMIT by itself, so that the outcome is in doubt for as short a time as can be.
func (s *session) commit() error {
	if err := s.flush(); err != nil {
		return err
	}
	_, err := s.exec(`COMMIT`)
	switch refusal := serverError(err); {
	case err == nil:
		return nil
	case refusal.SeverityUnlocalized == "ERROR", refusal.Code == codeStalled:
		return s.classify(err)
	}
	return fmt.Errorf("%w: %w", ErrUncertain, s.cause(err))
}

func (s *session) cause(err error) error {
	if cause := context.Cause(s.ctx); cause != nil {
		return cause
	}
	return err
}

func (s *session) classify(err error) error {
	code := serverError(err).Code
	if code == codeReadOnly {
		// The server has become a standby, and another host may have taken its place.
		_ = s.conn.Conn().Close(s.ctx)
	}
	// The classes are those of connections, rolled back transactions, resources, operators and the system.
	passing := len(code) < 2 || code == codeLockTimeout ||
		slices.Contains([]string{"08", "40", "53", "57", "58"}, code[:2])
	if passing || s.conn.Conn().IsClosed() {
		return unavailable(s.cause(err))
	}
	return fmt.Errorf("the database: %w", err)
}

// serverError returns what the server said, or an empty error.
func serverError(err error) *pgconn.PgError {
	if refusal, found := errors.AsType[*pgconn.PgError](err); found {
		return refusal
	}
	return &pgconn.PgError{}
}

// outage is ErrUnavailable with its cause, on one line.
type outage struct{ cause error }

func unavailable(cause error) error { return &outage{cause} }

func (o *outage) Unwrap() []error { return []error{ErrUnavailable, o.cause} }

func (o *outage) Error() string {
	// A failure to connect has a line for each try, after one that names the user.
	lines := strings.Split(o.cause.Error(), "\n")
	cause := strings.TrimSpace(lines[len(lines)-1])
	if _, rest, found := strings.Cut(cause, "`: "); found {
		cause = rest
	}
	return fmt.Sprintf("%v: %s", ErrUnavailable, cause)
}
