package httpapi

import (
	"bytes"
	"cmp"
	"encoding/json"
	"flag"
	"maps"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"brine/internal/api"
	"brine/internal/output"
	"brine/internal/value"
)

var update = flag.Bool("update", false, "rewrite the OpenAPI file from the routes")

const openAPIFile = "../../../docs/openapi.yaml"

func object(pairs ...string) *value.Map {
	all := value.NewMap()
	for pair := range slices.Chunk(pairs, 2) {
		all.Set(pair[0], value.Text(pair[1]))
	}
	return all
}

// schemas has those of the named types that have been met.
type schemas map[string]*value.Map

func (all schemas) of(t reflect.Type) *value.Map {
	switch t {
	case reflect.TypeFor[time.Time]():
		return object("type", "string", "format", "date-time")
	case reflect.TypeFor[json.RawMessage]():
		return object()
	case reflect.TypeFor[[]byte]():
		return object("type", "string", "contentEncoding", "base64")
	}
	switch t.Kind() {
	case reflect.Pointer:
		return all.of(t.Elem())
	case reflect.Slice:
		return object("type", "array").Set("items", all.of(t.Elem()))
	case reflect.Map:
		return object("type", "object").Set("additionalProperties", all.of(t.Elem()))
	case reflect.Struct:
		if all[t.Name()] == nil {
			all[t.Name()] = object("type", "object")
			all[t.Name()].Set("properties", all.properties(t))
		}
		return object("$ref", "#/components/schemas/"+t.Name())
	default:
		return object("type", cmp.Or(map[reflect.Kind]string{reflect.String: "string", reflect.Bool: "boolean", reflect.Float64: "number"}[t.Kind()], "integer"))
	}
}

func (all schemas) properties(t reflect.Type) *value.Map {
	properties := object()
	for _, field := range reflect.VisibleFields(t) {
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name == "" || name == "-" {
			continue
		}
		schema := all.of(field.Type)
		if field.Type.Kind() == reflect.Pointer && options == "" {
			schema = object().Set("anyOf", value.NewList(schema, object("type", "null")))
		}
		properties.Set(name, schema)
	}
	return properties
}

func (all schemas) content(b body) *value.Map {
	schema := object("type", "string", "contentMediaType", b.media)
	if b.schema != nil {
		schema = all.of(b.schema)
	}
	return object().Set(b.media, object().Set("schema", schema))
}

func (all schemas) operation(r route, path string) *value.Map {
	operation, parameters := object("summary", r.help), value.NewList()
	for _, name := range regexp.MustCompile(`\{(\w+)\}`).FindAllStringSubmatch(path, -1) {
		parameters.Items = append(parameters.Items, object("name", name[1], "in", "path").Set("required", value.Bool(true)).Set("schema", object("type", "string")))
	}
	for _, parameter := range r.query {
		parameters.Items = append(parameters.Items,
			object("name", parameter.name, "in", "query", "description", parameter.help).Set("schema", object("type", parameter.kind)))
	}
	if len(parameters.Items) > 0 {
		operation.Set("parameters", parameters)
	}
	if r.public {
		operation.Set("security", value.NewList())
	}
	if r.request.media != "" {
		operation.Set("requestBody", object().Set("required", value.Bool(true)).Set("content", all.content(r.request)))
	}
	done := "Done."
	if r.reply.media == streamMedia {
		done = "A stream, with one such object on each line. An empty one is a heartbeat."
	}
	return operation.Set("responses", object().
		Set("200", object("description", done).Set("content", all.content(r.reply))).
		Set("default", object("$ref", "#/components/responses/Error")))
}

func describeRoutes() *value.Map {
	all, paths := schemas{}, object()
	for _, r := range new(Server).routes() {
		method, path, _ := strings.Cut(r.pattern, " ")
		if _, seen := paths.Get(path); !seen {
			paths.Set(path, object())
		}
		operations, _ := paths.Get(path)
		operations.(*value.Map).Set(strings.ToLower(method), all.operation(r, path))
	}
	failure := object("description", "The call was refused, or failed.").Set("content", all.content(jsonOf[api.Error]()))
	named := object()
	for _, name := range slices.Sorted(maps.Keys(all)) {
		named.Set(name, all[name])
	}
	return object("openapi", "3.1.0").
		Set("info", object("title", "Brine", "version", "1", "description", "The master's API. `make generate` writes this file from its routes.")).
		Set("security", value.NewList(object().Set("token", value.NewList()))).
		Set("paths", paths).
		Set("components", object().Set("securitySchemes", object().Set("token", object("type", "http", "scheme", "bearer"))).
			Set("responses", object().Set("Error", failure)).Set("schemas", named))
}

func TestOpenAPIIsCurrent(t *testing.T) {
	var want bytes.Buffer
	if err := (output.Style{Format: output.YAML, Indent: new(2)}).Write(&want, describeRoutes()); err != nil {
		t.Fatal(err)
	}
	if *update {
		if err := os.WriteFile(openAPIFile, want.Bytes(), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if got, _ := os.ReadFile(openAPIFile); !bytes.Equal(got, want.Bytes()) {
		t.Errorf("%s differs from the routes: run `make generate`", openAPIFile)
	}
}
