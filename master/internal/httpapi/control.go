package httpapi

import (
	"fmt"
	"strings"

	"brine/internal/api"
	"brine/internal/value"
	"brine/jobs"
	"brine/master/internal/runners"
)

func (s *Server) cancel(c *call) (api.Cancellation, error) {
	summary, err := s.findJob(c.PathValue("jid"))
	if err != nil {
		return api.Cancellation{}, err
	}
	targets, err := s.Dispatcher.Cancel(summary.Job.Key)
	if targets > 0 && err == nil {
		s.Log.Info().Stringer("jid", summary.Job.Key).Str("user", c.operator.Name()).Msg("an operator cancelled a job")
	}
	return api.Cancellation{Targets: targets}, err
}

func joinIDs[ID ~string](ids []ID) string {
	var list strings.Builder
	for i, id := range ids {
		if i > 0 {
			list.WriteByte(',')
		}
		list.WriteString(string(id))
	}
	return list.String()
}

func nameSome[ID ~string](ids []ID) string {
	const most = 20
	if len(ids) > most {
		return fmt.Sprintf("%.2000s and %d more", joinIDs(ids[:most]), len(ids)-most)
	}
	return fmt.Sprintf("%.2000s", joinIDs(ids))
}

func (s *Server) preview(_ *call, request *api.Selection) (api.Preview, error) {
	minions, missing, err := s.match(*request)
	return api.Preview{Minions: append([]jobs.MinionID{}, minions...), Missing: append([]string{}, missing...)}, err
}

func (s *Server) run(_ *call, request *api.RunnerCall) (*api.Answer, error) {
	returned, err := s.runners().Run(jobs.Call{Function: request.Function, Words: request.Words})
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

func (s *Server) runners() *runners.Runners {
	return &runners.Runners{Fleet: s.Fleet, Store: s.Store, Match: s.match, FindJob: s.findJob}
}
