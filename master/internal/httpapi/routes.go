package httpapi

import (
	"encoding/json"

	"brine/internal/api"
	"brine/internal/value"
	"brine/jobs"
	"brine/master/internal/fleet"
	"brine/master/internal/gate"
)

type route struct {
	pattern string
	handle  func(*call) error
}

// loginPattern is the one route that needs no credentials besides its body.
const loginPattern = "POST /v1/login"

// routes is the whole of /v1.
func (s *Server) routes() []route {
	calls := s.Calls
	return []route{
		{loginPattern, exchange(s.login)},
		{"POST /v1/logout", act(func(c *call) error { return s.Gate.Logout(c.operator) })},
		{"GET /v1/whoami", show(func(p gate.Principal) (api.Identity, error) { return p.Identity(), nil })},
		{"GET /v1/users", show(s.Gate.Users)},
		{"POST /v1/users", exchange(func(c *call, user *api.NewUser) (api.User, error) { return s.Gate.AddUser(c.operator, *user) })},
		{"POST /v1/users/{name}", exchange(func(c *call, change *api.UserChange) (api.User, error) {
			return s.Gate.ChangeUser(c.operator, c.Request, c.PathValue("name"), *change)
		})},
		{"DELETE /v1/users/{name}", act(func(c *call) error { return s.Gate.DeleteUser(c.operator, c.PathValue("name")) })},
		{"GET /v1/tokens", show(s.Gate.Tokens)},
		{"POST /v1/tokens", exchange(func(c *call, request *api.AccessTokenRequest) (api.AccessToken, error) {
			return s.Gate.IssueToken(c.operator, *request)
		})},
		{"DELETE /v1/tokens/{name}", act(func(c *call) error { return s.Gate.RevokeToken(c.operator, c.PathValue("name")) })},
		{"GET /v1/audit", answer(s.readAudit)},

		{"POST /v1/jobs", pass(calls.Submit)},
		{"GET /v1/jobs", answer(s.listJobs)},
		{"GET /v1/jobs/{jid}", answer(func(c *call) (*api.Job, error) { return calls.Job(c.operator, c.PathValue("jid")) })},
		{"GET /v1/jobs/{jid}/targets", s.streamTargets},
		{"POST /v1/jobs/{jid}/cancel", answer(func(c *call) (api.Cancellation, error) { return calls.Cancel(c.operator, c.PathValue("jid")) })},
		{"POST /v1/jobs/{jid}/retry", exchange(func(c *call, request *api.Retry) (*api.Receipt, error) {
			return calls.Retry(c.operator, c.PathValue("jid"), request)
		})},
		{"POST /v1/preview", pass(calls.Preview)},
		{"POST /v1/runners", exchange(s.run)},
		{"GET /v1/events", s.streamEvents},
		{"GET /v1/minions", show(calls.Minions)},
		{"GET /v1/minions/{id}/grains", answer(s.grains)},

		{"POST /v1/transfers", answer(s.createTransfer)},
		{"GET /v1/transfers/{id}", answer(func(c *call) (api.Transfer, error) { return calls.Transfer(c.operator, c.PathValue("id")) })},
		{"DELETE /v1/transfers/{id}", act(func(c *call) error { return calls.DeleteTransfer(c.operator, c.PathValue("id")) })},
		{"GET /v1/transfers/{id}/files/{minion}", s.sendStagedFile},
		{"DELETE /v1/transfers/{id}/files/{minion}", act(func(c *call) error {
			return calls.DropStagedFile(c.operator, c.PathValue("id"), jobs.MinionID(c.PathValue("minion")))
		})},
		{"GET /v1/backup", s.backUp},

		{"GET /v1/keys", show(calls.Keys)},
		{"POST /v1/keys/accept", s.changeKeys(fleet.Accept)},
		{"POST /v1/keys/reject", s.changeKeys(fleet.Reject)},
		{"POST /v1/keys/delete", s.changeKeys(fleet.Delete)},
		{"GET /v1/join-tokens", show(calls.JoinTokens)},
		{"POST /v1/join-tokens", pass(calls.IssueJoinToken)},
		{"DELETE /v1/join-tokens/{name}", act(func(c *call) error { return calls.RevokeJoinToken(c.operator, c.PathValue("name")) })},
		{"GET /v1/master-keys", show(calls.MasterKeys)},
		{"POST /v1/master-keys/rotate", show(calls.Rotate)},
		{"POST /v1/master-keys/retire", pass(calls.Retire)},
	}
}

func unknownRoute(c *call) error {
	return api.Errorf(api.CodeNotFound, "the master has no route %s %.200q: it may be older than this client", c.Method, c.URL.Path)
}

func (s *Server) login(c *call, request *api.Login) (api.AccessToken, error) {
	_, session, err := s.Gate.Login(c.Request, *request)
	return session, err
}

func (s *Server) changeKeys(action fleet.Action) func(*call) error {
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

func (s *Server) run(c *call, request *api.RunnerCall) (*api.Answer, error) {
	returned, err := s.Calls.Run(c.operator, jobs.Call{Function: request.Function, Words: request.Words})
	if err != nil {
		return nil, err
	}
	answer := &api.Answer{State: jobs.Succeeded}
	packed, err := value.Pack(returned)
	if err == nil {
		err = answer.SetResult(0, packed, 0)
	}
	return answer, err
}
