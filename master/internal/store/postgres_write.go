package store

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"brine/jobs"
)

const (
	// pieceBytes is the largest return value that is kept in its target's row.
	pieceBytes = 1 << 20
	// rowOverhead is about PostgreSQL's own cost for a row and its place in an index.
	rowOverhead = 80
)

// jobChange is what a batch does to one job.
type jobChange struct {
	// number is 0 until the job is found, and added is set if the batch brings it.
	number int64
	added  *jobs.Job
	Tally
	bytesBefore int64
	// targets has the final change to each target, sorted.
	targets []*Target
	// hadPieces lists those whose old return value is in brine_pieces.
	hadPieces [][]byte
}

// apply does or queues all of a batch. Locks are taken in one order: tokens, jobs by number, rows by name.
func (s *session) apply(batch *Batch) error {
	rows, err := s.foldRows(batch)
	if err != nil {
		return err
	}
	if err := s.writeJobs(batch); err != nil {
		return err
	}
	s.writeAudit(batch)
	return s.writeRows(rows)
}

func foldJobs(batch *Batch) (map[string]*jobChange, error) {
	changes := map[jobs.Key]*jobChange{}
	for _, job := range batch.Jobs {
		if changes[job.Key] != nil {
			return nil, fmt.Errorf("job %s is already stored", job.Key)
		}
		changes[job.Key] = &jobChange{added: job}
	}
	for i := range slices.Backward(batch.Targets) {
		target := &batch.Targets[i]
		if changes[target.Job] == nil {
			changes[target.Job] = &jobChange{}
		}
		changes[target.Job].targets = append(changes[target.Job].targets, target)
	}
	named := make(map[string]*jobChange, len(changes))
	for key, change := range changes {
		slices.SortStableFunc(change.targets, func(a, b *Target) int { return cmp.Compare(a.Minion, b.Minion) })
		change.targets = slices.CompactFunc(change.targets, func(a, b *Target) bool { return a.Minion == b.Minion })
		named[key.String()] = change
	}
	return named, nil
}

func (s *session) writeJobs(batch *Batch) error {
	changes, err := foldJobs(batch)
	if err != nil || len(changes) == 0 {
		return err
	}
	s.lockJobs(changes)
	if err := s.addJobs(batch.Jobs, changes); err != nil {
		return err
	}
	if err := s.flush(); err != nil {
		return err
	}
	var columns targetColumns
	var growth int64
	for _, name := range slices.Sorted(maps.Keys(changes)) {
		change := changes[name]
		switch {
		case change.number == 0 && change.added != nil:
			return fmt.Errorf("job %s is already stored", name)
		case change.number == 0:
			return fmt.Errorf("job %s: %w", name, ErrNotFound)
		}
		if err := s.writeTargets(change, &columns); err != nil {
			return err
		}
		change.Changed = batch.changed(name)
		s.do(`UPDATE brine_jobs SET tally = $2, unsettled = $3 WHERE number = $1`,
			change.number, marshal(&change.Tally), change.Unsettled > 0)
		// A statement of its own costs about as much as a kilobyte does.
		if err := s.spill(1 << 10); err != nil {
			return err
		}
		growth += change.Bytes - change.bytesBefore
	}
	if growth != 0 {
		s.do(`INSERT INTO brine_sizes VALUES ($1)`, growth)
	}
	return s.sendTargets(&columns)
}

// lockJobs reads the tallies of the jobs that are stored, and takes from them the targets that are to be replaced.
func (s *session) lockJobs(changes map[string]*jobChange) {
	var names []string
	for name, change := range changes {
		if change.added == nil {
			names = append(names, name)
		}
	}
	if names == nil {
		return
	}
	var number int64
	var name, data []byte
	// Adding 0 keeps the planner from walking the whole table for the sake of its order.
	s.each([]any{&name, &number, &data}, func() (err error) {
		change := changes[string(name)]
		change.Tally, err = unmarshal[Tally](data)
		change.number, change.bytesBefore = number, change.Bytes
		return err
	}, `SELECT name, number, tally FROM brine_jobs WHERE name = ANY ($1) ORDER BY number + 0 FOR NO KEY UPDATE`,
		asBytes(names))
	for _, name := range names {
		change := changes[name]
		minions := make([][]byte, len(change.targets))
		for i, target := range change.targets {
			minions[i] = []byte(target.Minion)
		}
		var minion []byte
		// The subquery makes one look-up for each, whatever the planner guesses about the job's size.
		s.each([]any{&minion, &data}, func() error {
			old, err := readTarget(data)
			change.count(old.Delivery, -1)
			change.Bytes -= targetBytes(minion, data, old.BlobSize)
			if old.BlobSize > pieceBytes {
				change.hadPieces = append(change.hadPieces, minion)
			}
			return err
		}, `SELECT id, record FROM unnest($2::bytea[]) id, LATERAL (
				SELECT record FROM brine_targets WHERE job = (SELECT number FROM brine_jobs WHERE name = $1)
					AND minion = id OFFSET 0) found`,
			[]byte(name), minions)
	}
}

