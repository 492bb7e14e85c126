package httpapi

import (
	"net/http"
	"time"
)

// download passes each write straight on to a client.
type download struct {
	writer http.ResponseWriter
	begun  bool
}

func (d *download) Write(data []byte) (int, error) {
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
	out := &download{writer: c.writer}
	err := s.Calls.Backup(c.operator, out)
	if err != nil && out.begun {
		s.Log.Error().Err(err).Msg("a backup failed")
		// Only a broken connection tells the client that what it has is not whole.
		panic(http.ErrAbortHandler)
	}
	return err
}
