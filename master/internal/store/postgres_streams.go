package store

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

const (
	// pageEntries and tripBytes bound one answer of Entries or Receive.
	pageEntries = 256
	// The listener checks its connection after listenQuiet, and connects again after listenPause.
	listenQuiet = 2 * time.Second
	listenPause = 200 * time.Millisecond
	// inUseLock is shared by every open store.
	inUseLock = "in use"
)

type postgresTurn struct {
	*hold
	store  *Postgres
	stream Stream
	last   int64
}

// Begin implements Shared.
func (p *Postgres) Begin(stream Stream) (Turn, error) {
	t := &postgresTurn{store: p, stream: stream}
	var err error
	var newest checkpoint
	var check func() error
	t.hold, err = p.hold("stream/"+string(stream), func(s *session) {
		check = p.seen.lookFor(s, stream)
		s.checkpoint(&newest, `SELECT number, at FROM brine_entries WHERE stream = $1 ORDER BY number DESC LIMIT 1`, stream)
	})
	if err != nil {
		return nil, err
	}
	if err := check(); err != nil {
		t.Abandon()
		return nil, err
	}
	t.last = newest.number
	p.seen.note(stream, newest)
	return t, nil
}

func (t *postgresTurn) Last() int64 { return t.last }

func (t *postgresTurn) Commit(batch *Batch, entry []byte) error {
	var added checkpoint
	err := t.commit(func(s *session) error {
		if err := s.apply(batch); err != nil {
			return err
		}
		s.checkpoint(&added, `INSERT INTO brine_entries (stream, number, data)
			VALUES ($1, $2, coalesce($3, ''::bytea)) RETURNING number, at`,
			t.stream, t.last+1, entry)
		t.store.notify(s, t.stream)
		return nil
	})
	if err == nil {
		t.store.seen.note(t.stream, added)
	} else if serverError(err).Code == codeLockTimeout {
		t.store.evictStalled()
	}
	return err
}

// Entries implements Shared. Trim spares a stream's newest entry, so there is a row unless after is too great.
func (p *Postgres) Entries(stream Stream, after int64) ([]Entry, error) {
	var newest checkpoint
	var check func() error
	entries, err := read(p, func(s *session, entries *[]Entry) {
		var data []byte
		check = p.seen.lookFor(s, stream)
		s.each([]any{&newest.number, &newest.at, &data}, func() error {
			*entries = append(*entries, Entry{Number: newest.number, Data: data})
			return nil
		}, `SELECT number, at, data FROM (
				SELECT number, at, data, sum(length(data)) OVER (ORDER BY number) - length(data) AS before FROM (
					SELECT number, at, CASE WHEN number > $2 THEN data ELSE '' END AS data
					FROM brine_entries WHERE stream = $1 AND number >= $2 ORDER BY number LIMIT $3) page) sized
			WHERE before < $4 ORDER BY number`, stream, after, pageEntries, tripBytes)
	})
	if err == nil {
		if err = check(); err == nil {
			p.seen.note(stream, newest)
		}
	}
	switch {
	case err != nil || len(entries) == 0 && after == 0:
		return nil, err
	case len(entries) == 0 || entries[0].Number > after+1:
		return nil, ErrBehind
	case entries[0].Number == after:
		return entries[1:], nil
	}
	return entries, nil
}

// Trim implements Shared.
func (p *Postgres) Trim(age time.Duration) error {
	return p.write(func(s *session) error {
		if taken, err := s.tryLock("trim"); !taken {
			return err
		}
		for _, stream := range []Stream{FleetStream, JobStream} {
			s.do(`DELETE FROM brine_entries WHERE stream = $1 AND number < coalesce(
				(SELECT number FROM brine_entries WHERE stream = $1 AND at >= now() - $2::interval ORDER BY number LIMIT 1),
				(SELECT max(number) FROM brine_entries WHERE stream = $1))`, stream, age)
		}
		s.do(`DELETE FROM brine_mail WHERE ctid = ANY (ARRAY (
			SELECT ctid FROM brine_mail WHERE at < now() - $1::interval FOR UPDATE SKIP LOCKED))`, age)
		return nil
	})
}

