package saltapi

import (
	"bytes"
	"errors"
	"io"
	"maps"
	"mime"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"brine/internal/api"
	"brine/internal/language/yamlvalue"
	"brine/internal/value"
)

type bodyLimit struct {
	bytes int64
	// marks bounds the size of a YAML body, as yamlvalue.Parser.MaxMarks does.
	marks int
}

var (
	tinyBody      = bodyLimit{16 << 10, 200}
	strangersBody = bodyLimit{64 << 10, 1000}
	hookBody      = bodyLimit{1 << 20, 20_000}
	commandBody   = bodyLimit{16 << 20, 100_000}
)

// bodyFormat is how a body is written.
type bodyFormat int

const (
	unknownFormat bodyFormat = iota
	jsonFormat
	// plainFormat is JSON that a browser's fetch has labelled text/plain.
	plainFormat
	formFormat
	yamlFormat
)

func formatOf(mediaType string) bodyFormat {
	switch mediaType {
	case "application/json":
		return jsonFormat
	case "", "text/plain":
		return plainFormat
	case "application/x-www-form-urlencoded":
		return formFormat
	case "application/x-yaml", "application/yaml", "text/yaml":
		return yamlFormat
	default:
		return unknownFormat
	}
}

func (c *call) format() bodyFormat {
	mediaType, _, _ := mime.ParseMediaType(c.request.Header.Get("Content-Type"))
	// curl -d labels every body as a form, whatever it holds.
	if body := bytes.TrimSpace(c.body); formatOf(mediaType) == formFormat && len(body) > 0 &&
		(body[0] == '{' || body[0] == '[') {
		return plainFormat
	}
	return formatOf(mediaType)
}

func (c *call) readBody(limit bodyLimit) (err error) {
	c.limit = limit
	c.body, err = io.ReadAll(http.MaxBytesReader(c.writer, c.request.Body, limit.bytes))
	if errors.As(err, new(*http.MaxBytesError)) {
		hint := ""
		if limit == strangersBody {
			hint = ": log in, and post it to /"
		}
		return refuse(http.StatusRequestEntityTooLarge, "this route takes a body of at most %d KiB%s", limit.bytes>>10,
			hint)
	}
	if err != nil {
		return api.Errorf(api.CodeInvalid, "the body did not arrive whole: %v", err)
	}
	// Clear the body's deadline, which would otherwise end a long call.
	_ = http.NewResponseController(c.writer).SetReadDeadline(time.Time{})
	return nil
}

// decodeBody gives an empty map for an empty body.
func (c *call) decodeBody() (decoded value.Value, err error) {
	if len(bytes.TrimSpace(c.body)) == 0 {
		return value.NewMap(), nil
	}
	name := "JSON"
	switch c.format() {
	case jsonFormat, plainFormat:
		decoded, err = value.ParseJSON(c.body)
	case formFormat:
		name = "a form"
		decoded, err = parseForm(string(c.body))
	case yamlFormat:
		name = "YAML"
		var tree *yamlvalue.Node
		parser := yamlvalue.Parser{MaxMarks: c.limit.marks, ReadOnce: true}
		if tree, err = parser.ParseTree(string(c.body)); err == nil {
			decoded = tree.Value
		}
	default:
		return nil, refuse(http.StatusUnsupportedMediaType,
			"the Content-Type must be application/json, application/x-www-form-urlencoded or application/x-yaml")
	}
	if err != nil {
		return nil, api.Errorf(api.CodeInvalid, "the body cannot be read as %s: %v", name, err)
	}
	return decoded, nil
}

// parseForm makes a list of a field that is repeated.
func parseForm(body string) (value.Value, error) {
	fields, err := url.ParseQuery(strings.TrimRight(body, "\r\n"))
	if errors.As(err, new(url.EscapeError)) {
		// The parser's error is not passed on: it quotes the body, which may hold a password.
		return nil, errors.New("a % must be written as %25")
	}
	form := value.NewMap()
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		items := value.NewList()
		for _, item := range fields[name] {
			items.Items = append(items.Items, value.TextOrBytes(item))
		}
		if len(items.Items) == 1 {
			form.Put(value.TextOrBytes(name), items.Items[0])
		} else {
			form.Put(value.TextOrBytes(name), items)
		}
	}
	return form, err
}
