package operator

import (
	"fmt"

	"brine/internal/redact"
	"brine/jobs"
	"brine/master/internal/declared"
	"brine/master/internal/gate"
	"brine/master/internal/store"
)

func (s *Service) auditOf(action string, job *jobs.Job) store.Audit {
	added := s.Config().SecretKeys
	return store.Audit{
		Action: action, Subject: job.Call.Function,
		Words: declared.Words(job.Call, added), Target: redact.Target(job, added),
	}
}

// authorise refuses an attempt unless p may run its function on all of the minions, and on some.
func (s *Service) authorise(p gate.Principal, attempt store.Audit, minions []jobs.MinionID) error {
	reach := p.Runs(attempt.Subject)
	if reach.Nowhere() {
		return s.Gate.Deny(p, attempt, "run %s", attempt.Subject)
	}
	if _, attempt.Minions = reach.Split(minions); len(attempt.Minions) == 0 {
		return nil
	}
	where := "every one of its targets"
	if seen, _ := p.Sees().Split(attempt.Minions); len(seen) > 0 {
		where = nameSome(seen)
	}
	return s.Gate.Deny(p, attempt, "run %s on %s, so nothing was sent", attempt.Subject, where)
}

// authoriseCall is authorise for a call that is to run, and for the functions that it runs in turn.
func (s *Service) authoriseCall(p gate.Principal, attempt store.Audit, call jobs.Call, minions []jobs.MinionID) error {
	if err := s.authorise(p, attempt, minions); err != nil || p.IsAdmin() {
		return err
	}
	for _, inner := range gate.InnerFunctions(call) {
		reach, where := p.Runs(inner), ""
		if _, attempt.Minions = reach.Split(minions); len(attempt.Minions) > 0 {
			where = " on " + nameSome(attempt.Minions)
		} else if !reach.Nowhere() {
			continue
		}
		what := fmt.Sprintf("%s through %s%s", inner, call.Function, where)
		if inner == gate.AnyFunction {
			what = fmt.Sprintf("this %s%s, which could call any function and so takes the right to '*'",
				call.Function, where)
		}
		return s.Gate.Deny(p, attempt, "run %s, so nothing was sent", what)
	}
	return nil
}
