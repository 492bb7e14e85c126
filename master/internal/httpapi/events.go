package httpapi

import (
	"time"

	"brine/internal/api"
	"brine/internal/value"
	"brine/master/internal/operator"
)

func (s *Server) streamEvents(c *call) error {
	parameters := c.URL.Query()
	filter := operator.EventFilter{Match: parameters["match"]}
	if text := parameters.Get("since"); text != "" {
		var err error
		if filter.Since, err = time.Parse(time.RFC3339, text); err != nil {
			return api.Errorf(api.CodeInvalid, "since must be a time such as 2031-04-05T06:07:08Z")
		}
	}
	listener, err := s.Calls.ListenFor(c.operator, filter)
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
