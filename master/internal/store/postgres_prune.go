package store

import (
	"time"

	"brine/jobs"
)

// Prune implements Store. While another master prunes, it does nothing.
func (p *Postgres) Prune(retention Retention) (pruned []jobs.Key, err error) {
	err = p.write(func(s *session) error {
		pruned = nil
		if taken, err := s.tryLock("prune"); !taken {
			return err
		}
		victims, err := s.chooseVictims(retention)
		if err != nil || victims == nil {
			return err
		}
		pruned, err = s.deleteJobs(victims)
		return err
	})
	if err != nil {
		return nil, err
	}
	return pruned, nil
}

func (s *session) chooseVictims(retention Retention) (victims []storedJob, err error) {
	var total, freed, after int64
	s.get(&total, `WITH gone AS (DELETE FROM brine_sizes RETURNING change)
		INSERT INTO brine_sizes SELECT coalesce(sum(change), 0) FROM gone RETURNING change`)
	for size := 1; ; size = min(8*size, pageJobs) {
		var page []storedJob
		s.jobs(&page, `number > $1 ORDER BY number LIMIT $2`, after, size)
		if err := s.flush(); err != nil || page == nil {
			return victims, err
		}
		for _, job := range page {
			prune, more := retention.judge(job.Summary, total-freed)
			if !more || freed >= pruneBytes {
				return victims, nil
			}
			if after = job.number; prune {
				victims, freed = append(victims, job), freed+job.Bytes
			}
		}
	}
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
			SELECT FROM brine_jobs WHERE number = seen.number AND tally = seen.tally FOR UPDATE SKIP LOCKED) locked ORDER BY place`, numbers, tallies)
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
