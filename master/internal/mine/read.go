package mine

import (
	"context"
	"errors"
	"slices"
	"time"

	"brine/internal/target"
	"brine/internal/value"
	"brine/jobs"
	"brine/master/internal/fleet"
	"brine/master/internal/store"
	"brine/proto"
)

// A page ends after the minion that takes it past one of these limits. The one on time lets other readers be served.
const (
	pageBytes = 512 << 10
	pageItems = 8192
	pageTime  = time.Second
)

// allowWork bounds the work on all the allow_tgt of one minion's entries, in one request.
const allowWork = time.Second

func (s *Service) page(ctx context.Context, asker jobs.MinionID, asked *proto.MineGet) (*proto.MinePage, error) {
	budget := target.NewBudget(ctx)
	selector, err := s.parse(asked.TargetType, asked.Target, budget)
	if err != nil {
		return nil, fault("%v", err)
	}
	if selector.NeedsPillar() {
		return nil, fault("a minion cannot target by pillar in mine.get, " +
			"since what matches would give away other minions' pillar: target by id, nodegroup or grain")
	}
	if err := s.Keys.Sync(); err != nil {
		return nil, err
	}
	names := s.Settings().MineGet.Readable(string(asker), asked.Names)
	if len(names) == 0 {
		return &proto.MinePage{}, nil
	}
	candidates := s.Fleet.Grains()
	who := reader{Service: s, grains: store.Grains{ID: asker}, verdicts: map[[2]string]bool{}}
	if at := slices.IndexFunc(candidates, func(each store.Grains) bool { return each.ID == asker }); at >= 0 {
		who.grains = candidates[at]
	}
	page, began := &proto.MinePage{}, time.Now()
	for _, candidate := range candidates {
		if string(candidate.ID) <= asked.After {
			continue
		}
		if matches, err := selector.Match(fleet.AsTarget(candidate, selector, nil)); err != nil {
			return nil, fault("%v", err)
		} else if matches {
			if err := who.read(ctx, candidate.ID, names, page); err != nil {
				return nil, err
			}
		}
		// Time spent on the target does not end a page. If it did, a slow target would get a new budget with each
		// page.
		if who.size > pageBytes || len(page.Items) > pageItems || time.Since(began)-budget.Spent() > pageTime {
			page.Next = string(candidate.ID)
			break
		}
	}
	return page, nil
}

// reader is the minion that one page is for.
type reader struct {
	*Service
	grains store.Grains
	// pillar is rendered when an allow_tgt first needs it.
	pillar *value.Map
	// verdicts caches the outcome of each allow_tgt, by its type and text. Many minions have the same one.
	verdicts map[[2]string]bool
	size     int
}

func (r *reader) read(ctx context.Context, owner jobs.MinionID, names []string, page *proto.MinePage) error {
	// Each owner has its own budget, so that a costly allow_tgt cannot hide another minion's entries.
	budget := target.NewBudgetOf(ctx, allowWork)
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		entry, err := r.table.Get(store.OwnedBy(owner) + name)
		if errors.Is(err, store.ErrNotFound) {
			continue
		} else if err != nil {
			return err
		}
		if allowed, err := r.mayRead(ctx, owner, &entry.Offer, budget); err != nil {
			return err
		} else if allowed {
			page.Items = append(page.Items, proto.MineItem{Minion: owner, Name: name, Data: entry.Offer.Data})
			r.size += len(owner) + len(name) + len(entry.Offer.Data)
		}
	}
	return nil
}

// mayRead checks an entry's allow_tgt. If that fails to evaluate, the entry is hidden: an error would let one minion
// break everybody's reads.
func (r *reader) mayRead(
	ctx context.Context, owner jobs.MinionID, offer *proto.MineEntry, budget *target.Budget,
) (bool, error) {
	key := [2]string{offer.AllowType, offer.Allow}
	allowed, known := r.verdicts[key]
	if known || offer.Allow == "" {
		return allowed || !known, nil
	}
	if budget.Err() != nil {
		return false, nil //nolint:nilerr // The log has the entry that used the budget up.
	}
	fresh := budget.Spent() == 0
	selector, err := r.parse(offer.AllowType, offer.Allow, budget)
	if err == nil {
		minion := target.Minion{ID: string(r.grains.ID)}
		if selector.NeedsGrains() {
			grains, err := r.Pillars.Approvals.Standing(r.grains.ID)
			if err != nil {
				return false, err
			}
			minion.Grains = grains.Trusted
		}
		if selector.NeedsPillar() {
			if minion.Pillar, err = r.ownPillar(ctx); err != nil {
				return false, err
			}
		}
		allowed, err = selector.Match(minion)
	}
	if err != nil {
		r.Log.Warn().Err(err).Str("minion", string(owner)).Str("entry", offer.Name).
			Msg("an entry of the mine is hidden, since its allow_tgt fails")
	}
	// Do not cache a failure on a budget that was partly spent, since the same text may work for another owner.
	if allowed = allowed && err == nil; err == nil || fresh {
		r.verdicts[key] = allowed
	}
	return allowed, nil
}

func (r *reader) ownPillar(ctx context.Context) (*value.Map, error) {
	if r.pillar != nil {
		return r.pillar, nil
	}
	err := r.Pillars.Visit(ctx, []store.Grains{r.grains}, func(_ int, pillar *value.Map) error {
		r.pillar = pillar
		return nil
	})
	if err != nil || r.pillar == nil {
		return nil, fault("an entry's allow_tgt goes by pillar, and this minion's pillar cannot be rendered: " +
			"see pillar.items")
	}
	return r.pillar, nil
}
