package httpapi

import (
	"brine/internal/api"
	"brine/internal/value"
	"brine/jobs"
	"brine/master/internal/runner"
)

func runnerRequest(asked *api.RunnerCall) runner.Request {
	return runner.Request{Kind: runner.Runner, Call: jobs.Call{Function: asked.Function, Words: asked.Words}}
}

func (s *Server) run(c *call, request *api.RunnerCall) (*api.Answer, error) {
	result, err := s.Runners.Run(c.Context(), c.operator, runnerRequest(request))
	if err != nil {
		return nil, err
	}
	answer := &api.Answer{State: jobs.Succeeded}
	packed, err := value.Pack(result.Return)
	if err == nil {
		err = answer.SetResult(0, packed, 0)
	}
	return answer, err
}

func (s *Server) startRunner(c *call, request *api.RunnerCall) (*api.Receipt, error) {
	job, err := s.Runners.Start(c.operator, runnerRequest(request))
	return &api.Receipt{JID: job.ID, Minions: []jobs.MinionID{jobs.MasterID}}, err
}
