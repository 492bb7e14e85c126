// Package console serves the web console: files that hold nothing of the fleet,
// and that call /v1 from the browser as any other client does.
package console

import (
	"embed"
	"encoding/json"
	"net/http"
	"path"
	"strings"
	"sync"

	"brine/internal/catalog"
)

const (
	root = "/console/"
	// Pattern is where Handler belongs.
	Pattern = "GET " + root

	policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; " +
		"trusted-types 'none'"
)

//go:embed static
var static embed.FS

// Handler returns the console. It needs no credentials.
func Handler() http.Handler { return http.HandlerFunc(serve) }

func serve(writer http.ResponseWriter, request *http.Request) {
	header := writer.Header()
	header.Set("Content-Security-Policy", policy)
	header.Set("Referrer-Policy", "no-referrer")
	header.Set("Cross-Origin-Opener-Policy", "same-origin")
	header.Set("Cross-Origin-Resource-Policy", "same-origin")
	name := strings.TrimPrefix(request.URL.Path, root)
	if name == "" {
		name = "index.html"
	}
	content, err := read(name)
	if err != nil {
		http.Error(writer, "the console has no such file: it starts at "+root, http.StatusNotFound)
		return
	}
	header.Set("Content-Type", contentType(name))
	_, _ = writer.Write(content)
}

func read(name string) ([]byte, error) {
	if name != "functions.json" {
		return static.ReadFile("static/" + name)
	}
	return encodedFunctions()
}

// encodedFunctions is shared by all requests, since any stranger can ask for it.
var encodedFunctions = sync.OnceValues(func() ([]byte, error) {
	return json.Marshal(catalog.Functions().Entries())
})

// contentType does not ask package mime, which the host's tables can mislead:
// a browser refuses a module of the wrong type.
func contentType(name string) string {
	switch path.Ext(name) {
	case ".html":
		return "text/html; charset=utf-8"
	case ".js":
		return "text/javascript; charset=utf-8"
	case ".css":
		return "text/css; charset=utf-8"
	case ".svg":
		return "image/svg+xml"
	case ".json":
		return "application/json"
	default:
		return "application/octet-stream"
	}
}
