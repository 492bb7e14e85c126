package httpapi

import (
	"encoding/json"
	"slices"

	"brine/internal/api"
	"brine/internal/value"
	"brine/jobs"
	"brine/master/internal/gate"
	"brine/master/internal/keys"
)

type route struct {
	pattern, help string
	handler
	query []parameter
	// public marks a route that is not behind the gate.
	public bool
}

// parameter is one of a URL's query. kind is a type of JSON Schema.
type parameter struct{ name, kind, help string }

func at(pattern, help string, serve handler, query ...parameter) route {
	return route{pattern: pattern, help: help, handler: serve, query: query}
}

func public(r route) route {
	r.public = true
	return r
}

// routes is the whole API.
func (s *Server) routes() []route {
	return slices.Concat(s.jobRoutes(), s.fleetRoutes(), s.transferRoutes(), s.accessRoutes(), []route{
		at("GET /v1/backup", "Take a backup.", sends(tarMedia, s.backUp)),
		at("GET /v1/calls/{name}", "Learn whether the request with this Brine-Call header is being served.",
			act(s.showCall)),
		public(at("GET /healthz", "Learn whether the master can take work.", answer(s.health))),
		at("GET /metrics", "Read the metrics, as Prometheus does.", sends("text/plain", s.metrics)),
	})
}

var limit = parameter{"limit", "integer", "How many: 50 by default, at most 10,000."}

func (s *Server) jobRoutes() []route {
	calls := s.Calls
	return []route{
		at("POST /v1/jobs", "Start a job. It is stored before it is sent.", passWithin(calls.Submit)),
		at("GET /v1/jobs", "List jobs, newest first.", answer(s.listJobs), limit,
			parameter{"before", "string", "Start after this job."},
			parameter{"active", "boolean", "Leave out the jobs that are done."},
			parameter{"minion", "string", "Only the jobs with this target, each with that target's state alone."}),
		at("GET /v1/jobs/{jid}", "Describe a job.", answer(func(c *call) (*api.Job, error) {
			return calls.Job(c.operator, c.PathValue("jid"))
		})),
		at("GET /v1/jobs/{jid}/targets", "Read a job's targets: first job and minions, then a target for each change, "+
			"then end or error.", streams[api.Update](s.streamTargets),
			parameter{"wait", "boolean", "Go on until no target is open."},
			parameter{"follow", "boolean", "Add live output."},
			parameter{"ended", "boolean", "Leave out the targets that are open."}),
		at("POST /v1/jobs/{jid}/cancel", "Stop a job wherever it has not ended.",
			answer(func(c *call) (api.Cancellation, error) {
				return calls.Cancel(c.operator, c.PathValue("jid"))
			})),
		at("POST /v1/jobs/{jid}/retry", "Run a job again where it has not succeeded.",
			exchange(func(c *call, request *api.Retry) (*api.Receipt, error) {
				return calls.Retry(c.Context(), c.operator, c.PathValue("jid"), request)
			})),
		at("POST /v1/preview", "Learn who would get a job.", passWithin(calls.Preview)),
		at("POST /v1/runners", "Run a function on the master.", exchange(s.run)),
		at("POST /v1/runner-jobs", "Start a function on the master as a job, and do not wait for it.",
			exchange(s.startRunner)),
		at("GET /v1/events", "Read events.", streams[api.Event](s.streamEvents),
			parameter{"match", "string", "Only tags that fit this glob. It may be repeated."},
			parameter{"since", "string", "Start with the events from this time on, in RFC 3339."}),
	}
}

func (s *Server) fleetRoutes() []route {
	calls := s.Calls
	return []route{
		at("GET /v1/minions", "List the accepted minions, and how they stand.", show(calls.Minions)),
		at("GET /v1/minions/{id}/grains", "Read the grains that a minion last sent.", answer(s.grains)),
		at("GET /v1/grains/pending", "List the changes of grains that are not approved.", show(calls.PendingGrains)),
		at("POST /v1/grains/approve", "Approve all of these changes of grains, or none.", pass(calls.ApproveGrains)),
		at("GET /v1/keys", "List the minions' keys.", show(calls.Keys)),
		at("POST /v1/keys/accept", "Accept all of these keys, or none.", s.changeKeys(keys.Accept)),
		at("POST /v1/keys/reject", "Reject all of these keys, or none.", s.changeKeys(keys.Reject)),
		at("POST /v1/keys/delete", "Delete all of these keys, or none.", s.changeKeys(keys.Delete)),
		at("GET /v1/join-tokens", "List the valid join tokens.", show(calls.JoinTokens)),
		at("POST /v1/join-tokens", "Make a join token.", pass(calls.IssueJoinToken)),
		at("DELETE /v1/join-tokens/{name}", "Revoke a join token.", act(func(c *call) error {
			return calls.RevokeJoinToken(c.operator, c.PathValue("name"))
		})),
		at("GET /v1/master-keys", "List the master's keys, and who needs the old ones.", show(calls.MasterKeys)),
		at("POST /v1/master-keys/rotate", "Give the master a new key.", show(calls.Rotate)),
		at("POST /v1/master-keys/retire", "Destroy an old key of the master.", pass(calls.Retire)),
	}
}

