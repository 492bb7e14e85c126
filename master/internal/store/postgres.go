package store

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

const (
	// stallTime is how long a master may be silent in a transaction before it loses that and its locks.
	stallTime = 5 * time.Second
	// silenceTime is how long a call waits for the database to make any progress.
	silenceTime = 10 * time.Second
	connectTime = 5 * time.Second
	// A lock is waited for in several tries, between which stalled holders are evicted.
	lockTry     = 2 * time.Second
	lockTimeout = 20 * time.Second
	// closeTime keeps a frozen database from holding up a master that stops.
	closeTime = time.Second
)

// Each kind of work has its own pool of connections, so that two kinds cannot deadlock on connections. With the one
// that listens, a master has at most 16.
const readConnections, writeConnections, holdConnections = 6, 5, 4

// Postgres is a Shared store in a PostgreSQL database.
type Postgres struct {
	reads, writes, holds *pgxpool.Pool
	// pinned, if set, is the transaction that all reads go through.
	pinned *session

	// alive ends with Close.
	alive context.Context
	stop  context.CancelFunc
	// self distinguishes this store's own notifications from those of other masters.
	self      string
	hints     map[Stream]chan struct{}
	listening sync.WaitGroup
	// silent is set while the server does not even refuse connections. Calls then fail at once.
	silent atomic.Pointer[error]
	// locks has a *sync.Mutex for each name.
	locks sync.Map
	seen  checkpoints

	pruner pruner
}

// OpenPostgres connects to a database, and makes or updates its tables.
// If the error is ErrUnavailable, a later try may succeed. No error has the URL's password.
func OpenPostgres(url string) (*Postgres, error) {
	p, err := newPostgres(url)
	if err != nil {
		return nil, err
	}
	listener, err := p.subscribe()
	if err == nil {
		p.listening.Go(func() { p.listen(listener) })
		err = p.write(upgradeSchema)
	}
	if err != nil {
		return nil, errors.Join(explainRefusal(err), p.Close())
	}
	return p, nil
}

// explainRefusal replaces an error that waiting cannot mend with one that says what to change.
func explainRefusal(err error) error {
	switch refusal := serverError(err); refusal.Code {
	case codeBadLogin, codeBadPassword, codeNoDatabase, codeNoPrivilege, codeNoSchema:
		return fmt.Errorf("PostgreSQL refuses the master: %s. `store` must name a database and a user that owns it",
			refusal.Message)
	}
	return err
}

func newPostgres(url string) (*Postgres, error) {
	config, _, err := parseURL(url)
	if err != nil {
		return nil, err
	}
	config.ConnConfig.RuntimeParams["application_name"], config.ConnConfig.AfterConnect = "brine", configure
	config.ConnConfig.ConnectTimeout = connectTime
	if config.ConnConfig.ValidateConnect == nil {
		config.ConnConfig.ValidateConnect = pgconn.ValidateConnectTargetSessionAttrsReadWrite
	}
	// A stale connection is found out by use, and the call is made again.
	config.ShouldPing = func(context.Context, pgxpool.ShouldPingParams) bool { return false }
	config.MinConns, config.MaxConnIdleTime = 0, 5*time.Minute

	p := &Postgres{self: rand.Text(), hints: map[Stream]chan struct{}{}}
	p.alive, p.stop = context.WithCancel(context.Background())
	for _, stream := range []Stream{FleetStream, JobStream, Mailbox} {
		p.hints[stream] = make(chan struct{}, 1)
	}
	sizes := map[**pgxpool.Pool]int32{&p.reads: readConnections, &p.writes: writeConnections, &p.holds: holdConnections}
	for pool, size := range sizes {
		sized := config.Copy()
		sized.MaxConns = size
		if *pool, err = pgxpool.NewWithConfig(p.alive, sized); err != nil {
			return nil, err
		}
	}
	return p, nil
}

// configure overrides the server's defaults. It uses statements, since a pooler drops the parameters of a start.
// Each query is written for one plan, on its index, which must not depend on how small a table once was.
func configure(ctx context.Context, conn *pgconn.PgConn) error {
	ctx, cancel := context.WithTimeout(ctx, connectTime)
	defer cancel()
	return conn.Exec(ctx, fmt.Sprintf(`
		SET synchronous_commit = on; SET default_transaction_isolation = 'read committed';
		SET idle_in_transaction_session_timeout = %d; SET lock_timeout = %d; SET statement_timeout = '1min';
			SET tcp_keepalives_idle = 30;
		SET plan_cache_mode = force_generic_plan; SET enable_seqscan = off; SET enable_bitmapscan = off;
			SET jit = off`, stallTime.Milliseconds(), lockTry.Milliseconds())).Close()
}

// Close implements Store.
func (p *Postgres) Close() error {
	p.stop()
	closed := make(chan struct{})
	go func() {
		defer close(closed)
		p.listening.Wait()
		for _, pool := range []*pgxpool.Pool{p.reads, p.writes, p.holds} {
			pool.Close()
		}
	}()
	select {
	case <-closed:
	case <-time.After(closeTime):
	}
	return nil
}

// Commit implements Store.
func (p *Postgres) Commit(batch *Batch) error {
	return p.write(func(s *session) error { return s.apply(batch) })
}

// Exclusively implements Store. A master that stalls in change loses the lock.
// The batch goes into the transaction that has the lock, so it is lost with it.
func (p *Postgres) Exclusively(name string, change func(Commit) error) error {
	lock, _ := p.locks.LoadOrStore(name, new(sync.Mutex))
	lock.(*sync.Mutex).Lock()
	defer lock.(*sync.Mutex).Unlock()
	held, err := p.hold("exclusively/"+name, func(*session) {})
	if err != nil {
		return err
	}
	defer held.Abandon()
	return change(func(batch *Batch) error {
		return held.commit(func(s *session) error { return s.apply(batch) })
	})
}

// Now implements Shared.
func (p *Postgres) Now() (time.Time, error) {
	return read(p, func(s *session, now *time.Time) { s.get(now, `SELECT clock_timestamp()`) })
}