// Send implements Shared.
func (p *Postgres) Send(to []string, data []byte) error {
	return p.write(func(s *session) error {
		s.do(`INSERT INTO brine_mail (recipient, data) SELECT unnest($1::bytea[]), coalesce($2, ''::bytea)`,
			asBytes(to), data)
		p.notify(s, Mailbox)
		return nil
	})
}

// Receive implements Shared.
func (p *Postgres) Receive(to string) ([][]byte, error) {
	return read(p, func(s *session, mail *[][]byte) {
		var data []byte
		s.each([]any{&data}, func() error {
			*mail = append(*mail, data)
			return nil
		}, `WITH taken AS (
				DELETE FROM brine_mail WHERE recipient = $1 AND number <= (SELECT max(number) FROM (
					SELECT number, sum(size) OVER (ORDER BY number) - size AS before FROM (
						SELECT number, length(data) AS size FROM brine_mail WHERE recipient = $1 ORDER BY number LIMIT $2) page) sized
					WHERE before < $3)
				RETURNING number, data)
			SELECT data FROM taken ORDER BY number`, []byte(to), pageEntries, tripBytes)
	})
}

func asBytes[Text ~string](texts []Text) [][]byte {
	all := make([][]byte, len(texts))
	for i, text := range texts {
		all[i] = []byte(text)
	}
	return all
}

// Hints implements Shared.
func (p *Postgres) Hints(stream Stream) <-chan struct{} { return p.hints[stream] }

func (p *Postgres) notify(s *session, stream Stream) {
	s.do(`SELECT pg_notify('brine', $1)`, string(stream)+" "+p.self)
}

func (p *Postgres) hint(stream Stream) {
	select {
	case p.hints[stream] <- struct{}{}:
	default:
	}
}

// subscribe makes the connection that hints come on.
func (p *Postgres) subscribe() (*pgx.Conn, error) {
	ctx, cancel := context.WithTimeoutCause(p.alive, silenceTime, errSilent)
	defer cancel()
	config := p.reads.Config().ConnConfig
	config.OnNotification = func(_ *pgconn.PgConn, notice *pgconn.Notification) {
		if stream, from, _ := strings.Cut(notice.Payload, " "); from != p.self {
			p.hint(Stream(stream))
		}
	}
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return nil, unavailable(err)
	}
	if _, err = conn.Exec(ctx, `SELECT pg_advisory_lock_shared($1)`, lockNumber(inUseLock)); err == nil {
		_, err = conn.Exec(ctx, `LISTEN brine`)
	}
	if err != nil {
		_ = conn.Close(ctx)
		if serverError(err).Code == codeLockTimeout {
			err = errors.New("`master migrate` is filling it")
		}
		return nil, unavailable(err)
	}
	return conn, nil
}

// listen feeds the hints until Close, and notices a server that has fallen silent.
func (p *Postgres) listen(conn *pgx.Conn) {
	for {
		if conn != nil {
			p.hear(conn.PgConn())
			ctx, cancel := context.WithTimeout(context.Background(), closeTime)
			_ = conn.Close(ctx)
			cancel()
		}
		select {
		case <-p.alive.Done():
			return
		case <-time.After(listenPause):
		}
		var err error
		if conn, err = p.subscribe(); pgconn.Timeout(err) || errors.Is(err, context.DeadlineExceeded) {
			silent := unavailable(errors.New("it does not answer"))
			p.silent.Store(&silent)
			continue
		}
		p.silent.Store(nil)
		if err == nil {
			// The idle connections may be as dead as this one was, and would only be found out by waiting.
			p.reads.Reset()
			p.writes.Reset()
			p.holds.Reset()
			for stream := range p.hints {
				p.hint(stream)
			}
		}
	}
}

// hear takes notifications for as long as the connection is good.
func (p *Postgres) hear(conn *pgconn.PgConn) {
	within := func(limit time.Duration, wait func(context.Context) error) bool {
		ctx, cancel := context.WithTimeout(p.alive, limit)
		defer cancel()
		return wait(ctx) == nil
	}
	for good := true; good; {
		good = within(listenQuiet, conn.WaitForNotification) || within(connectTime, conn.Ping)
	}
}
