package httpapi

import (
	"context"

	"brine/internal/api"
	"brine/internal/value"
)

func (s *Server) streamEvents(c *call) error {
	reader, out := s.Events.Follow(), openStream[api.Event](c)
	defer out.close()
	// The first line tells the client that it will miss nothing from here on.
	out.send(&api.Event{})
	for out.flush() && c.Context().Err() == nil {
		ctx, cancel := context.WithTimeout(c.Context(), api.StreamHeartbeat)
		events, missed, err := reader.Read(ctx)
		cancel()
		if err != nil {
			out.send(&api.Event{})
		}
		if missed > 0 {
			out.send(&api.Event{Tag: api.GapTag, Data: value.AppendJSON(nil, value.NewMap().Set("missed", value.Int(missed)), -1)})
		}
		for _, event := range events {
			out.send(&api.Event{Tag: event.Tag, Data: value.AppendJSON(nil, event.Data(), -1)})
		}
	}
	return nil
}