func (s *Server) transferRoutes() []route {
	calls := s.Calls
	return []route{
		at("POST /v1/transfers", "Stage what a copy is to send.",
			answer(s.createTransfer).taking(body{media: bytesMedia})),
		at("GET /v1/transfers/{id}", "Learn how far a copy has come.", answer(func(c *call) (api.Transfer, error) {
			return calls.Transfer(c.operator, c.PathValue("id"))
		})),
		at("DELETE /v1/transfers/{id}", "Remove a copy's files.", act(func(c *call) error {
			return calls.DeleteTransfer(c.operator, c.PathValue("id"))
		})),
		at("GET /v1/transfers/{id}/files/{minion}", "Read the file that a minion has sent.",
			sends(bytesMedia, s.sendStagedFile)),
		at("DELETE /v1/transfers/{id}/files/{minion}", "Remove the file that a minion has sent.",
			act(func(c *call) error {
				return calls.DropStagedFile(c.operator, c.PathValue("id"), jobs.MinionID(c.PathValue("minion")))
			})),
	}
}

func (s *Server) accessRoutes() []route {
	return []route{
		public(at("POST /v1/login", "Start a session.", exchange(s.login))),
		at("POST /v1/logout", "Revoke the token of this call.", act(func(c *call) error {
			return s.Gate.Logout(c.operator)
		})),
		at("GET /v1/whoami", "Describe the caller.", show(func(p gate.Principal) (api.Identity, error) {
			return p.Identity(), nil
		})),
		at("GET /v1/users", "List the users.", show(s.Gate.Users)),
		at("POST /v1/users", "Add a user.", exchange(func(c *call, user *api.NewUser) (api.User, error) {
			return s.Gate.AddUser(c.operator, *user)
		})),
		at("POST /v1/users/{name}", "Change a user's roles or password.",
			exchange(func(c *call, change *api.UserChange) (api.User, error) {
				return s.Gate.ChangeUser(c.operator, c.Request, c.PathValue("name"), *change)
			})),
		at("DELETE /v1/users/{name}", "Delete a user.", act(func(c *call) error {
			return s.Gate.DeleteUser(c.operator, c.PathValue("name"))
		})),
		at("GET /v1/tokens", "List the caller's tokens, or for an administrator everyone's.", show(s.Gate.Tokens)),
		at("POST /v1/tokens", "Make an API token.",
			exchange(func(c *call, request *api.AccessTokenRequest) (api.AccessToken, error) {
				return s.Gate.IssueToken(c.operator, *request)
			})),
		at("DELETE /v1/tokens/{name}", "Revoke a token.", act(func(c *call) error {
			return s.Gate.RevokeToken(c.operator, c.PathValue("name"))
		})),
		at("GET /v1/audit", "Read the audit log, newest first.", answer(s.readAudit), limit,
			parameter{"before", "integer", "The last page's before."},
			parameter{"since", "string", "A time in RFC 3339."},
			parameter{"user", "string", "A glob."}, parameter{"action", "string", "A glob."},
			parameter{"minion", "string", "A glob."},
			parameter{"outcome", "string", "allowed, refused or failed."}),
	}
}

func unknownRoute(c *call) error {
	return api.Errorf(api.CodeNotFound, "the master has no route %s %.200q: it may be older than this client", c.Method,
		c.URL.Path)
}

func (s *Server) login(c *call, request *api.Login) (api.AccessToken, error) {
	_, session, err := s.Gate.Login(c.Request, *request)
	return session, err
}

func (s *Server) changeKeys(action keys.Action) handler {
	return exchange(func(c *call, request *api.KeyChange) (api.KeysChanged, error) {
		return s.Calls.ChangeKeys(c.operator, action, request)
	})
}

func (s *Server) grains(c *call) (json.RawMessage, error) {
	grains, err := s.Calls.Grains(c.operator, jobs.MinionID(c.PathValue("id")))
	if err != nil {
		return nil, err
	}
	return value.AppendJSON(nil, grains, -1), nil
}
