package operator

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"brine/internal/api"
	"brine/internal/value"
	"brine/jobs"
	"brine/master/internal/gate"
	"brine/master/internal/mine"
	"brine/master/internal/runners"
	"brine/master/internal/store"
)

const (
	// targetMaster is the target type of work that the master did itself, and MasterID stands for its one target.
	targetMaster = "master"
	// MasterID is where the result of such work is found.
	MasterID jobs.MinionID = "brine_master"
)

// Run calls a runner, which sees only the minions and jobs that p may.
func (s *Service) Run(ctx context.Context, p gate.Principal, call jobs.Call) (returned value.Value, err error) {
	if err := call.Validate(); err != nil {
		return nil, api.Errorf(api.CodeInvalid, "%v", err)
	}
	record := store.Audit{Action: "runner.run", Subject: call.Function, Words: call.Redacted(s.Config().SecretKeys...)}
	if !p.MayUseRunner(call.Function) {
		return nil, s.Gate.Deny(p, record, "use the runner %s", call.Function)
	}
	module, _, _ := strings.Cut(call.Function, ".")
	if (module == "mine" || call.Function == "cache.mine") && p.Reads("mine.get").Nowhere() {
		return nil, s.Gate.Deny(p, record, "read the mine, which takes the right to mine.get on its minions")
	}
	// Dashboards ask these every few seconds, and they tell no more than the listings do.
	if module == "jobs" || module == "manage" || module == "cache" {
		s.awaitCommits()
		returned, err = s.runnersFor(ctx, p).Run(call)
		return returned, unlessGivenUp(ctx, err)
	}
	var failure error
	err = s.Audit.Do(p.Sign(record), func() error {
		if returned, failure = s.runnersFor(ctx, p).Run(call); failure != nil && module == "pillar" {
			return errors.New("the reason may quote the pillar, so only the caller got it")
		}
		return failure
	})
	return returned, unlessGivenUp(ctx, cmp.Or(failure, err))
}

func (s *Service) runnersFor(ctx context.Context, p gate.Principal) *runners.Runners {
	return &runners.Runners{
		Context: ctx, Fleet: s.Fleet, Pillars: s.Pillars, Store: s.jobsDuring(ctx, p), SecretKeys: s.Config().SecretKeys,
		Mine: runners.Mine{Entries: mine.Table(s.Store), Reach: p.Reads("mine.get"), Restricted: p.Runs("mine.get").Everywhere()},
		Match: func(selection api.Selection) ([]jobs.MinionID, []string, error) {
			found, err := s.matchWithin(ctx, p, p.Sees(), selection)
			return found.Minions, found.Missing, err
		},
		FindJob: func(jid string) (store.Summary, error) { return s.findJob(p, jid) },
		Grains:  s.grainsFor(p),
	}
}

// NewID returns an id that no job has.
func (s *Service) NewID() (jobs.ID, error) { return s.Dispatcher.NewID() }
