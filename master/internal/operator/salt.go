package operator

import (
	"iter"
	"slices"
	"strings"

	"brine/internal/api"
	"brine/internal/function"
	"brine/internal/runnerspec"
	"brine/internal/target"
	"brine/internal/value"
	"brine/jobs"
	"brine/master/internal/gate"
)

// maxAnnounced is the largest result that an event carries.
const maxAnnounced = 1 << 20

// CheckSubmission refuses what Submit would refuse for its form, and starts nothing.
func (s *Service) CheckSubmission(p gate.Principal, request *api.Submission) error {
	job, err := s.checkSubmission(p, request)
	if err != nil {
		return err
	}
	options := target.Options{Delimiter: request.Delimiter, Nodegroups: s.Config().Nodegroups}
	if _, err := target.Parse(target.Kind(job.TargetType), job.Target, options); err != nil {
		return api.Errorf(api.CodeInvalid, "%v", err)
	}
	return nil
}

// CheckRunner refuses a call that Run would refuse for its form, and runs nothing.
func CheckRunner(call jobs.Call) error {
	if err := call.Validate(); err != nil {
		return api.Errorf(api.CodeInvalid, "%v", err)
	}
	specs := runnerspec.All()
	at := slices.IndexFunc(specs, func(spec function.Spec) bool { return spec.Name == call.Function })
	if at < 0 {
		return api.Errorf(api.CodeInvalid, "'%s' is not available. `ctl doc --runners` lists the runners that are", call.Function)
	}
	if _, err := specs[at].BindCall(call); err != nil {
		return api.Errorf(api.CodeInvalid, "%v", err)
	}
	return nil
}

// AnnounceResult publishes the end of work that Keep has stored, under a tag that only p and administrators hear.
func (s *Service) AnnounceResult(p gate.Principal, tag string, jid jobs.ID, call jobs.Call, returned value.Value) {
	if call.Function == "runner.cache.grains" {
		byMinion, _ := returned.(*value.Map)
		shown := value.NewMap()
		for id, grains := range byMinion.All() {
			shown.Put(id, s.Config().SecretKeys.Hide(grains))
		}
		returned = shown
	}
	data := value.NewMap().Set("fun", value.Text(call.Function)).Set("jid", value.Text(jid)).Set("user", value.TextOrBytes(p.Name())).
		Set("fun_args", call.Shown(s.Config().SecretKeys...)).Set("success", value.Bool(true)).Set("return", returned)
	packed, err := value.Pack(data)
	mayHoldPillar := strings.Contains(call.Function, "pillar") || strings.HasPrefix(call.Function, "runner.jobs.")
	if err != nil || mayHoldPillar || len(packed) > maxAnnounced {
		data.Set("return", value.Text("The result is large or may hold pillar, so no event carries it: see `ctl job show "+jid+"`."))
		packed, err = value.Pack(data)
	}
	if err == nil {
		err = s.Events.PublishKept(s.Store, tag, packed)
	}
	if err != nil {
		s.Log.Error().Err(err).Str("tag", tag).Msg("cannot publish the event of a stored result")
	}
}

// EachGrains yields the grains that minions last sent, by id, for those that p may see and that are wanted.
func (s *Service) EachGrains(p gate.Principal, wanted func(jobs.MinionID) bool) (iter.Seq2[jobs.MinionID, *value.Map], error) {
	reach, err := s.seen(p)
	if err != nil {
		return nil, err
	}
	all, shown := s.Fleet.Grains(), s.grainsFor(p)
	return func(yield func(jobs.MinionID, *value.Map) bool) {
		for _, grains := range all {
			if wanted(grains.ID) && reach.Has(grains.ID) && !yield(grains.ID, shown(grains)) {
				return
			}
		}
	}, nil
}