// addJobs leaves the number 0 for a job that is already stored.
func (s *session) addJobs(added []*jobs.Job, changes map[string]*jobChange) error {
	for len(added) > 0 {
		var names, keys, records [][]byte
		size := 0
		for ; len(added) > 0 && size < tripBytes; added = added[1:] {
			name, record := added[0].Key.String(), marshal(added[0])
			var key []byte
			if added[0].IdempotencyKey != "" {
				key = []byte(added[0].IdempotencyKey)
			}
			names, keys, records = append(names, []byte(name)), append(keys, key), append(records, record)
			size += len(record)
			changes[name].Bytes = int64(len(record) + 4*rowOverhead)
		}
		var number int64
		var name []byte
		s.each([]any{&name, &number}, func() error {
			changes[string(name)].number = number
			return nil
		}, `INSERT INTO brine_jobs (name, idempotency, job, unsettled, tally) SELECT *, false, ''
			FROM unnest($1::bytea[], $2::bytea[], $3::bytea[])
			ON CONFLICT DO NOTHING RETURNING name, number`, names, keys, records)
		if err := s.spill(size); err != nil {
			return err
		}
	}
	return nil
}

func targetBytes(minion, record []byte, returned int) int64 {
	return int64(len(minion) + len(record) + returned + rowOverhead)
}

func readTarget(data []byte) (targetRecord, error) {
	if data == nil {
		return targetRecord{}, ErrNotFound
	}
	record, ok := parseTarget(data)
	if !ok {
		return record, errors.New("the database has a damaged target")
	}
	return record, nil
}

// targetColumns is rows for brine_targets. They can be inserted more cheaply unless some may be there.
type targetColumns struct {
	jobs                      []int64
	sizes                     []int32
	minions, records, returns [][]byte
	bytes                     int
	mayExist                  bool
}

func (s *session) writeTargets(change *jobChange, columns *targetColumns) error {
	for _, minion := range change.hadPieces {
		s.do(`DELETE FROM brine_pieces WHERE job = $1 AND minion = $2`, change.number, minion)
	}
	for _, target := range change.targets {
		record := targetRecord{Target: *target, BlobSize: len(target.Return)}
		record.Return = nil
		minion, data, returned := []byte(target.Minion), record.encode(), target.Return
		change.count(target.Delivery, +1)
		change.Bytes += targetBytes(minion, data, record.BlobSize)
		for place := 0; record.BlobSize > pieceBytes && len(returned) > 0; place++ {
			piece := returned[:min(len(returned), pieceBytes)]
			returned = returned[len(piece):]
			s.do(`INSERT INTO brine_pieces VALUES ($1, $2, $3, $4)`, change.number, minion, place, piece)
			if err := s.spill(len(piece)); err != nil {
				return err
			}
		}
		columns.jobs, columns.sizes = append(columns.jobs, change.number), append(columns.sizes, int32(record.BlobSize))
		columns.minions, columns.records = append(columns.minions, minion), append(columns.records, data)
		columns.returns = append(columns.returns, returned)
		columns.mayExist = columns.mayExist || change.added == nil
		if columns.bytes += int(targetBytes(minion, data, len(returned))); columns.bytes >= tripBytes {
			if err := s.sendTargets(columns); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *session) sendTargets(columns *targetColumns) error {
	sent := *columns
	if *columns = (targetColumns{}); sent.jobs == nil {
		return nil
	}
	statement := `INSERT INTO brine_targets SELECT unnest($1::bigint[]), unnest($2::integer[]),
		unnest($3::bytea[]), unnest($4::bytea[]), unnest($5::bytea[])`
	if sent.mayExist {
		statement += ` ON CONFLICT (job, minion) DO UPDATE
			SET size = excluded.size, record = excluded.record, returned = excluded.returned`
	}
	s.do(statement, sent.jobs, sent.sizes, sent.minions, sent.records, sent.returns)
	return s.spill(sent.bytes)
}
