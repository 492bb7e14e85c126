package httpapi

import (
	"brine/internal/api"
	"brine/internal/value"
	"brine/master/internal/operator"
)

func (s *Server) streamEvents(c *call) error {
	listener, err := s.Calls.Listen(c.operator)
	if err != nil {
		return err
	}
	out := openStream[api.Event](c)
	defer out.close()
	// The first line tells the client that it will miss nothing from here on.
	out.send(&api.Event{})
	for out.flush() && c.Context().Err() == nil {
		quiet := true
		listener.Next(c.Context(), func(event operator.Event) {
			out.send(&api.Event{Tag: event.Tag, Data: value.AppendJSON(nil, event.Data, -1)})
			quiet = false
		})
		if quiet {
			out.send(&api.Event{})
		}
	}
	return nil
}
