// Package saltapi serves the routes of Salt's REST API, for clients such as pepper and SaltGUI. It translates them
// into the same calls that /v1 makes, so both have the same rights and audit records. New returns the handler, and
// docs/reference/salt-api.md describes the routes.
package saltapi

import (
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"brine/internal/api"
	"brine/master/internal/gate"
	"brine/master/internal/operator"
	"brine/master/internal/runner"
)

// Route is a pattern of http.ServeMux.
type Route struct {
	Pattern string
	// Public says that the route takes no token: it tells nothing, or its body has the credentials.
	Public bool
}

type route struct {
	Route
	limit  bodyLimit
	handle func(*call) error
}

const eventsPattern = "GET /events"

func routes() []route {
	const public, private = true, false
	return []route{
		{Route{"GET /{$}", public}, tinyBody, (*call).welcome},
		{Route{"GET /login", public}, tinyBody, (*call).askForLogin},
		{Route{"POST /login", public}, tinyBody, (*call).login},
		{Route{"POST /token", public}, tinyBody, (*call).issueToken},
		{Route{"POST /run", public}, strangersBody, (*call).runWithCredentials},
		{Route{"POST /logout", private}, tinyBody, (*call).logout},
		{Route{"POST /{$}", private}, commandBody, (*call).runCommands},
		{Route{"GET /minions", private}, tinyBody, (*call).showMinions},
		{Route{"GET /minions/{id}", private}, tinyBody, (*call).showMinions},
		{Route{"POST /minions", private}, commandBody, (*call).startJobs},
		{Route{"GET /jobs", private}, tinyBody, (*call).listJobs},
		{Route{"GET /jobs/{jid}", private}, tinyBody, (*call).showJob},
		{Route{"GET /keys", private}, tinyBody, (*call).listKeys},
		{Route{"GET /keys/{id}", private}, tinyBody, (*call).showKey},
		{Route{"POST /keys", private}, tinyBody, (*call).generateKey},
		{Route{eventsPattern, private}, tinyBody, (*call).streamEvents},
		{Route{"POST /hook", private}, hookBody, (*call).postHook},
		{Route{"POST /hook/{name...}", private}, hookBody, (*call).postHook},
		{Route{"GET /stats", private}, tinyBody, (*call).showStats},
	}
}

// Routes lists what the handler serves.
func Routes() (all []Route) {
	for _, each := range routes() {
		all = append(all, each.Route)
	}
	return all
}

type server struct {
	calls          *operator.Service
	runners        *runner.Executor
	mux            *http.ServeMux
	started        time.Time
	current, total atomic.Int64
}

// call is one request.
type call struct {
	*server
	request *http.Request
	writer  http.ResponseWriter
	// operator has no rights on a public route, until its handler has checked credentials.
	operator gate.Principal
	body     []byte
	limit    bodyLimit
	yaml     bool
}

// New returns the handler for the pattern "/".
func New(calls *operator.Service, runners *runner.Executor) http.Handler {
	s := &server{calls: calls, runners: runners, mux: http.NewServeMux(), started: time.Now()}
	methods := map[string][]string{}
	for _, each := range routes() {
		s.handle(each.Pattern, each.serve)
		method, path, _ := strings.Cut(each.Pattern, " ")
		if methods[path] = append(methods[path], method); method == http.MethodGet {
			methods[path] = append(methods[path], http.MethodHead)
		}
	}
	for path, allowed := range methods {
		list := strings.Join(slices.Sorted(slices.Values(allowed)), ", ")
		s.handle(path, func(c *call) error {
			c.writer.Header().Set("Allow", list)
			return refuse(http.StatusMethodNotAllowed, "this route takes only %s", list)
		})
	}
	s.handle("/", func(*call) error {
		return api.Errorf(api.CodeNotFound, "there is no such route: Salt's are /, /login, /logout, /run, /minions, "+
			"/jobs, /keys, /events, /hook and /stats")
	})
	return s
}

func (s *server) handle(pattern string, serve func(*call) error) {
	s.mux.HandleFunc(pattern, func(writer http.ResponseWriter, request *http.Request) {
		c := &call{server: s, request: request, writer: writer}
		if err := serve(c); err != nil {
			c.fail(err)
		}
	})
}

func (s *server) ServeHTTP(writer http.ResponseWriter, request *http.Request) {
	s.total.Add(1)
	s.current.Add(1)
	defer s.current.Add(-1)
	// Salt takes /login/ for /login.
	if path := request.URL.Path; len(path) > 1 && strings.HasSuffix(path, "/") {
		request = request.Clone(request.Context())
		request.URL.Path, request.URL.RawPath = strings.TrimSuffix(path, "/"), ""
	}
	s.mux.ServeHTTP(writer, request)
}

func (r route) serve(c *call) (err error) {
	if !r.Public {
		if c.operator, err = c.admit(); err != nil {
			return err
		}
	}
	if r.Pattern != eventsPattern && !c.isBrowserAtRoot() {
		if c.yaml, err = wantsYAML(c.request.Header.Values("Accept")); err != nil {
			return err
		}
	}
	if err := c.readBody(r.limit); err != nil {
		return err
	}
	// Check again, since a client can delay its body until after its token has been revoked.
	if !r.Public && len(c.body) > 0 {
		if c.operator, err = c.admit(); err != nil {
			return err
		}
	}
	return r.handle(c)
}

func (c *call) admit() (gate.Principal, error) {
	// A browser's EventSource cannot set a header.
	if c.request.Pattern == eventsPattern {
		for _, name := range []string{"token", "salt_token"} {
			if secret := c.request.URL.Query().Get(name); secret != "" {
				return c.calls.Gate.AdmitToken(c.request, secret)
			}
		}
	}
	return c.calls.Gate.Admit(c.request)
}
