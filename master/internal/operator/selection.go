package operator

import (
	"cmp"
	"context"
	"slices"

	"brine/internal/api"
	"brine/internal/target"
	"brine/internal/value"
	"brine/jobs"
	"brine/master/internal/gate"
	"brine/master/internal/store"
	"brine/master/internal/syndic"
)

// matched is what a target takes of the minions that the caller sees, whatever they may do there.
type matched struct {
	selected []jobs.MinionID
	// missing has the ids that it names although they have no accepted key.
	missing []string
	// unseen has the ids that it names although they are out of the caller's sight, with a key or not.
	unseen []jobs.MinionID
}

func (s *Service) match(ctx context.Context, p gate.Principal, selection api.Selection) (found matched, err error) {
	if selection.Subset != nil && *selection.Subset < 1 {
		return found, api.Errorf(api.CodeInvalid, "a subset has at least one minion")
	}
	kind := cmp.Or(target.Kind(selection.TargetType), target.Glob)
	selector, err := target.Parse(kind, selection.Target, target.Options{
		Delimiter: selection.Delimiter, Nodegroups: s.Config().Nodegroups, Budget: target.NewBudget(ctx),
	})
	if err != nil {
		return found, UnlessGivenUp(ctx, api.Errorf(api.CodeInvalid, "%v", err))
	}
	// By seeing which minions match, a caller could read a pillar one letter at a time.
	if selector.NeedsPillar() && !p.Reads("pillar.items").Everywhere() {
		return found, s.Gate.Deny(p, store.Audit{Action: "target.match"},
			"target by pillar, which takes the right to pillar.items on '*'")
	}
	if err := s.Registry.Sync(); err != nil {
		return found, err
	}
	// A pattern is not even tried on the others: whether it ran out of time would tell of their grains.
	sees := p.Sees()
	if found.selected, found.missing, err = s.Fleet.Resolve(ctx, s.Pillars, selector, sees.Has); err != nil {
		return found, UnlessGivenUp(ctx, api.Errorf(api.CodeInvalid, "%v", err))
	}
	if !sees.Everywhere() {
		named := selector.Named()
		if _, err := jobs.ParseMinionID(selection.Target); err == nil && kind == target.Glob {
			named = []string{selection.Target}
		}
		for _, name := range named {
			if id := jobs.MinionID(name); !sees.Has(id) {
				found.unseen = append(found.unseen, id)
			}
		}
		found.missing = slices.DeleteFunc(found.missing, func(name string) bool {
			return !sees.Has(jobs.MinionID(name))
		})
		return found, sees.Err()
	}
	return found, nil
}

// matchWithin is match for a caller who only looks. It leaves out, and counts, what is beyond reach.
func (s *Service) matchWithin(
	ctx context.Context, p gate.Principal, reach gate.Reach, selection api.Selection,
) (api.Preview, error) {
	found, err := s.match(ctx, p, selection)
	within, beyond := reach.Split(found.selected)
	if selection.Subset != nil && err == nil {
		within = s.Fleet.Sample(within, *selection.Subset)
	}
	return api.Preview{
		Minions: append([]jobs.MinionID{}, within...), Missing: append([]string{}, found.missing...),
		Denied: len(beyond) + len(found.unseen),
	}, err
}

// MatchVisible returns what a target matches of the minions that p may see.
func (s *Service) MatchVisible(ctx context.Context, p gate.Principal, selection api.Selection) (api.Preview, error) {
	return s.matchWithin(ctx, p, p.Sees(), selection)
}

