package httpapi

import (
	"math"
	"strconv"
	"time"

	"brine/internal/api"
	"brine/jobs"
	"brine/master/internal/audit"
	"brine/master/internal/operator"
)

const (
	defaultListing = 50
	maxListing     = 10_000
)

func (c *call) number(name string, fallback, most int64) (int64, error) {
	text := c.URL.Query().Get(name)
	if text == "" {
		return fallback, nil
	}
	number, err := strconv.ParseInt(text, 10, 64)
	if err != nil || number < 1 || number > most {
		return 0, api.Errorf(api.CodeInvalid, "the %s must be a number from 1 to %d", name, most)
	}
	return number, nil
}

func (s *Server) listJobs(c *call) ([]*api.Job, error) {
	limit, err := c.number("limit", defaultListing, maxListing)
	if err != nil {
		return nil, err
	}
	parameters := c.URL.Query()
	return s.Calls.Jobs(c.Context(), c.operator, operator.JobQuery{
		Limit: int(limit), Before: parameters.Get("before"), Active: parameters.Get("active") == "true",
		Minion: jobs.MinionID(parameters.Get("minion")),
	})
}

func (s *Server) readAudit(c *call) (page api.AuditPage, err error) {
	parameters := c.URL.Query()
	query := audit.Query{
		User: parameters.Get("user"), Action: parameters.Get("action"),
		Minion: parameters.Get("minion"), Outcome: parameters.Get("outcome"),
	}
	limit, err := c.number("limit", defaultListing, maxListing)
	if query.Limit = int(limit); err != nil {
		return page, err
	}
	if query.Before, err = c.number("before", 0, math.MaxInt64); err != nil {
		return page, err
	}
	if text := parameters.Get("since"); text != "" {
		if query.Since, err = time.Parse(time.RFC3339, text); err != nil {
			return page, api.Errorf(api.CodeInvalid, "since must be a time such as 2031-04-05T06:07:08Z")
		}
	}
	return s.Calls.ReadAudit(c.operator, query)
}
