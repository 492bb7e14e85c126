package store

import (
	"fmt"
	"math"

	"brine/jobs"
)

// pageJobs bounds the jobs that one query reads.
const pageJobs = 512

const jobNumber = `(SELECT number FROM brine_jobs WHERE name = $1)`

func nameOf(key jobs.Key) []byte { return []byte(key.String()) }

// jobs queues a query for the jobs that a WHERE clause, with its order and limit, selects.
func (s *session) jobs(into *[]storedJob, selection string, args ...any) {
	var row storedJob
	var data []byte
	s.each([]any{&row.number, &row.tally, &data}, func() error {
		job, err := unmarshal[jobs.Job](data)
		if row.Job = &job; err == nil {
			row.Tally, err = unmarshal[Tally](row.tally)
		}
		*into = append(*into, row)
		return err
	}, `SELECT number, tally, job FROM brine_jobs WHERE `+selection, args...)
}

func (p *Postgres) jobs(selection string, args ...any) ([]storedJob, error) {
	return read(p, func(s *session, found *[]storedJob) { s.jobs(found, selection, args...) })
}

func (p *Postgres) job(selection string, args ...any) (storedJob, error) {
	found, err := p.jobs(selection, args...)
	if err != nil {
		return storedJob{}, err
	}
	if found == nil {
		return storedJob{}, ErrNotFound
	}
	return found[0], nil
}

// Job implements Store.
func (p *Postgres) Job(key jobs.Key) (Summary, error) {
	job, err := p.job(`name = $1`, nameOf(key))
	return job.Summary, err
}

// JobByIdempotencyKey implements Store.
func (p *Postgres) JobByIdempotencyKey(key string) (Summary, error) {
	job, err := p.job(`idempotency = $1 ORDER BY number + 0 DESC LIMIT 1`, []byte(key))
	return orTombstone(p, key, job.Summary, err)
}

// LastJobID implements Store.
func (p *Postgres) LastJobID() (jobs.ID, error) {
	id, err := read(p, func(s *session, id *[]byte) {
		s.get(id, `SELECT greatest(last_job_id, (
			SELECT name FROM brine_jobs WHERE position('@' IN name) = 0 ORDER BY name DESC LIMIT 1)) FROM brine_store`)
	})
	return jobs.ID(id), err
}

// Origins implements Store.
func (p *Postgres) Origins(id jobs.ID) ([]jobs.Key, error) {
	return read(p, func(s *session, keys *[]jobs.Key) {
		var name []byte
		s.each([]any{&name}, func() error {
			key, err := jobs.ParseKey(string(name))
			*keys = append(*keys, key)
			return err
		}, `SELECT name FROM brine_jobs WHERE name BETWEEN $1 AND $2 ORDER BY name`, []byte(id), []byte(id+"\xff"))
	})
}

// Jobs implements Store.
func (p *Postgres) Jobs(query Query) error {
	before, selection := int64(math.MaxInt64), `number < $1 ORDER BY number DESC LIMIT $2`
	if query.Before.ID != "" {
		job, err := p.job(`name = $1`, nameOf(query.Before))
		if err != nil {
			return fmt.Errorf("job %s: %w", query.Before, err)
		}
		before = job.number
	}
	if query.Unsettled {
		selection = `unsettled AND ` + selection
	}
	for size := min(query.Limit, pageJobs); query.Limit > 0; size = min(4*size, pageJobs) {
		page, err := p.jobs(selection, before, size)
		for _, job := range page {
			if before = job.number; query.Limit > 0 && query.Visit(job.Summary) {
				query.Limit--
			}
		}
		if len(page) < size {
			return err
		}
	}
	return nil
}

// readTargets visits the given columns of a job's targets, in the order of their minions.
func readTargets[Result any](
	p *Postgres, key jobs.Key, record string, visit func(*Result, jobs.MinionID, []byte) error,
) (Result, error) {
	found := false
	result, err := read(p, func(s *session, result *Result) {
		var minion, data []byte
		s.each([]any{&minion, &data}, func() error {
			if found = true; minion == nil {
				return nil
			}
			return visit(result, jobs.MinionID(minion), data)
		}, `SELECT target.* FROM brine_jobs LEFT JOIN LATERAL (
				SELECT minion, `+record+` FROM brine_targets WHERE brine_targets.job = number ORDER BY minion) target ON true
			WHERE name = $1 ORDER BY minion`, nameOf(key))
	})
	if err == nil && !found {
		err = ErrNotFound
	}
	return result, err
}

