package httpapi

import (
	"io"
	"net/http"
	"time"

	"brine/internal/api"
	"brine/jobs"
	"brine/master/internal/gate"
)

// pacedReader gives each read of a body that may be huge a deadline of its own.
type pacedReader struct {
	io.Reader
	call   *call
	extend func(time.Time) error
}

func (r pacedReader) Read(into []byte) (int, error) {
	if err := gate.Lapsed(r.call.Context()); err != nil {
		return 0, err
	}
	_ = r.extend(time.Now().Add(bodyTimeout))
	return r.Reader.Read(into)
}

func (s *Server) createTransfer(c *call) (api.Transfer, error) {
	control := http.NewResponseController(c.writer)
	transfer, err := s.Calls.Stage(c.operator, pacedReader{c.Body, c, control.SetReadDeadline})
	if err == nil {
		_ = control.SetReadDeadline(time.Time{})
	}
	return transfer, err
}

func (s *Server) sendStagedFile(c *call) error {
	file, err := s.Calls.StagedFile(c.operator, c.PathValue("id"), jobs.MinionID(c.PathValue("minion")))
	if err != nil {
		return err
	}
	defer file.Close()
	control := http.NewResponseController(c.writer)
	c.writer.Header().Set("Content-Type", bytesMedia)
	// The client checks the hash, and so notices a body that ends early.
	_, _ = io.Copy(c.writer, pacedReader{file, c, control.SetWriteDeadline})
	_ = control.SetWriteDeadline(time.Time{})
	return nil
}