// resolve returns the targets of a new job. An id without a key is among them,
// so that the job names it and does not succeed.
func (s *Service) resolve(
	ctx context.Context, p gate.Principal, attempt store.Audit, call jobs.Call, selection api.Selection,
) ([]jobs.MinionID, error) {
	found, err := s.match(ctx, p, selection)
	if err != nil {
		return nil, err
	}
	minions, missing := found.selected, found.missing
	var keyless []jobs.MinionID
	for _, name := range missing {
		id, err := jobs.ParseMinionID(name)
		if err != nil && len(minions) > 0 {
			return nil, api.Errorf(api.CodeInvalid, "a list takes exact ids, so nothing was sent: %v", err)
		} else if err == nil {
			keyless = append(keyless, id)
		}
	}
	// Check before a subset is drawn, or chance would decide whether the caller is refused.
	switch err := s.authoriseCall(p, attempt, call, slices.Concat(minions, keyless, found.unseen)); {
	case err != nil:
		return nil, err
	case len(minions) == 0 && len(missing) > 0:
		return nil, api.Errorf(api.CodeNoMatch,
			"no minion matches, so nothing was sent: there is no accepted key for %s", nameSome(missing))
	case len(minions) == 0:
		return nil, api.Errorf(api.CodeNoMatch,
			"no accepted minion matches %.200q, so nothing was sent: see `ctl key list`", selection.Target)
	case selection.Subset != nil:
		minions = s.Fleet.Sample(minions, *selection.Subset)
	}
	minions = append(minions, keyless...)
	slices.Sort(minions)
	return minions, nil
}

// VisibleMinions returns the minions that p may see, or a refusal if there can be none.
func (s *Service) VisibleMinions(p gate.Principal) (gate.Reach, error) {
	reach := p.Sees()
	if reach.Nowhere() {
		return reach, s.Gate.Deny(p, store.Audit{Action: "minion.list"}, "see minions")
	}
	return reach, nil
}

// Preview returns who would get a job.
func (s *Service) Preview(ctx context.Context, p gate.Principal, request *api.PreviewRequest) (api.Preview, error) {
	reach, err := s.VisibleMinions(p)
	if err != nil {
		return api.Preview{}, err
	}
	if request.Function != "" {
		reach = p.Runs(request.Function)
	}
	return s.matchWithin(ctx, p, reach, request.Selection)
}

// Minions says how each accepted minion stands, of those that p may see.
func (s *Service) Minions(p gate.Principal) ([]api.Minion, error) {
	reach, err := s.VisibleMinions(p)
	if err != nil {
		return nil, err
	}
	minions := []api.Minion{}
	for _, status := range s.Fleet.Statuses() {
		if !reach.Has(status.ID) {
			continue
		}
		minion := api.Minion{
			ID: status.ID, Connected: status.Connected, Version: status.Version, Address: status.Address,
			SignIns: status.SignIns,
		}
		if !status.LastSeen.IsZero() {
			minion.LastSeen = new(status.LastSeen.UTC())
		}
		if status.Conflict != nil {
			minion.Conflict = &api.Conflict{Address: status.Conflict.Address, Time: status.Conflict.Time.UTC()}
		}
		if reach.Has(status.Via) {
			minion.Via = status.Via
		}
		if status.Via != "" && status.Rival != nil && reach.Everywhere() {
			minion.Clash = &api.Conflict{Address: status.Rival.Address, Time: status.Rival.Since.UTC()}
		}
		if site := status.Site; site != nil {
			if minion.Syndic = new(api.Syndic); reach.Everywhere() {
				minion.Syndic.NotAllowed, minion.Syndic.Clashes = site.NotAllowed.Count, site.Clashes.Count
				minion.Syndic.Notice = syndic.Notice(status.ID, site)
			}
		}
		minions = append(minions, minion)
	}
	return minions, reach.Err()
}

// Grains returns the grains that a minion last sent.
func (s *Service) Grains(p gate.Principal, id jobs.MinionID) (*value.Map, error) {
	if !p.Sees().Has(id) {
		return nil, s.Gate.Deny(p, store.Audit{Action: "minion.read", Target: string(id)}, "see that minion")
	}
	all := s.Fleet.Grains()
	at, found := slices.BinarySearchFunc(all, id, func(grains store.Grains, id jobs.MinionID) int {
		return cmp.Compare(grains.ID, id)
	})
	if !found {
		return nil, api.Errorf(api.CodeNotFound, "there is no accepted key for %.300q", id)
	}
	return s.grainsFor(p)(all[at]), nil
}
