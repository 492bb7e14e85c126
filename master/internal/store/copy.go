package store

import (
	"crypto/sha256"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/vmihailenco/msgpack/v5"

	"brine/jobs"
)

// copyBytes is about the size of the batches that a store is copied in.
const copyBytes = 4 << 20

// clusterTables describe running masters, and mean nothing in a copy.
var clusterTables = []TableName{Masters, Leases, Settings, Watched}

// provenance has the values that a store normally sets by itself, for a copy that must keep them. A batch that has one
// also keeps the numbers of its audit records.
type provenance struct {
	// changed has Tally.Changed for each job's key as text.
	changed map[string]time.Time
	lastID  jobs.ID
}

func (b *Batch) changed(job string) time.Time {
	if b.copied == nil {
		return time.Now()
	}
	return b.copied.changed[job]
}

// original is a store that nothing changes while it is copied.
type original interface {
	Store
	tables() ([]TableName, error)
}

// Contents counts what a store holds.
type Contents struct {
	Keys, Jobs, Targets, Rows, Audit int
	// digest covers every record.
	digest [sha256.Size]byte
}

// copier cuts a store into batches.
type copier struct {
	Contents
	from   original
	write  func(*Batch) error
	hashed *msgpack.Encoder
	batch  *Batch
	size   int
}

// copyStore gives write the batches that make an empty store the same as from.
func copyStore(from original, write func(*Batch) error) (Contents, error) {
	hash := sha256.New()
	c := &copier{from: from, write: write, hashed: msgpack.NewEncoder(hash), batch: newCopiedBatch()}
	for _, part := range []func() error{c.copyFleet, c.copyRows, c.copyJobs, c.copyAudit, c.flush} {
		if err := part(); err != nil {
			return Contents{}, err
		}
	}
	hash.Sum(c.digest[:0])
	return c.Contents, nil
}

func newCopiedBatch() *Batch { return &Batch{copied: &provenance{changed: map[string]time.Time{}}} }

func (c *copier) flush() error {
	batch := c.batch
	c.batch, c.size = newCopiedBatch(), 0
	return c.write(batch)
}

// took adds records that were just put in the batch to the digest, and writes the batch once it is large enough.
func (c *copier) took(size int, records ...any) error {
	if err := c.hashed.EncodeMulti(records...); err != nil {
		return err
	}
	if c.size += size + rowOverhead; c.size < copyBytes {
		return nil
	}
	return c.flush()
}

func (c *copier) copyFleet() error {
	fleet, err := c.from.Fleet()
	if err != nil {
		return err
	}
	c.Keys = len(fleet.Keys)
	c.batch.Keys, c.batch.Minions, c.batch.Grains, c.batch.Tokens = fleet.Keys, fleet.Minions, fleet.Grains, fleet.Tokens
	return c.took(copyBytes, &fleet)
}

func (c *copier) copyRows() error {
	tables, err := c.from.tables()
	if err != nil {
		return err
	}
	for _, table := range tables {
		if slices.Contains(clusterTables, table) {
			continue
		}
		rows, err := c.from.Rows(table, "")
		for i := 0; i < len(rows) && err == nil; i++ {
			c.Rows++
			c.batch.Rows = append(c.batch.Rows, rows[i])
			err = c.took(len(rows[i].Data), &rows[i])
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *copier) copyJobs() (err error) {
	var keys []jobs.Key
	if err := c.from.Jobs(Query{Limit: math.MaxInt, Visit: func(job Summary) bool {
		keys = append(keys, job.Job.Key)
		return true
	}}); err != nil {
		return err
	}
	for _, key := range slices.Backward(keys) {
		if err := c.copyJob(key); err != nil {
			return fmt.Errorf("job %s: %w", key, err)
		}
	}
	if c.batch.copied.lastID, err = c.from.LastJobID(); err != nil {
		return err
	}
	return c.took(0, c.batch.copied.lastID)
}

func (c *copier) copyJob(key jobs.Key) error {
	summary, err := c.from.Job(key)
	if err != nil {
		return err
	}
	c.Jobs++
	name := key.String()
	c.batch.Jobs, c.batch.copied.changed[name] = append(c.batch.Jobs, summary.Job), summary.Changed
	if err := c.took(summary.Job.Call.Size(), summary.Job, summary.Changed, summary.Unsettled); err != nil {
		return err
	}
	minions, err := c.from.Minions(key)
	for len(minions) > 0 && err == nil {
		var page []Target
		page, err = c.from.Targets(key, minions)
		minions = minions[len(page):]
		for i := 0; i < len(page) && err == nil; i++ {
			c.Targets++
			c.batch.Targets, c.batch.copied.changed[name] = append(c.batch.Targets, page[i]), summary.Changed
			err = c.took(len(page[i].Return), &page[i])
		}
	}
	return err
}

func (c *copier) copyAudit() error {
	for before := int64(math.MaxInt64); ; {
		page, err := c.from.Audit(before, pruneAudits)
		if err != nil || len(page) == 0 {
			return err
		}
		for _, record := range page {
			c.Audit++
			before, c.batch.Audit = record.Number, append(c.batch.Audit, record)
			data := record.encode()
			if err := c.took(len(data), record.Number, data); err != nil {
				return err
			}
		}
	}
}
