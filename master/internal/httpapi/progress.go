package httpapi

import (
	"brine/internal/api"
)

// maxCallName is ample for a random name.
const maxCallName = 64

// serving records a named request as in progress, until the function that it returns is called.
func (s *Server) serving(c *call) (done func()) {
	name := c.Header.Get(api.CallHeader)
	if name == "" || len(name) > maxCallName {
		return func() {}
	}
	s.inProgress.Store(name, c)
	return func() { s.inProgress.CompareAndDelete(name, c) }
}

// showCall needs no right, since only the client that chose a request's name knows it.
func (s *Server) showCall(c *call) error {
	if _, found := s.inProgress.Load(c.PathValue("name")); !found {
		return api.Errorf(api.CodeNotFound, "this master is serving no request of that name")
	}
	return nil
}
