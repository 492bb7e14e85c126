// Package mine has the runners that read the mine. A caller gets the entries of the minions on which they may
// read mine.get.
package mine

import (
	"context"
	"errors"
	"time"

	"brine/internal/api"
	"brine/internal/function"
	"brine/internal/module/minequery"
	"brine/internal/value"
	"brine/jobs"
	"brine/master/internal/mine"
	"brine/master/internal/runner"
	"brine/master/internal/store"
	"brine/proto"
)

// Module returns the mine runners.
func Module() runner.Module {
	const traits = function.ReadOnly | function.ShowsMine
	return runner.Module{Functions: runner.Functions{
		function.Define(function.Spec{
			Name: "mine.get", Help: "Return the entries that minions have put in the mine.",
			Example: "'web*' network.ip_addrs", Traits: traits,
		}, get),
		function.Define(function.Spec{
			Name:    "mine.status",
			Help:    "Show each entry of the mine with its age in seconds, its size and who may read it.",
			Example: "'web*'", Traits: traits,
		}, status),
	}}
}

// readable reports whether the caller may see an entry. One with allow_tgt is only for those who could ask for it
// as any minion.
func readable(host *runner.Host, entry *mine.Entry) bool {
	return entry.Offer.Allow == "" || host.Caller.Runs("mine.get").Everywhere()
}

func selectOwners(ctx context.Context, host *runner.Host, target runner.Target) ([]jobs.MinionID, error) {
	selected, err := host.Select(ctx, target)
	allowed, _ := host.Caller.Reads("mine.get").Split(selected)
	return allowed, err
}

type getArgs struct {
	Target string      `arg:"tgt,required" help:"Whose entries."`
	Names  value.Value `arg:"fun,required" help:"The entry's name. With a list, or commas, the result is by name and then by minion."`
	Type   string      `arg:"tgt_type" default:"glob" help:"The type of tgt, such as list, grain or compound."`
}

func get(ctx context.Context, host *runner.Host, args *getArgs) (value.Value, error) {
	answer, err := minequery.NewAnswer(args.Names)
	if err != nil {
		return nil, api.Errorf(api.CodeInvalid, "%v", err)
	}
	owners, err := selectOwners(ctx, host, runner.Target{Target: args.Target, Type: args.Type})
	if err != nil {
		return nil, err
	}
	for _, id := range owners {
		for _, name := range answer.Names {
			entry, err := mine.Table(host.Calls.Store).Get(store.OwnedBy(id) + name)
			if errors.Is(err, store.ErrNotFound) || !readable(host, &entry) {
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

func status(ctx context.Context, host *runner.Host, args *runner.Target) (value.Value, error) {
	return ByMinion(ctx, host, *args, func(entry *mine.Entry) (value.Value, error) {
		status := value.NewMap().
			Set("age", value.Int(max(time.Since(entry.Updated), 0)/time.Second)).
			Set("updated", value.Text(entry.Updated.UTC().Format(time.RFC3339))).
			Set("size", value.Int(len(entry.Offer.Data)))
		if entry.Offer.Allow != "" {
			status.Set("allow_tgt", value.Text(entry.Offer.Allow)).
				Set("allow_tgt_type", value.Text(entry.Offer.AllowType))
		}
		return status, nil
	})
}

// ByMinion returns what describe makes of each entry that the caller may see, by minion and name.
func ByMinion(
	ctx context.Context, host *runner.Host, target runner.Target, describe func(*mine.Entry) (value.Value, error),
) (value.Value, error) {
	owners, err := selectOwners(ctx, host, target)
	if err != nil {
		return nil, err
	}
	all := value.NewMap()
	for _, id := range owners {
		entries, err := mine.Table(host.Calls.Store).All(store.OwnedBy(id))
		if err != nil {
			return nil, err
		}
		own := value.NewMap()
		for _, entry := range entries {
			if !readable(host, &entry) {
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
