package httpapi

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"reflect"
	"strings"
	"time"

	"brine/internal/api"
	"brine/master/internal/gate"
)

func writeJSON[Body any](writer http.ResponseWriter, status int, body Body) {
	writer.Header().Set("Content-Type", jsonMedia)
	writer.WriteHeader(status)
	// A failure here means that the client has gone.
	_ = json.NewEncoder(writer).Encode(body)
}

// The media types of bodies.
const (
	jsonMedia   = "application/json"
	streamMedia = "application/x-ndjson"
	bytesMedia  = "application/octet-stream"
	tarMedia    = "application/x-tar"
)

// handler serves a route, and says what it takes and gives, for the OpenAPI file.
type handler struct {
	serve          func(*call) error
	request, reply body
}

type body struct {
	media string
	// schema is nil unless it is JSON.
	schema reflect.Type
}

func jsonOf[Body any]() body { return body{jsonMedia, reflect.TypeFor[Body]()} }

// streams adapts a handler that writes lines.
func streams[Line any](serve func(*call) error) handler {
	return handler{serve: serve, reply: body{streamMedia, reflect.TypeFor[Line]()}}
}

// sends adapts a handler that writes something other than JSON.
func sends(media string, serve func(*call) error) handler {
	return handler{serve: serve, reply: body{media: media}}
}

// answer adapts a handler that has no request body.
func answer[Reply any](handle func(*call) (Reply, error)) handler {
	return handler{reply: jsonOf[Reply](), serve: func(c *call) error {
		reply, err := handle(c)
		if err == nil {
			c.awaitReader()
			writeJSON(c.writer, http.StatusOK, reply)
		}
		return err
	}}
}

// show adapts a call that takes nothing but its caller.
func show[Reply any](handle func(gate.Principal) (Reply, error)) handler {
	return answer(func(c *call) (Reply, error) { return handle(c.operator) })
}

// act adapts a handler that returns no body.
func act(handle func(*call) error) handler {
	return answer(func(c *call) (api.Empty, error) { return api.Empty{}, handle(c) })
}

// pass adapts a call that takes its caller and the request's body.
func pass[Request, Reply any](handle func(gate.Principal, *Request) (Reply, error)) handler {
	return exchange(func(c *call, request *Request) (Reply, error) { return handle(c.operator, request) })
}

// passWithin is pass for a call that ends with its request.
func passWithin[Request, Reply any](handle func(context.Context, gate.Principal, *Request) (Reply, error)) handler {
	return exchange(func(c *call, request *Request) (Reply, error) { return handle(c.Context(), c.operator, request) })
}

// exchange adapts a handler that has a request body. A field that the master does not know
// is an error: ignoring a newer client's limit on a job would widen the job.
func exchange[Request, Reply any](handle func(*call, *Request) (Reply, error)) handler {
	return answer(func(c *call) (reply Reply, err error) {
		var request Request
		err = decodeStrictly(http.MaxBytesReader(c.writer, c.Body, maxBody), &request)
		if large, ok := errors.AsType[*http.MaxBytesError](err); ok {
			return reply, api.Errorf(api.CodeInvalid, "this route takes a body of at most %d KiB", large.Limit>>10)
		} else if err != nil {
			return reply, api.Errorf(api.CodeInvalid, "the request is not the JSON that this route takes: %v", err)
		}
		// Check again, since a client can delay its body until after its token has been revoked.
		if c.admittedBy != nil {
			if c.operator, err = c.admittedBy.Admit(c.Request); err != nil {
				return reply, err
			}
		}
		_ = http.NewResponseController(c.writer).SetReadDeadline(time.Time{})
		return handle(c, &request)
	}).taking(jsonOf[Request]())
}

func (h handler) taking(request body) handler {
	h.request = request
	return h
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
