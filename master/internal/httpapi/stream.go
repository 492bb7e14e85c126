package httpapi

import (
	"bufio"
	"encoding/json"
	"net/http"
	"time"
)

// stalledReader is how long a client may leave a stream unread, as a pager does.
// ctl reconnects after that, and misses nothing of a job.
const stalledReader = 10 * time.Minute

// stream writes lines of JSON. After the first failure it writes nothing.
type stream[Line any] struct {
	control  *http.ResponseController
	buffer   *bufio.Writer
	encoder  *json.Encoder
	extended time.Time
	failed   bool
}

func openStream[Line any](c *call) *stream[Line] {
	c.writer.Header().Set("Content-Type", streamMedia)
	s := &stream[Line]{control: http.NewResponseController(c.writer), buffer: bufio.NewWriterSize(c.writer, 32<<10)}
	s.encoder = json.NewEncoder(s.buffer)
	s.encoder.SetEscapeHTML(false)
	return s
}

func (s *stream[Line]) extend() {
	if now := time.Now(); now.Sub(s.extended) > time.Second {
		s.extended = now
		_ = s.control.SetWriteDeadline(now.Add(stalledReader))
	}
}

func (s *stream[Line]) send(line *Line) {
	s.extend()
	s.failed = s.failed || s.encoder.Encode(line) != nil
}

// flush reports whether the client is still there.
func (s *stream[Line]) flush() bool {
	s.extend()
	s.failed = s.failed || s.buffer.Flush() != nil || s.control.Flush() != nil
	return !s.failed
}

// close lets the connection serve another request.
func (s *stream[Line]) close() {
	s.flush()
	_ = s.control.SetWriteDeadline(time.Time{})
}
