// Package clustertest shares one store between masters in one process, and lets each lose it.
package clustertest

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"brine/master/internal/store"
)

// Database is what the masters share.
type Database struct {
	// ClockAhead is how far the database's clock is ahead of the masters', in nanoseconds.
	ClockAhead atomic.Int64

	kept  store.Store
	turns map[store.Stream]chan struct{}

	mu      sync.Mutex
	entries map[store.Stream][]store.Entry
	mail    map[string][][]byte
	clients []*Client
}

// New shares a store.
func New(kept store.Store) *Database {
	return &Database{kept: kept, turns: signals(), entries: map[store.Stream][]store.Entry{}, mail: map[string][][]byte{}}
}

func signals() map[store.Stream]chan struct{} {
	return map[store.Stream]chan struct{}{
		store.FleetStream: make(chan struct{}, 1), store.JobStream: make(chan struct{}, 1),
		store.Mailbox: make(chan struct{}, 1),
	}
}

// Client is one master's connection. It implements store.Shared.
type Client struct {
	store.Store
	db    *Database
	hints map[store.Stream]chan struct{}
	// Down refuses writes and streams. LoseAnswer makes the next turn's commit happen, and say that it is uncertain.
	Down, LoseAnswer atomic.Bool
}

// Connect returns a new connection.
func (db *Database) Connect() *Client {
	client := &Client{Store: db.kept, db: db, hints: signals()}
	db.mu.Lock()
	defer db.mu.Unlock()
	db.clients = append(db.clients, client)
	return client
}

// use runs change with the lock, and then gives a hint about stream, unless that is empty.
func (c *Client) use(stream store.Stream, change func()) error {
	if c.Down.Load() {
		return store.ErrUnavailable
	}
	c.db.mu.Lock()
	defer c.db.mu.Unlock()
	change()
	for _, client := range c.db.clients {
		select {
		case client.hints[stream] <- struct{}{}:
		default:
		}
	}
	return nil
}

// Commit implements store.Store.
func (c *Client) Commit(batch *store.Batch) error {
	if c.Down.Load() {
		return store.ErrUnavailable
	}
	return c.Store.Commit(batch)
}

// Entries implements store.Shared.
func (c *Client) Entries(stream store.Stream, after int64) (entries []store.Entry, err error) {
	err = c.use("", func() { entries = slices.Clone(c.db.entries[stream][after:]) })
	return entries, err
}

type turn struct {
	*Client
	stream store.Stream
	last   int64
	ended  bool
}

// Begin implements store.Shared.
func (c *Client) Begin(stream store.Stream) (store.Turn, error) {
	c.db.turns[stream] <- struct{}{}
	t := &turn{Client: c, stream: stream}
	if err := c.use("", func() { t.last = int64(len(c.db.entries[stream])) }); err != nil {
		t.Abandon()
		return nil, err
	}
	return t, nil
}

func (t *turn) Last() int64 { return t.last }

func (t *turn) Commit(batch *store.Batch, entry []byte) error {
	defer t.Abandon()
	if t.Down.Load() {
		return store.ErrUnavailable
	}
	if err := t.Store.Commit(batch); err != nil {
		return err
	}
	_ = (&Client{db: t.db}).use(t.stream, func() {
		t.db.entries[t.stream] = append(t.db.entries[t.stream], store.Entry{Number: t.last + 1, Data: entry})
	})
	if t.LoseAnswer.Swap(false) {
		return store.ErrUncertain
	}
	return nil
}

func (t *turn) Abandon() {
	if !t.ended {
		t.ended = true
		<-t.db.turns[t.stream]
	}
}

// Trim implements store.Shared, and keeps everything.
func (c *Client) Trim(time.Duration) error { return nil }

// Send implements store.Shared.
func (c *Client) Send(to []string, data []byte) error {
	return c.use(store.Mailbox, func() {
		for _, master := range to {
			c.db.mail[master] = append(c.db.mail[master], data)
		}
	})
}

// Receive implements store.Shared.
func (c *Client) Receive(to string) (mail [][]byte, err error) {
	err = c.use("", func() { mail, c.db.mail[to] = c.db.mail[to], nil })
	return mail, err
}

// Hints implements store.Shared.
func (c *Client) Hints(stream store.Stream) <-chan struct{} { return c.hints[stream] }

// Now implements store.Shared.
func (c *Client) Now() (time.Time, error) {
	return time.Now().Add(time.Duration(c.db.ClockAhead.Load())), nil
}

// Database returns what the client is connected to.
func (c *Client) Database() *Database { return c.db }