// Minions implements Store.
func (p *Postgres) Minions(key jobs.Key) ([]jobs.MinionID, error) {
	return readTargets(p, key, `NULL::bytea`, func(minions *[]jobs.MinionID, minion jobs.MinionID, _ []byte) error {
		*minions = append(*minions, minion)
		return nil
	})
}

// Deliveries implements Store.
func (p *Postgres) Deliveries(key jobs.Key) (map[jobs.MinionID]jobs.Delivery, error) {
	return readTargets(p, key, `record`, addDelivery)
}

func addDelivery(deliveries *map[jobs.MinionID]jobs.Delivery, minion jobs.MinionID, data []byte) error {
	if *deliveries == nil {
		*deliveries = map[jobs.MinionID]jobs.Delivery{}
	}
	record, err := readTarget(data)
	(*deliveries)[minion] = record.Delivery
	return err
}

// Delivery implements Store.
func (p *Postgres) Delivery(key jobs.Key, minion jobs.MinionID) (jobs.Delivery, error) {
	data, err := read(p, func(s *session, data *[]byte) {
		s.get(data, `SELECT record FROM brine_targets WHERE job = `+jobNumber+` AND minion = $2`, nameOf(key), []byte(minion))
	})
	if err != nil {
		return jobs.Delivery{}, err
	}
	record, err := readTarget(data)
	return record.Delivery, err
}

// Targets implements Store.
func (p *Postgres) Targets(key jobs.Key, minions []jobs.MinionID) ([]Target, error) {
	minions = minions[:min(len(minions), pageTargets)]
	return read(p, func(s *session, targets *[]Target) {
		*targets = make([]Target, 0, len(minions))
		var place int
		var data, returned []byte
		// A large return value comes as a row for each piece.
		s.each([]any{&place, &data, &returned}, func() error {
			if place > len(*targets) {
				record, err := readTarget(data)
				if err != nil {
					return err
				}
				if record.Job, record.Minion = key, minions[place-1]; record.BlobSize > 0 {
					record.Return = make([]byte, 0, record.BlobSize)
				}
				*targets = append(*targets, record.Target)
			}
			target := &(*targets)[place-1]
			target.Return = append(target.Return, returned...)
			return nil
		}, `SELECT page.place, record, coalesce(piece.data, returned) FROM (
				SELECT *, sum(size) OVER (ORDER BY place ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS before
				FROM unnest($2::bytea[]) WITH ORDINALITY asked (id, place) LEFT JOIN LATERAL (
					SELECT job, size, record, returned FROM brine_targets WHERE job = `+jobNumber+`
						AND minion = id OFFSET 0) found ON true) page
			LEFT JOIN LATERAL (
				SELECT place, data FROM brine_pieces WHERE page.size > $4 AND job = page.job
					AND minion = page.id OFFSET 0) piece ON true
			WHERE coalesce(before, 0) <= $3 ORDER BY page.place, piece.place`,
			nameOf(key), asBytes(minions), pageBytes, pieceBytes)
	})
}

// Unsettled implements Store.
func (p *Postgres) Unsettled() ([]OpenJob, error) {
	return read(p, func(s *session, open *[]OpenJob) {
		var job, minion, record []byte
		// Each job's row comes just before those of its targets.
		s.each([]any{&job, &minion, &record}, func() error {
			if job == nil {
				return addDelivery(&(*open)[len(*open)-1].Deliveries, jobs.MinionID(minion), record)
			}
			decoded, err := unmarshal[jobs.Job](job)
			*open = append(*open, OpenJob{Job: &decoded})
			return err
		}, `SELECT part.* FROM brine_jobs stored, LATERAL (
				SELECT stored.job, NULL::bytea AS minion, NULL::bytea
				UNION ALL SELECT NULL, minion, record FROM brine_targets WHERE job = stored.number OFFSET 0) part
			WHERE unsettled ORDER BY number, minion NULLS FIRST`)
	})
}
