package operator

import (
	"cmp"
	"errors"
	"iter"
	"slices"

	"brine/internal/api"
	"brine/internal/value"
	"brine/jobs"
	"brine/master/internal/approval"
	"brine/master/internal/fleet"
	"brine/master/internal/gate"
	"brine/master/internal/store"
)

// approvingFunction is the function whose right it takes to approve grains, since its own edits are approved.
const approvingFunction = "grains.setval"

// grainsFor returns what gives a minion's grains as p may see them. The secrets among them take a right
// to read grains.items there, other than a viewer's.
func (s *Service) grainsFor(p gate.Principal) func(store.Grains) *value.Map {
	reach, keys := secretGrainsReach(p), s.Config().SecretKeys
	return func(minion store.Grains) *value.Map {
		grains := cmp.Or(fleet.UnpackGrains(minion.Packed), value.NewMap())
		if !reach.Has(minion.ID) {
			grains, _ = keys.Hide(grains).(*value.Map)
		}
		return grains
	}
}

// VisibleGrains yields the grains that minions last sent, by id, for those that p may see and that are wanted.
func (s *Service) VisibleGrains(
	p gate.Principal, wanted func(jobs.MinionID) bool,
) iter.Seq2[jobs.MinionID, *value.Map] {
	reach, shown := p.Sees(), s.grainsFor(p)
	return func(yield func(jobs.MinionID, *value.Map) bool) {
		for _, grains := range s.Fleet.Grains() {
			if wanted(grains.ID) && reach.Has(grains.ID) && !yield(grains.ID, shown(grains)) {
				return
			}
		}
	}
}

func secretGrainsReach(p gate.Principal) gate.Reach { return p.WithoutViewer().Reads("grains.items") }

// PendingGrains lists the changes of grains that are not approved, of the minions that p may see.
func (s *Service) PendingGrains(p gate.Principal) ([]api.PendingGrains, error) {
	reach, err := s.VisibleMinions(p)
	if err != nil {
		return nil, err
	}
	found, err := s.pendingOf(reach.Has)
	pending, inClear, keys := []api.PendingGrains{}, secretGrainsReach(p), s.Config().SecretKeys
	for _, minion := range found {
		entry := api.PendingGrains{GrainsRef: api.GrainsRef{ID: minion.ID, Digest: minion.Digest()}}
		for _, change := range minion.Changes {
			if name := value.Str(change.Name); !inClear.Has(minion.ID) {
				change.Approved = keys.HideUnder(name, change.Approved)
				change.Claimed = keys.HideUnder(name, change.Claimed)
			}
			entry.Changes = append(entry.Changes, describeChange(change))
		}
		pending = append(pending, entry)
	}
	return pending, err
}

func (s *Service) pendingOf(wanted func(jobs.MinionID) bool) ([]approval.Pending, error) {
	if err := s.Registry.Sync(); err != nil {
		return nil, err
	}
	minions := slices.DeleteFunc(s.Fleet.Grains(), func(minion store.Grains) bool { return !wanted(minion.ID) })
	return s.Pillars.Approvals.Pending(minions)
}

func describeChange(change approval.Change) api.GrainChange {
	described := api.GrainChange{Grain: value.Str(change.Name)}
	if change.Approved != nil {
		described.Approved = value.AppendJSON(nil, change.Approved, -1)
	}
	if change.Claimed != nil {
		described.Claimed = value.AppendJSON(nil, change.Claimed, -1)
	}
	return described
}

// ApproveGrains accepts exactly the changes that the digests name, on all of the minions or on none.
func (s *Service) ApproveGrains(p gate.Principal, request *api.GrainsApproval) (api.Empty, error) {
	record, digests := store.Audit{Action: "grains.approve"}, map[jobs.MinionID]string{}
	reach := p.Runs(approvingFunction)
	if reach.Nowhere() {
		return api.Empty{}, s.Gate.Deny(p, record, "approve grains, which takes the right to run %s", approvingFunction)
	}
	for _, minion := range request.Minions {
		if _, err := jobs.ParseMinionID(string(minion.ID)); err != nil {
			return api.Empty{}, api.Errorf(api.CodeInvalid, "%v", err)
		}
		record.Minions, digests[minion.ID] = append(record.Minions, minion.ID), minion.Digest
	}
	if len(digests) == 0 || len(digests) < len(request.Minions) {
		return api.Empty{}, api.Errorf(api.CodeInvalid,
			"name at least one minion, each once, with the digest that GET /v1/grains/pending gives")
	}
	if _, beyond := reach.Split(record.Minions); len(beyond) > 0 {
		return api.Empty{}, s.Gate.Deny(p, record, "approve the grains of %s, which takes the right to run %s there",
			nameSome(beyond), approvingFunction)
	}
	pending, err := s.pendingOf(func(id jobs.MinionID) bool { return digests[id] != "" })
	if err != nil {
		return api.Empty{}, err
	}
	// Only the names, since a value may be a secret.
	for _, minion := range pending {
		for _, change := range minion.Changes {
			record.Words = append(record.Words, value.Str(change.Name))
		}
	}
	slices.Sort(record.Words)
	record.Words = slices.Compact(record.Words)
	err = s.Audit.Do(p.Sign(record), func() error { return s.Pillars.Approvals.Approve(digests) })
	if errors.Is(err, approval.ErrStale) {
		err = api.Errorf(api.CodeConflict, "%v", err)
	}
	return api.Empty{}, err
}
