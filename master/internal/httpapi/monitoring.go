package httpapi

import (
	"brine/internal/api"
	"brine/master/internal/store"
)

// health is public, so it gives no details.
func (s *Server) health(*call) (api.Health, error) {
	if !s.Healthy() {
		return api.Health{}, api.Errorf(api.CodeUnavailable, "the master cannot write to its store")
	}
	return api.Health{Status: "ok"}, nil
}

func (s *Server) metrics(c *call) error {
	if !c.operator.MayReadMetrics() {
		return s.Gate.Deny(c.operator, store.Audit{Action: "metrics.read"}, "read the metrics")
	}
	c.awaitReader()
	s.Metrics().ServeHTTP(c.writer, c.Request)
	return nil
}
