package saltapi

import (
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"brine/internal/api"
	"brine/internal/output"
	"brine/internal/value"
	"brine/master/internal/operator"
)

const (
	// stalledReader is how long a client may take to read writeSize bytes.
	stalledReader = time.Minute
	writeSize     = 64 << 10
)

// statusError is a refusal that has an HTTP status but no api.Code.
type statusError struct {
	status  int
	message string
}

func (e *statusError) Error() string { return e.message }

func refuse(status int, format string, args ...any) error {
	return &statusError{status, fmt.Sprintf(format, args...)}
}

// wantsYAML picks the format of the answer. JSON wins over YAML of the same weight, unless it is only implied by a
// wildcard.
func wantsYAML(accept []string) (bool, error) {
	header := strings.TrimSpace(strings.Join(accept, ","))
	var json, yaml, wildcard float64
	for item := range strings.SplitSeq(header, ",") {
		mediaType, parameters, _ := mime.ParseMediaType(item)
		weight, err := strconv.ParseFloat(parameters["q"], 64)
		if err != nil {
			weight = 1
		}
		switch {
		case mediaType == "*/*" || mediaType == "application/*":
			wildcard = max(wildcard, weight)
		case formatOf(mediaType) == jsonFormat:
			json = max(json, weight)
		case formatOf(mediaType) == yamlFormat:
			yaml = max(yaml, weight)
		}
	}
	if header != "" && max(json, yaml, wildcard) <= 0 {
		return false, refuse(http.StatusNotAcceptable,
			"the Accept header must allow application/json or application/x-yaml")
	}
	return yaml > json && yaml >= wildcard, nil
}

// pacedWriter drops a client that stops reading, however long the answer is.
type pacedWriter struct {
	writer  io.Writer
	control *http.ResponseController
}

func (w pacedWriter) Write(data []byte) (written int, err error) {
	for part := range slices.Chunk(data, writeSize) {
		_ = w.control.SetWriteDeadline(time.Now().Add(stalledReader))
		n, err := w.writer.Write(part)
		if written += n; err != nil {
			return written, err
		}
	}
	return written, nil
}

// flush leaves no deadline running, since a stream may now be quiet or the connection serve another request.
func (w pacedWriter) flush() error {
	_ = w.control.SetWriteDeadline(time.Now().Add(stalledReader))
	err := w.control.Flush()
	if err == nil {
		_ = w.control.SetWriteDeadline(time.Time{})
	}
	return err
}

func (c *call) begin(status int, contentType string) pacedWriter {
	c.writer.Header().Set("Content-Type", contentType)
	c.writer.WriteHeader(status)
	return pacedWriter{c.writer, http.NewResponseController(c.writer)}
}

func (c *call) contentType() string {
	if c.yaml {
		return "application/x-yaml"
	}
	return "application/json"
}

// answer ends a request. A failure to write means that the client has gone, so there is nobody to tell.
func (c *call) answer(status int, body value.Value) error {
	out := c.begin(status, c.contentType())
	if c.yaml {
		_ = output.Style{Format: output.YAML}.Write(out, body)
	} else {
		_, _ = out.Write(append(value.AppendJSON(nil, body, -1), '\n'))
	}
	_ = out.flush()
	return nil
}

func returning(results ...value.Value) *value.Map {
	return value.NewMap().Set("return", value.NewList(results...))
}

// fail answers in JSON, whatever the client accepts.
func (c *call) fail(err error) {
	failure := operator.Classify(err)
	status := failure.Status()
	if refusal, ok := errors.AsType[*statusError](err); ok {
		failure.Code, status = api.CodeInvalid, refusal.status
	}
	switch {
	case failure.Code == api.CodeNoMatch:
		status = http.StatusNotFound
	case failure.Code == api.CodeUnauthenticated:
		c.writer.Header().Set("WWW-Authenticate", "Bearer")
	case failure.Code == api.CodeInternal && c.request.Context().Err() == nil:
		c.calls.Log.Warn().Err(err).Str("route", c.request.Pattern).Msg("an API call failed")
	}
	body := value.NewMap().Set("status", value.Int(status)).Set("code", value.Text(failure.Code)).
		Set("return", value.TextOrBytes(failure.Message))
	if partial, ok := errors.AsType[*partialError](err); ok {
		body.Set("completed", partial.completed)
	}
	c.yaml = false
	_ = c.answer(status, body)
}
