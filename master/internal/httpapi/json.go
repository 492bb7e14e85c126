package httpapi

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"brine/internal/api"
)

func writeJSON[Body any](writer http.ResponseWriter, status int, body Body) {
	writer.Header().Set("Content-Type", "application/json")
	writer.WriteHeader(status)
	// A failure here means that the client has gone.
	_ = json.NewEncoder(writer).Encode(body)
}

// answer adapts a handler that has no request body.
func answer[Reply any](handle func(*call) (Reply, error)) func(*call) error {
	return func(c *call) error {
		reply, err := handle(c)
		if err == nil {
			writeJSON(c.writer, http.StatusOK, reply)
		}
		return err
	}
}

// exchange adapts a handler that has one. A field that the master does not know
// is an error: ignoring a newer client's limit on a job would widen the job.
func exchange[Request, Reply any](handle func(*call, *Request) (Reply, error)) func(*call) error {
	return answer(func(c *call) (reply Reply, err error) {
		control := http.NewResponseController(c.writer)
		_ = control.SetReadDeadline(time.Now().Add(bodyTimeout))
		var request Request
		if err := decodeStrictly(http.MaxBytesReader(c.writer, c.Body, maxBody), &request); err != nil {
			return reply, api.Errorf(api.CodeInvalid, "the request is not the JSON that this route takes, of at most %d bytes: %v", maxBody, err)
		}
		_ = control.SetReadDeadline(time.Time{})
		return handle(c, &request)
	})
}

func decodeStrictly[Request any](body io.Reader, into *Request) error {
	data, err := io.ReadAll(body)
	if err != nil {
		return err
	}
	// This refuses what follows the object. The decoder would take "TGT" for "tgt".
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(data, &fields); err != nil {
		return err
	}
	for name := range fields {
		if strings.Trim(name, "abcdefghijklmnopqrstuvwxyz_") != "" {
			return fmt.Errorf("unknown field %.40q", name)
		}
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	return decoder.Decode(into)
}
