package runners

import (
	"errors"
	"time"

	"brine/internal/api"
	"brine/internal/function"
	"brine/internal/module/minequery"
	"brine/internal/value"
	"brine/jobs"
	"brine/master/internal/gate"
	"brine/master/internal/mine"
	"brine/master/internal/store"
	"brine/proto"
)

// Mine is the mine as one caller may see it.
type Mine struct {
	Entries store.Table[mine.Entry]
	// Reach has the minions whose entries the caller may read.
	Reach gate.Reach
	// Restricted shows entries with allow_tgt too. It is for a caller who could ask as any minion.
	Restricted bool
}

func (m Mine) shows(entry *mine.Entry) bool { return entry.Offer.Allow == "" || m.Restricted }

func (r *Runners) mineOwners(args function.Args) ([]jobs.MinionID, error) {
	selected, err := r.selected(args)
	within, _ := r.Mine.Reach.Split(selected)
	return within, err
}

func (r *Runners) mineGet(args function.Args) (value.Value, error) {
	answer, err := minequery.NewAnswer(args.Value("fun"))
	if err != nil {
		return nil, api.Errorf(api.CodeInvalid, "%v", err)
	}
	owners, err := r.mineOwners(args)
	if err != nil {
		return nil, err
	}
	for _, id := range owners {
		for _, name := range answer.Names {
			entry, err := r.Mine.Entries.Get(store.OwnedBy(id) + name)
			if errors.Is(err, store.ErrNotFound) || !r.Mine.shows(&entry) {
				continue
			} else if err != nil {
				return nil, err
			}
			if err := answer.Add(proto.MineItem{Minion: id, Name: name, Data: entry.Offer.Data}); err != nil {
				return nil, api.Errorf(api.CodeInvalid, "%v", err)
			}
		}
	}
	return answer.Result, nil
}

// mineByMinion returns what describe makes of each entry, by minion and name.
func (r *Runners) mineByMinion(args function.Args, describe func(*mine.Entry) (value.Value, error)) (value.Value, error) {
	owners, err := r.mineOwners(args)
	if err != nil {
		return nil, err
	}
	all := value.NewMap()
	for _, id := range owners {
		entries, err := r.Mine.Entries.All(store.OwnedBy(id))
		if err != nil {
			return nil, err
		}
		own := value.NewMap()
		for _, entry := range entries {
			if !r.Mine.shows(&entry) {
				continue
			}
			described, err := describe(&entry)
			if err != nil {
				return nil, err
			}
			own.Set(entry.Offer.Name, described)
		}
		all.Set(string(id), own)
	}
	return all, nil
}

func (r *Runners) cachedMine(args function.Args) (value.Value, error) {
	size := 0
	return r.mineByMinion(args, func(entry *mine.Entry) (value.Value, error) {
		if size += len(entry.Offer.Data); size > proto.MaxMineAnswer {
			return nil, api.Errorf(api.CodeInvalid, "%v", minequery.ErrTooLarge)
		}
		return value.Unpack(entry.Offer.Data)
	})
}

func (r *Runners) mineStatus(args function.Args) (value.Value, error) {
	return r.mineByMinion(args, func(entry *mine.Entry) (value.Value, error) {
		status := value.NewMap().Set("age", value.Int(max(time.Since(entry.Updated), 0)/time.Second)).
			Set("updated", value.Text(entry.Updated.UTC().Format(time.RFC3339))).Set("size", value.Int(len(entry.Offer.Data)))
		if entry.Offer.Allow != "" {
			status.Set("allow_tgt", value.Text(entry.Offer.Allow)).Set("allow_tgt_type", value.Text(entry.Offer.AllowType))
		}
		return status, nil
	})
}
