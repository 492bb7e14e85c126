package httpapi

import (
	"net/http"
	"time"

	"brine/master/internal/gate"
)

// download passes each write straight on to a client.
type download struct {
	*call
	begun bool
}

func (d *download) Write(data []byte) (int, error) {
	if err := gate.Lapsed(d.Context()); err != nil {
		return 0, err
	}
	control := http.NewResponseController(d.writer)
	_ = control.SetWriteDeadline(time.Now().Add(stalledReader))
	d.begun = true
	n, err := d.writer.Write(data)
	if err == nil {
		err = control.Flush()
	}
	return n, err
}

func (s *Server) backUp(c *call) error {
	c.writer.Header().Set("Content-Type", tarMedia)
	c.writer.Header().Set("Connection", "close")
	out := &download{call: c}
	err := s.Calls.Backup(c.operator, out)
	if err != nil && out.begun {
		s.Log.Error().Err(err).Msg("a backup failed")
		// Breaking the connection is the only way to tell the client that the body is incomplete.
		panic(http.ErrAbortHandler)
	}
	return err
}
