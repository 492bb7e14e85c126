package httpapi

import (
	"errors"
	"strconv"

	"brine/internal/api"
	"brine/jobs"
	"brine/master/internal/store"
)

const (
	defaultListing = 50
	maxListing     = 10_000
	// maxShownTarget and maxShownWords keep one huge job from swelling a listing.
	maxShownTarget = 1 << 10
	maxShownWords  = 4 << 10
)

func describe(summary store.Summary) *api.Job {
	job := summary.Job
	return &api.Job{
		JID: job.Key.ID, Origin: job.Key.Origin,
		Function: job.Call.Function, Words: job.Call.Redacted(),
		Target: job.Target, TargetType: job.TargetType,
		User: job.User, Created: job.Created.UTC(),
		Done: summary.Done(), States: summary.States,
	}
}

func abridge(job *api.Job) *api.Job {
	const mark = "..."
	if len(job.Target) > maxShownTarget {
		job.Target = job.Target[:maxShownTarget] + mark
	}
	room := maxShownWords
	for i, word := range job.Words {
		if len(word) > room {
			job.Words = append(job.Words[:i:i], word[:max(room, 0)]+mark)
			break
		}
		room -= len(word) + 1
	}
	return job
}

func (s *Server) listJobs(c *call) ([]*api.Job, error) {
	parameters := c.URL.Query()
	query := store.Query{Limit: defaultListing}
	var err error
	if text := parameters.Get("limit"); text != "" {
		if query.Limit, err = strconv.Atoi(text); err != nil || query.Limit < 1 || query.Limit > maxListing {
			return nil, api.Errorf(api.CodeInvalid, "the limit must be a number from 1 to %d", maxListing)
		}
	}
	if text := parameters.Get("before"); text != "" {
		before, err := s.findJob(text)
		if err != nil {
			return nil, err
		}
		query.Before = before.Job.Key
	}
	listed := []*api.Job{}
	query.Unsettled = parameters.Get("active") == "true"
	query.Visit = func(summary store.Summary) bool {
		if query.Unsettled && summary.Done() {
			return false
		}
		listed = append(listed, abridge(describe(summary)))
		return true
	}
	err = s.Store.Jobs(query)
	return listed, err
}

func (s *Server) getJob(c *call) (*api.Job, error) {
	summary, err := s.findJob(c.PathValue("jid"))
	if err != nil {
		return nil, err
	}
	return describe(summary), nil
}

// findJob takes JID or JID@ORIGIN. A bare id means the master's own job, or else
// the only one that has it.
func (s *Server) findJob(text string) (store.Summary, error) {
	key, err := jobs.ParseKey(text)
	if err != nil {
		return store.Summary{}, api.Errorf(api.CodeInvalid, "%v", err)
	}
	summary, err := s.Store.Job(key)
	if !errors.Is(err, store.ErrNotFound) {
		return summary, err
	}
	others, err := s.Store.Origins(key.ID)
	switch {
	case err != nil:
		return summary, err
	case key.Origin != "" || len(others) == 0:
		return summary, api.Errorf(api.CodeNotFound, "there is no job %s: see `ctl job list` for those that are kept", key)
	case len(others) > 1:
		return summary, api.Errorf(api.CodeInvalid, "%d minions have a job %s: name one, as in %s", len(others), key.ID, others[0])
	default:
		return s.Store.Job(others[0])
	}
}
