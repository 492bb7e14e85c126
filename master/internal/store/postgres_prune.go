package store

import (
	"time"

	"brine/jobs"
)

// Prune implements Store. While another master prunes, it does nothing.
func (p *Postgres) Prune(retention Retention) (pruned Pruned, err error) {
	p.pruner.note(retention.Changed)
	err = p.write(func(s *session) error {
		pruned = Pruned{Bytes: retention.MaxBytes}
		if taken, err := s.tryLock("prune"); !taken {
			return err
		}
		pruned, err = p.pruner.prune(&Postgres{pinned: s}, retention)
		return err
	})
	if err != nil {
		return Pruned{}, err
	}
	return pruned, nil
}

func (p *Postgres) jobBytes() (int64, error) {
	return read(p, func(s *session, total *int64) {
		s.get(total, `WITH gone AS (DELETE FROM brine_sizes RETURNING change)
			INSERT INTO brine_sizes SELECT coalesce(sum(change), 0) FROM gone RETURNING change`)
	})
}

func (p *Postgres) storedJob(key jobs.Key) (storedJob, error) { return p.job(`name = $1`, nameOf(key)) }

func (p *Postgres) jobsFrom(number int64, limit int) ([]storedJob, error) {
	return p.jobs(`number >= $1 ORDER BY number LIMIT $2`, number, limit)
}

func (p *Postgres) largeResults(job int64) ([]largeResult, error) {
	return read(p, func(s *session, results *[]largeResult) {
		var minion, data []byte
		s.each([]any{&minion, &data}, func() error {
			record, err := readTarget(data)
			record.Minion = jobs.MinionID(minion)
			*results = append(*results, largeResult{record.Target, record.BlobSize})
			return err
		}, `SELECT minion, record FROM brine_targets WHERE job = $1 AND size > $2 ORDER BY minion`, job, LargeResult)
	})
}

func (p *Postgres) rowsAfter(table TableName, after, before string, limit int) ([]Row, error) {
	return read(p, func(s *session, rows *[]Row) {
		var key, data []byte
		s.each([]any{&key, &data}, func() error {
			*rows = append(*rows, Row{Table: table, Key: string(key), Data: data})
			return nil
		}, `SELECT key, data FROM brine_rows WHERE kind = $1 AND key > $2::bytea AND key < $3 ORDER BY key LIMIT $4`,
			table, append([]byte{}, after...), []byte(before), limit)
	})
}

// evict needs a store that is pinned to a transaction. The batch goes first, since only it waits for locks.
func (p *Postgres) evict(batch *Batch, victims []storedJob) ([]jobs.Key, error) {
	if err := p.pinned.apply(batch); err != nil || len(victims) == 0 {
		return nil, err
	}
	return p.pinned.deleteJobs(victims)
}

// deleteJobs spares a job that has changed since it was read, or is changing.
func (s *session) deleteJobs(victims []storedJob) (pruned []jobs.Key, err error) {
	var numbers []int64
	var tallies [][]byte
	for _, job := range victims {
		numbers, tallies = append(numbers, job.number), append(tallies, job.tally)
	}
	var place int
	var gone []int64
	var freed int64
	var lastID jobs.ID
	s.each([]any{&place}, func() error {
		job := victims[place-1]
		pruned, gone, freed = append(pruned, job.Job.Key), append(gone, job.number), freed+job.Bytes
		if job.Job.Key.Origin == "" {
			lastID = max(lastID, job.Job.Key.ID)
		}
		return nil
	}, `SELECT place FROM unnest($1::bigint[], $2::bytea[]) WITH ORDINALITY seen (number, tally, place), LATERAL (
			SELECT FROM brine_jobs WHERE number = seen.number AND tally = seen.tally
				FOR UPDATE SKIP LOCKED) locked ORDER BY place`, numbers, tallies)
	if err := s.flush(); err != nil {
		return nil, err
	}
	s.do(`DELETE FROM brine_jobs WHERE number = ANY ($1)`, gone)
	s.do(`DELETE FROM brine_targets WHERE job = ANY ($1)`, gone)
	s.do(`DELETE FROM brine_pieces WHERE job = ANY ($1)`, gone)
	s.do(`INSERT INTO brine_sizes VALUES ($1)`, -freed)
	s.keepLastID(lastID)
	return pruned, nil
}

func (s *session) keepLastID(id jobs.ID) {
	s.do(`UPDATE brine_store SET last_job_id = $1 WHERE last_job_id < $1`, []byte(id))
}

// PruneAudit implements Store. While another master prunes, it does nothing.
func (p *Postgres) PruneAudit(cutoff time.Time) (pruned int, err error) {
	err = p.write(func(s *session) error {
		if taken, err := s.tryLock("prune audit"); !taken {
			return err
		}
		s.get(&pruned, `WITH gone AS (
				DELETE FROM brine_audit WHERE number = ANY (ARRAY (SELECT number FROM (
					SELECT number, bool_and(at < $1) OVER (ORDER BY number) AS aged FROM (
						SELECT number, at FROM brine_audit ORDER BY number LIMIT $2) oldest) judged WHERE aged))
				RETURNING number)
			SELECT count(*) FROM gone`, cutoff, pruneAudits)
		return nil
	})
	if err != nil {
		return 0, err
	}
	return pruned, nil
}
