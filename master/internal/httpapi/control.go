package httpapi

import (
	"fmt"
	"strings"

	"brine/internal/api"
	"brine/internal/target"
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

// retry makes the new job here, because only the master has the old one's secrets.
func (s *Server) retry(c *call, request *api.Retry) (*api.Receipt, error) {
	summary, err := s.findJob(c.PathValue("jid"))
	switch {
	case err != nil:
		return nil, err
	case summary.Job.Key.Origin != "":
		return nil, api.Errorf(api.CodeInvalid, "the master did not start job %s and lacks its full arguments: type the command again", summary.Job.Key)
	}
	if err := checkIdempotencyKey(request.IdempotencyKey); err != nil {
		return nil, err
	}
	minions, lost, err := s.unsuccessful(summary.Job.Key, request.Force)
	if err != nil {
		return nil, err
	}
	if len(minions) == 0 && len(lost) > 0 {
		return nil, api.Errorf(api.CodeNoMatch, "nothing was sent: the job is lost on %s, where it may have run; add --force to run it there again", nameSome(lost))
	}
	if len(minions) == 0 {
		return nil, api.Errorf(api.CodeNoMatch, "nothing was sent: job %s has succeeded, or is still open, on every target", summary.Job.Key)
	}
	job := *summary.Job
	job.User, job.IdempotencyKey = c.operator.Name(), request.IdempotencyKey
	job.Target, job.TargetType = joinIDs(minions), string(target.List)
	stored, err := s.Dispatcher.Submit(job, minions)
	if err != nil {
		return nil, err
	}
	receipt, err := s.receipt(stored.Key)
	if err == nil {
		receipt.LeftOut = lost
	}
	return receipt, err
}

func (s *Server) unsuccessful(key jobs.Key, withLost bool) (minions, lost []jobs.MinionID, err error) {
	all, err := s.Store.Minions(key)
	if err != nil {
		return nil, nil, err
	}
	for _, id := range all {
		switch delivery, err := s.Store.Delivery(key, id); {
		case err != nil:
			return nil, nil, err
		case delivery.State == jobs.Lost && !withLost:
			lost = append(lost, id)
		case delivery.State != jobs.Succeeded && !delivery.State.Open():
			minions = append(minions, id)
		}
	}
	return minions, lost, nil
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
